"""Every task's state and one line of detail, in the order in which the user should see them."""

from collections.abc import Iterable
from datetime import datetime
from decimal import Decimal
from typing import NamedTuple

from ..base.language import Words
from ..base.money import Currency
from ..tasks.blockers import Kind
from ..tasks.outcomes import LEFT_ALONE, Outcome, State
from ..tasks.task import Task
from .status import SessionStatus, TaskStatus

# Waits that only the user can end, and that they did not begin themselves.
_USERS_TURN = ("capped", "manual", "held_attempts", "held_age", "held_interrupted", "held_failed")
# The codes whose sentence names a moment, such as "after top-up". The others describe a state, such as "held".
MOMENTS = frozenset(
    {"top_up", "reset", "hours", "queued", "manual", "closed", "busy", "storage", "capped", "midnight", "off_peak"}
)


def until(task: TaskStatus, words: Words) -> str:
    """`goes on after top-up`, or the state of a task that has no such moment."""
    return words("task.goes_on", when=task.why) if task.wait in MOMENTS else task.why


def wait_line(task: TaskStatus, words: Words) -> str:
    """Why it waits, and until when."""
    return task.why if task.is_set_aside else f"{words(f'kind.{task.kind}')} · {until(task, words)}"


class Cost(NamedTuple):
    """What a task has used: money, and the tokens of the calls that have no price."""

    amount: Decimal
    currency: Currency
    tokens: int


def cause_line(kind: Kind, reason: str, words: Words) -> str:
    """`Out of money: Insufficient Balance`, or the kind alone where there is no reason."""
    name = words(f"kind.{kind}")
    return words("task.cause", kind=name, reason=reason) if reason else name


def live_session(
    task: Task,
    waiting: TaskStatus | None,
    is_moved: bool,
    cost: Cost,
    words: Words,
    now: datetime,
) -> SessionStatus:
    state: State = "running"
    detail = words("task.moved", to=f"{task.place.route}/{task.place.model}") if is_moved else ""
    since = started_at = task.started_at or now
    if task.question and not task.is_parked:
        state, since = "needs_you", task.question.at
        detail = words(f"task.asks_{task.question.kind}", text=task.question.text)
    elif waiting and task.hold == "failed":
        state, since, detail = "failed", waiting.parked_at, waiting.reason or words("task.blocked")
    elif waiting:
        state, since, detail = "waiting", waiting.since or waiting.parked_at, wait_line(waiting, words)
    return SessionStatus(
        session=task.session,
        title=task.place.title,
        state=state,
        detail=detail,
        cost=cost.amount,
        currency=cost.currency,
        tokens=cost.tokens,
        since=since.replace(microsecond=0),
        started_at=started_at.replace(microsecond=0),
        needs_user=state == "needs_you" or (waiting is not None and waiting.wait in _USERS_TURN),
        is_unattended=now - (task.typed_at or started_at) >= LEFT_ALONE,
    )


def past_session(outcome: Outcome, cost: Cost, words: Words, now: datetime) -> SessionStatus:
    ended = outcome.ended
    own_words = {"cut_off": "task.cut_off", "forgotten": "task.forgotten", "failed": "task.blocked"}.get(ended.outcome)
    detail = ended.detail or (words(own_words) if own_words else "")
    return SessionStatus(
        session=outcome.session,
        title=outcome.title,
        state=outcome.state,
        detail=words("task.goal_blocked", reason=detail) if ended.outcome == "goal_blocked" else detail,
        cost=cost.amount,
        currency=cost.currency,
        tokens=cost.tokens,
        since=outcome.at.replace(microsecond=0),
        started_at=outcome.started_at.replace(microsecond=0),
        needs_user=outcome.needs_user,
        is_unattended=(now if outcome.needs_user else outcome.at) - outcome.attended_at >= LEFT_ALONE,
        is_over=True,
    )


def in_order(sessions: Iterable[SessionStatus]) -> tuple[SessionStatus, ...]:
    """What needs the user, then what runs, then what waits, then what is over. Within each, the latest is first."""

    def rank(session: SessionStatus) -> tuple[int, float]:
        group = 0 if session.needs_user else {"running": 1, "waiting": 2}.get(session.state, 3)
        return group, -session.since.timestamp()

    return tuple(sorted(sessions, key=rank))
