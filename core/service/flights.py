"""The calls that are out, each with the most that it may cost in CNY."""

from collections.abc import Container
from decimal import Decimal
from typing import NamedTuple

from ..base.money import ZERO


class _Flight(NamedTuple):
    root: str
    worst: Decimal


class InFlight(NamedTuple):
    """The worst cost of all calls, and of those of each task."""

    total: Decimal
    by_root: dict[str, Decimal]


class Flights:
    def __init__(self) -> None:
        # By session and purpose.
        self._flights: dict[tuple[str, str | None], _Flight] = {}
        self._sums: InFlight | None = None

    def begin(self, session: str, purpose: str | None, root: str, worst: Decimal) -> None:
        self._flights[session, purpose] = _Flight(root, worst)
        self._sums = None

    def end(self, session: str, purpose: str | None) -> None:
        if self._flights.pop((session, purpose), None):
            self._sums = None

    def keep_only(self, roots: Container[str]) -> None:
        self._flights = {key: flight for key, flight in self._flights.items() if flight.root in roots}
        self._sums = None

    def sums(self) -> InFlight:
        """They are added up once after each change, since the budget of every waiting task needs them."""
        if self._sums is None:
            by_root: dict[str, Decimal] = {}
            for root, worst in self._flights.values():
                by_root[root] = by_root.get(root, ZERO) + worst
            self._sums = InFlight(sum(by_root.values(), ZERO), by_root)
        return self._sums
