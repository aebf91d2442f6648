"""What can be decided about a task: it goes, it moves, its turn fails, or it waits for one of several things."""

from datetime import datetime
from decimal import Decimal
from typing import Literal

from msgspec import Struct

from ..base.money import ZERO
from .facts import Choice
from .task import Holder
from .world import Obstacle


class Go(Struct, frozen=True):
    """With `is_try`, the call that goes finds out whether the wait is over."""

    is_try: bool = False


class Fail(Struct, frozen=True):
    """A script's turn may not pause for this, so it ends."""


class Move(Struct, frozen=True):
    """It goes on with another route."""

    to: Choice


class Until(Struct, frozen=True):
    """It waits for a time. `reset` is a known one, and `hours` the next of the reset hours."""

    at: datetime
    event: Literal["reset", "hours", "retry", "midnight", "off_peak"]


class NeedsMoney(Struct, frozen=True):
    """`missing` is known when there is some money, but too little for real work."""

    missing: Decimal = ZERO


class Capped(Struct, frozen=True):
    """It has reached its own cap, which only the user can renew or raise."""


class Checking(Struct, frozen=True):
    """A read of the account, or the cost of calls that are out, will decide in a moment."""


class Trying(Struct, frozen=True):
    """One of its calls is out. If that hangs, another may go at `at`."""

    at: datetime


class InLine(Struct, frozen=True):
    """Another task tries first. If that hangs, the next may go at `at`."""

    at: datetime


class Manual(Struct, frozen=True):
    """Automatic resuming is off."""


class Held(Struct, frozen=True):
    by: Holder


class Hindered(Struct, frozen=True):
    """It would go but for the obstacle. It `is_ready` if its blocker is thought to be gone."""

    by: Obstacle
    is_ready: bool = False


Stay = Until | NeedsMoney | Capped | Checking | Trying | InLine | Manual | Held | Hindered
Decision = Go | Move | Fail | Stay
