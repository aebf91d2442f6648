"""What one step is told, and when it is refused."""

from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from ..accounts.levels import Level
from ..accounts.meter import HANDOFF_STEPS
from ..settings import BalanceSettings

Say = Literal["nothing", "short", "full", "handoff", "confirm"]


class Memo(Struct, frozen=True, omit_defaults=True):
    """What a session has been told.

    The plugin keeps it and hands it back with the next step, but only if the snapshot reached the model. So it
    is never ahead of what the model knows, and a restart of the app renews no allowance.
    """

    turn: int = 0
    told: Level | None = None
    # Steps taken since the session was told `critical`. This alone outlives the turn.
    used: int = 0
    parks: bool = False
    lifted: bool = False
    stopped: bool = False

    @property
    def spent(self) -> bool:
        return self.used >= HANDOFF_STEPS


def inherited(parent: Memo, turn: int) -> Memo:
    """A subagent's first memo. One that starts after its parent was told `critical` has no allowance."""
    return Memo(turn, used=HANDOFF_STEPS if parent.used else 0, lifted=parent.lifted)


def enter(memo: Memo, turn: int, *, prompted: bool, resumed_by_person: bool) -> Memo:
    """Account for what starts this step, before the level is looked at."""
    if memo.turn != turn:
        memo = Memo(turn, used=memo.used)
    if resumed_by_person:
        memo = replace(memo, lifted=True)
    return replace(memo, used=0, told=None if memo.used else memo.told) if prompted else memo


def decide(memo: Memo, level: Level, settings: BalanceSettings, *, may_stop: bool = True) -> tuple[Memo, Say]:
    """`confirm` means that the step is to be refused if a live read agrees."""
    changed = memo.told != level
    told = replace(memo, told=level)
    usual: Say = "full" if changed else "short" if settings.snapshots == "every-step" else "nothing"
    if level == "unknown":
        return told, "full" if changed else "nothing"
    if level != "critical":
        # A lift is for getting past `critical` now. Once the account is healthy, the guard is back.
        return replace(told, used=0, lifted=memo.lifted and level == "low"), usual
    if memo.lifted:
        return told, usual
    if memo.spent and settings.guard and may_stop:
        return memo, "confirm"
    return replace(told, used=memo.used + 1, parks=True), "handoff" if changed else usual


def stop(memo: Memo) -> Memo:
    return replace(memo, parks=True, stopped=True)
