"""What a step is told about its balance, and how many steps it has left at `critical`."""

from typing import Literal, NamedTuple

from msgspec.structs import replace

from ..accounts.levels import Level
from ..accounts.meter import HANDOFF_STEPS
from ..settings import BalanceSettings
from .facts import Call, Memo


class Telling(NamedTuple):
    """`memo` holds once the model has been told. `has_passed`: it must also hear that an earlier `critical` is over."""

    memo: Memo
    say: Literal["nothing", "short", "full"]
    has_passed: bool = False


def is_repeat(call: Call) -> bool:
    """Whether this step has been let through before, and is only being sent again."""
    return (call.memo.turn, call.memo.step) == (call.turn, call.step) and call.purpose is None


def steps_used(call: Call) -> int:
    """The steps of the handoff that came before this one. A prompt that the user types renews them."""
    if is_repeat(call):
        return max(0, call.memo.used - 1)
    return 0 if call.prompted else call.memo.used


def has_no_step_left(call: Call) -> bool:
    """At `critical`, a subagent has none at all."""
    return call.is_subagent or steps_used(call) >= HANDOFF_STEPS


def tell(
    call: Call, account: str, level: Level, settings: BalanceSettings, *, lifted: bool, handed_off: bool
) -> Telling:
    """`handed_off` means that the task has an earlier `critical` in its conversation, which the memo may have lost."""
    before = call.memo if call.memo.turn == call.turn else Memo(used=call.memo.used)
    is_same_account = before.account in (account, "")
    memo = replace(before, turn=call.turn, step=call.step, told=level, account=account, hands_off=False)
    usual: Literal["nothing", "short"] = (
        "short" if settings.snapshots == "every-step" and not is_repeat(call) else "nothing"
    )
    if level == "critical" and not lifted and not call.is_subagent:
        is_news = not before.hands_off or (call.prompted and not is_repeat(call))
        return Telling(replace(memo, used=steps_used(call) + 1, hands_off=True), "full" if is_news else usual)
    # While the level is unknown the steps stay used, or a failing read would buy one handoff after another.
    memo = memo if level == "unknown" else replace(memo, used=0)
    if before.hands_off or (before.told is None and (before.used > 0 or handed_off)):
        return Telling(memo, "full", has_passed=True)
    if is_same_account and (before.told == level or is_repeat(call)):
        # A request that is sent again stays as it was, and the next step brings any news.
        return Telling(replace(memo, told=before.told), "nothing" if level == "unknown" else usual)
    return Telling(memo, "full")
