"""What the model reads: snapshots, and the message that wakes a parked task."""

from datetime import datetime

from ..accounts.meter import HANDOFF_STEPS
from ..base.language import Words
from ..base.money import show
from ..settings import BalanceSettings, ResumeSettings
from ..tasks.blockers import Balance, Blocker
from ..tasks.facts import Subagent
from ..tasks.guard import Telling
from ..tasks.task import Task
from .account_status import AccountStatus
from .phrases import Phrases


def snapshot(
    telling: Telling, account: AccountStatus, handoff_file: str, settings: BalanceSettings, words: Words, now: datetime
) -> str:
    phrases, memo = Phrases(words, now), telling.memo
    passed = words("agent.passed") if telling.has_passed else ""
    if memo.told == "unknown":
        cause = account.problem or words("problem.not_read")
        return words.join([words("agent.unknown", name=account.name, cause=cause), passed])
    left = phrases.left(account)
    is_lifted = memo.told == "critical" and not memo.hands_off
    if telling.say == "short":
        return words(
            f"agent.short_{'lifted' if is_lifted else memo.told}", left=left, tokens=_budget(account, settings)
        )
    details = phrases.details(account) or words("agent.of_key")
    parts = [words("agent.full", name=account.name, level=memo.told, left=left, details=details)]
    if account.currency and account.estimate:
        low, critical = (show(line, account.currency) for line in (account.estimate.low_at, account.estimate.stop_at))
        raised = words("agent.raised") if account.estimate.raised else ""
        parts += [words("agent.thresholds", low=low, critical=critical), raised]
    elif account.windows:
        parts.append(words("agent.plan_threshold", percent=settings.plan_low_percent))
    if account.read_at:
        parts.append(words("agent.read_stale" if account.stale else "agent.read", at=account.read_at.astimezone()))
    parts.append(phrases.unseen(account))
    if is_lifted:
        parts.append(words("agent.lifted"))
    elif memo.hands_off:
        parts += [phrases.early(account), words("agent.handoff", file=handoff_file)]
        parts.append(words("agent.key_limit") if account.key_limit else "")
        if settings.guard:
            parts.append(words("agent.allowance", count=max(1, HANDOFF_STEPS - memo.used + 1)))
    else:
        parts.append(passed)
    if memo.told == "low":
        parts += [phrases.outlook(account), words("agent.low", tokens=_budget(account, settings))]
    return words.join(parts)


def _budget(account: AccountStatus, settings: BalanceSettings) -> int:
    """Output tokens a reply; it halves once half of the `low` band is spent."""
    if account.currency and account.estimate and account.total is not None:
        return 800 if (account.total - account.estimate.unseen) * 2 > account.estimate.low_at else 400
    return 800 if min(window.percent_left for window in account.windows) * 2 > settings.plan_low_percent else 400


def left_behind(handoff_file: str | None, dead: tuple[Subagent, ...], words: Words) -> str:
    """What a stop has left that the model cannot see in its conversation."""
    names = ", ".join(f'"{one.name}" ({one.id})' if one.id else f'"{one.name}"' for one in dead)
    return words.join(
        [
            words("agent.resume_handoff_file", file=handoff_file) if handoff_file else "",
            words("agent.resume_dead", names=names) if dead else "",
        ]
    )


def wake_message(task: Task, blocker: Blocker, handoff_file: str | None, settings: ResumeSettings, words: Words) -> str:
    """The user's own text replaces the instruction, but never the notice that nothing is approved."""
    why = "handoff" if isinstance(blocker, Balance) and blocker.cause != "refusal" else blocker.kind
    return words.join(
        [
            words("agent.resume_notice"),
            words(f"agent.resume_{why}"),
            left_behind(handoff_file, task.dead, words),
            words("agent.resume_prompt") if task.has_unread_prompt else settings.message or words("agent.resume_go"),
        ]
    )
