"""What a step is told about its balance, and how many steps it has left at `critical`."""

from decimal import Decimal
from typing import Literal, NamedTuple

from msgspec.structs import replace

from ..accounts.levels import Level
from ..accounts.meter import HANDOFF_STEPS
from ..base.money import ZERO
from ..settings import BalanceSettings
from .facts import Call, Memo

LINE_NEWS_FACTOR = Decimal(2)


class News(NamedTuple):
    """How things stand for one call."""

    account: str
    level: Level
    stop_at: Decimal = ZERO
    is_line_raised: bool = False
    # The user's Resume now lets the task work on at `critical`.
    lifted: bool = False
    # The task has an earlier `critical` in its conversation, which the memo may have lost.
    handed_off: bool = False
    follows_wait: bool = False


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


def tell(call: Call, news: News, settings: BalanceSettings) -> Telling:
    """A snapshot is full only when something in it is new to the model."""
    before, level, is_again = call.memo, news.level, is_repeat(call)
    told = replace(before, turn=call.turn, step=call.step, hands_off=False)
    told_all = replace(told, told=level, account=news.account, stop_at=news.stop_at)
    usual: Literal["nothing", "short"] = "short" if settings.snapshots == "every-step" and not is_again else "nothing"
    is_afresh = (call.afresh or news.follows_wait) and not is_again
    if level == "critical" and not news.lifted and not call.is_subagent:
        is_first = not before.hands_off or before.turn != call.turn or (call.prompted and not is_again)
        memo = replace(told_all, used=steps_used(call) + 1, hands_off=True)
        return Telling(memo, "full" if is_first or is_afresh else usual)
    # While the level is unknown the steps stay used, or a failing read would buy one handoff after another.
    used = before.used if level == "unknown" else 0
    if before.hands_off or (before.told is None and news.handed_off):
        return Telling(replace(told_all, used=used), "full", has_passed=True)
    # A request that is sent again stays as it was, and the next step brings any news.
    is_new = is_afresh or (not is_again and (before.told != level or _has_line_moved(before.stop_at, news)))
    if is_new or before.account != news.account:
        return Telling(replace(told_all, used=used), "full")
    return Telling(replace(told, used=used), "nothing" if level == "unknown" else usual)


def _has_line_moved(told: Decimal, news: News) -> bool:
    """A raised stop line creeps with every step, so it is news only once it has moved far."""
    if not news.is_line_raised:
        return told != news.stop_at
    return not told / LINE_NEWS_FACTOR < news.stop_at < told * LINE_NEWS_FACTOR
