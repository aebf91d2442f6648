"""What became of a task that is over."""

from datetime import datetime, timedelta
from typing import Literal

from msgspec import Struct

from .facts import has_typed_since
from .task import Ended, Task

State = Literal["running", "waiting", "needs_you", "failed", "finished", "stopped"]

# After this long without a word from the user, they are taken to be away.
LEFT_ALONE = timedelta(minutes=5)
SHOWN_FOR = timedelta(days=1)

_STATES: dict[str, State] = {
    "finished": "finished",
    "failed": "failed",
    "cut_off": "needs_you",
    "goal_blocked": "needs_you",
}


class Outcome(Struct, frozen=True, omit_defaults=True):
    """`attended_at` is when the user last typed in the task, or else when it began."""

    session: str
    title: str
    ended: Ended
    attended_at: datetime
    started_at: datetime
    at: datetime
    is_dismissed: bool = False
    # The counts of the task's last report.
    opening: str = ""
    typed: int = 0

    @property
    def state(self) -> State:
        return _STATES.get(self.ended.outcome, "stopped")

    @property
    def needs_user(self) -> bool:
        return self.state in ("failed", "needs_you") and not self.is_dismissed

    def is_shown(self, now: datetime) -> bool:
        """What needs the user stays until they have seen to it."""
        return self.needs_user or now - self.at < SHOWN_FOR


def outlasts(outcome: Outcome, task: Task, ended: Ended) -> bool:
    """A reminder or a queued job that goes well does not hide a failure which the user has not yet seen to."""
    return outcome.needs_user and ended.outcome == "finished" and not (has_typed_since(outcome, task) or task.goal)


def outcome_of(task: Task, ended: Ended, at: datetime) -> Outcome | None:
    """A session that is archived or deleted leaves nothing to show."""
    if ended.outcome in ("archived", "deleted"):
        return None
    started_at = task.started_at or at
    return Outcome(
        session=task.session,
        title=task.place.title,
        ended=ended,
        attended_at=task.typed_at or started_at,
        started_at=started_at,
        at=at,
        opening=task.opening,
        typed=task.typed,
    )
