"""Spending caps: whether one more call fits."""

from decimal import Decimal
from typing import Literal

from msgspec import Struct

from ..accounts.prices import Price, Usage
from ..base.money import ZERO, Currency

Scope = Literal["task", "day"]

# A call that is out may miss the cache, bring this much new input, and write this much.
MOST_NEW_INPUT, MOST_OUTPUT = 20_000, 64_000


class Room(Struct, frozen=True):
    """One cap. `in_flight` is the most that the calls which are out may cost, and `sharers` the tasks that use it."""

    scope: Scope
    cap: Decimal
    spent: Decimal
    in_flight: Decimal = ZERO
    sharers: int = 1


class Budget(Struct, frozen=True):
    """The caps on a task's calls to one wallet. `likely` is what its next call is expected to cost."""

    currency: Currency
    rooms: tuple[Room, ...]
    likely: Decimal

    @property
    def full_room(self) -> Room | None:
        """The cap that the next call would pass. A cap that is smaller than any call still allows one."""
        return next((room for room in self.rooms if room.spent and room.spent + self.likely > room.cap), None)

    @property
    def is_crowded(self) -> bool:
        """Whether the next call must first see what the calls in flight have cost.

        They count at their worst, so however many run side by side, only the last one admitted can pass a cap.
        """
        return any(room.in_flight and room.spent + room.in_flight + self.likely > room.cap for room in self.rooms)

    def spare_calls(self, worst: Decimal) -> int:
        """How many calls the task can safely make while the app is not there to ask."""
        left = min((room.cap - room.spent - room.in_flight) / room.sharers for room in self.rooms)
        return max(0, int(left / worst))


def worst_cost(price: Price, context: int, likely: Decimal) -> Decimal:
    return max(likely, price.of(Usage(miss=context + MOST_NEW_INPUT, output=MOST_OUTPUT)))


def alarms_rung(spent: Decimal, alarm: Decimal) -> int:
    """The alarm rings at its amount and at each doubling of it."""
    return int(spent / alarm).bit_length() if alarm > 0 and spent > 0 else 0
