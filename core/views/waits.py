"""Why a task waits and until when, in words."""

import shlex
from datetime import datetime, timedelta
from typing import assert_never

from ..base.language import Words
from ..base.money import CENT, Currency, show
from ..tasks.blockers import UNCOUNTED, Balance, Blocker, Cap, Outage, Rate
from ..tasks.decisions import (
    Capped,
    Checking,
    Decision,
    Fail,
    Go,
    Held,
    Hindered,
    InLine,
    Manual,
    Move,
    NeedsMoney,
    Trying,
    Until,
)
from ..tasks.due import MARGIN
from ..tasks.task import Task, Wait
from ..tasks.world import World
from .sessions import cause_line
from .status import TaskStatus

# An outage or a throttle that passes within these is not worth a notification.
BRIEF_OUTAGE = timedelta(minutes=2)
BRIEF_TRIES = 3


def task_status(
    task: Task, world: World, decision: Decision, account: str | None, currency: Currency | None, words: Words
) -> TaskStatus:
    wait, now, code = task.waits[world.route], world.now, _code(decision)
    at = decision.at.replace(microsecond=0) if isinstance(decision, Until) else None
    if at and code == "hours":
        at -= MARGIN  # Show the hour that the user set, without the margin that the try adds.
    missing = decision.missing if isinstance(decision, NeedsMoney) else None
    amount = show(missing + CENT, currency) if missing and currency else None
    is_resuming = code == "resuming" and (wait.trial is not None or not task.is_parked)
    # A reset is named as the account's card names it.
    clock = at and words.clock(at - MARGIN if code == "reset" else at, now)
    sentence = "raise_key" if code == "top_up" and world.payer.is_key_limit else "top_up_more" if amount else code
    why = words(f"wait.{sentence}", amount=amount, at=clock, count=wait.tries)
    is_closed = world.obstacle == "closed"
    return TaskStatus(
        session=task.session,
        title=task.place.title,
        route=wait.route,
        kind=wait.blocker.kind,
        state="held" if task.hold else "resuming" if is_resuming else "waiting",
        reason=task.failure or _reason(_as_it_stands(wait.blocker, world), words),
        parked_at=wait.stopped_at.replace(microsecond=0),
        resume_at=at,
        attempts=wait.tries + wait.probes,
        wait=code,
        why=words("wait.and_closed", why=why) if is_closed and not isinstance(decision, Held | Hindered) else why,
        folder=task.place.cwd,
        profile=task.place.profile,
        account=account,
        brief=_is_brief(wait, now) and not task.hold,
        command=f"dsh headless --session-id {shlex.quote(task.session)} continue" if task.hold == "one_shot" else None,
        paused=not task.is_parked,
        is_harness_closed=is_closed,
        since=wait.since.replace(microsecond=0),
    )


def ending_sentence(task: Task, wait: Wait | None, is_refused: bool, words: Words) -> str:
    """The sentence that ends a turn which may not wait, or which can wait no longer because the app has gone."""
    cause = _cause(wait.blocker, words) if wait else words("task.guard")
    if task.place.is_script:
        return words("agent.stopped_script", cause=cause)
    return words("agent.refused" if is_refused else "agent.stopped", cause=cause)


def script_notice(task: Task, wait: Wait, words: Words) -> str:
    if task.hold:
        return words("agent.script_held", session=task.session)
    return words("agent.script_waits", cause=_cause(wait.blocker, words))


def _code(decision: Decision) -> str:
    """The `wait` of `status --json`. It also names a sentence under `[wait]` in the translations."""
    match decision:
        case Go() | Move() | Trying() | Fail() | Hindered(by="working"):
            return "resuming"
        case Until(event=event):
            return event
        case NeedsMoney():
            return "top_up"
        case Capped():
            return "capped"
        case Checking():
            return "checking"
        case InLine():
            return "queued"
        case Manual():
            return "manual"
        case Held(by):
            return f"held_{by}"
        case Hindered(by, is_ready):
            return "ready" if by == "closed" and is_ready else by
    assert_never(decision)


def _as_it_stands(blocker: Blocker, world: World) -> Blocker:
    """The user may have changed a cap since it stopped the task."""
    return (world.reached_cap or blocker) if isinstance(blocker, Cap) else blocker


def _reason(blocker: Blocker, words: Words) -> str:
    if isinstance(blocker, Balance) and blocker.cause != "refusal":
        return words(f"task.{blocker.cause}")
    if blocker == UNCOUNTED:
        return words("task.uncounted")
    if isinstance(blocker, Cap):
        return words(f"task.cap_{blocker.scope}", amount=show(blocker.amount, blocker.currency))
    return blocker.reason


def _cause(blocker: Blocker, words: Words) -> str:
    return cause_line(blocker.kind, _reason(blocker, words), words)


def _is_brief(wait: Wait, now: datetime) -> bool:
    if isinstance(wait.blocker, Outage):
        return now - wait.since < BRIEF_OUTAGE
    return isinstance(wait.blocker, Rate) and wait.tries < BRIEF_TRIES
