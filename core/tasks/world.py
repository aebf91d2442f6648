"""Everything beside a task that decides whether it may go on one route. It is plain data."""

from datetime import datetime
from decimal import Decimal
from typing import Literal

from msgspec import Struct

from ..accounts.levels import Level
from ..base.money import ZERO
from ..settings import Settings
from .blockers import Cap
from .budget import Budget
from .facts import Choice

# What keeps a task from going, whatever the time. `working` means that none of its calls is at the gate yet.
Obstacle = Literal["closed", "elsewhere", "busy", "rival", "storage", "working"]


class Payer(Struct, frozen=True):
    """What is known of the account behind a route. Tasks with the same `id` stand or fall together."""

    id: str
    # The level of a wallet that can be read. A plan has none here, because it is never stopped early.
    level: Level = "unknown"
    # A read is worth waiting for: the first, or one that may clear an old `critical`.
    unread: bool = False
    polled_at: datetime | None = None
    rose_at: datetime | None = None
    moved_at: datetime | None = None
    # For a plan: the latest reset among its used-up windows, whether none of it is used, and whether all is.
    usable_at: datetime | None = None
    is_full: bool = False
    is_used_up: bool = False
    # What is left is the key's own limit, which no top-up raises.
    is_key_limit: bool = False


class Line(Struct, frozen=True):
    """The tasks that wait on one account for the same kind of blocker. One of them tries for all."""

    # The last try that failed, and how many have been made in all.
    failed_at: datetime | None = None
    tries: int = 0
    probes: int = 0
    # When the latest try that is still under way began, and when one last got through.
    trial_at: datetime | None = None
    proven_at: datetime | None = None
    # The session whose turn it is.
    first: str | None = None


class World(Struct, frozen=True):
    now: datetime
    settings: Settings
    route: str
    payer: Payer
    line: Line = Line()
    obstacle: Obstacle | None = None
    # What the wallet lacks for this task to do real work, and not just another handoff.
    shortfall: Decimal = ZERO
    # A live read is under way for this task.
    reading_live: bool = False
    # The root session's own call is paused on this route.
    root_is_paused: bool = False
    # None while no cap applies.
    budget: Budget | None = None
    # Set only while the user wants the task to wait for the end of peak prices.
    peak_ends_at: datetime | None = None
    # The first of the routes that the user has named which can take the task now.
    fallback: Choice | None = None
    # The fallback is the session's own model, from which it was moved earlier.
    is_way_home: bool = False
    # The session was moved to a model that the user has since taken out of `resume.fallback`.
    is_revoked: bool = False

    @property
    def guards(self) -> bool:
        """Whether the user wants work stopped at `critical`."""
        return self.settings.balance.guard and self.settings.balance.snapshots != "off"

    @property
    def reached_cap(self) -> Cap | None:
        """The cap that the task's next call would pass."""
        if self.budget and (room := self.budget.full_room):
            return Cap(room.scope, room.cap, self.budget.currency)
        return None
