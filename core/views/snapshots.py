"""The text of snapshots, of the guard's stop, and of the resume message."""

from datetime import datetime

from ..accounts.meter import HANDOFF_STEPS
from ..base.language import Words
from ..base.money import show
from ..settings import BalanceSettings, ResumeSettings
from ..tasks.guard import Memo, Say
from ..tasks.task import Task
from .account_status import AccountStatus
from .phrases import Phrases


def snapshot(
    say: Say, memo: Memo, account: AccountStatus, subagent: bool, settings: BalanceSettings, words: Words, now: datetime
) -> str:
    """`memo.told` is the level to tell."""
    phrases = Phrases(words, now)
    if memo.told == "unknown":
        return words("agent.unknown", name=account.name, cause=account.problem or words("problem.not_read"))
    left = phrases.left(account)
    if say == "short":
        return words(
            f"agent.short_{'lifted' if memo.lifted and memo.told == 'critical' else memo.told}",
            left=left,
            tokens=_budget(account, settings),
        )
    parts = [words("agent.full", name=account.name, level=memo.told, left=left, details=phrases.details(account))]
    if account.currency:
        low, critical = (show(table[account.currency], account.currency) for table in (settings.low, settings.critical))
        parts.append(words("agent.thresholds", low=low, critical=critical))
    else:
        parts.append(words("agent.plan_threshold", percent=settings.plan_low_percent))
    if account.read_at:
        parts.append(words("agent.read_stale" if account.stale else "agent.read", at=account.read_at.astimezone()))
    parts.append(phrases.unseen(account))
    if memo.told == "low":
        parts += [phrases.outlook(account), words("agent.low", tokens=_budget(account, settings))]
    elif memo.told == "critical" and memo.lifted:
        parts.append(words("agent.lifted"))
    elif memo.told == "critical":
        parts += [phrases.early(account), words("agent.handoff_subagent" if subagent else "agent.handoff")]
        if settings.guard:
            parts.append(words("agent.allowance", count=max(1, HANDOFF_STEPS - memo.used + 1)))
    return words.join(parts)


def _budget(account: AccountStatus, settings: BalanceSettings) -> int:
    """Output tokens a reply; it halves once half of the `low` band is spent."""
    if account.currency and account.estimate and account.total is not None:
        return 800 if (account.total - account.estimate.unseen) * 2 > settings.low[account.currency] else 400
    return 800 if min(window.percent_left for window in account.windows) * 2 > settings.plan_low_percent else 400


def stop_sentence(account: AccountStatus, next_up: str, words: Words, now: datetime) -> str:
    """`next_up` is `auto`, `manual`, `one_shot` or `subagent`: what will bring the work back."""
    phrases = Phrases(words, now)
    stopped = words("agent.stopped", name=account.name, left=phrases.left(account))
    return words.join([stopped, phrases.early(account), words(f"agent.then_{next_up}")])


def resume_message(task: Task, settings: ResumeSettings, words: Words) -> str:
    """The user's own text replaces the instruction, but never the notice that nothing is approved."""
    why = "handoff" if task.cause != "refusal" else task.kind
    parts = [words("agent.resume_notice"), words(f"agent.resume_{why}"), settings.message or words("agent.resume_go")]
    if settings.message and task.cause != "refusal":
        parts.append(words("agent.resume_goal"))
    if task.dead:
        parts.append(words("agent.resume_dead", names=", ".join(f'"{name}"' for name in task.dead)))
    return words.join(parts)
