"""A task: a root session with its subagents, from the start of its work to the end."""

from datetime import datetime
from typing import Literal

from msgspec import Struct

from .blockers import Blocker, Kind
from .facts import Context, Pending, Place, Question, Subagent

# `one_shot` leaves a task to its script. `fork` means that the user works in a fork of it.
Holder = Literal["user", "attempts", "age", "one_shot", "interrupted", "failed", "fork"]
# `resume --all` leaves these held: the first is its script's to resume, and the second shares a folder with its fork.
LEFT_BY_RESUME_ALL: tuple[Holder, ...] = ("one_shot", "fork")
# `person` is Resume now, `prompt` is something that the user typed, and `model` is our tool.
Asker = Literal["person", "prompt", "model"]


class Trial(Struct, frozen=True, omit_defaults=True):
    """The one call that finds out whether a wait is over. It is `answered` once the provider has begun to reply."""

    session: str
    at: datetime
    answered: bool = False


class Wait(Struct, frozen=True, omit_defaults=True):
    """One wait on one route, however many tries it takes. `since` is its first stop, and `stopped_at` its latest."""

    route: str
    blocker: Blocker
    since: datetime
    stopped_at: datetime
    # Every kind of blocker that this wait has met, so that each is told once.
    kinds: tuple[Kind, ...] = ()
    # Automatic tries since the last reply. Those during an outage cost nothing, and are counted apart as probes.
    tries: int = 0
    probes: int = 0
    tried_at: datetime | None = None
    trial: Trial | None = None
    # The latest stop was a try that failed.
    try_failed: bool = False
    asked_by: Asker | None = None
    # Something has changed that makes a try worthwhile before its time.
    hurried: bool = False


class Handoff(Struct, frozen=True, omit_defaults=True):
    """The file that a task was told to write. `stamp` is how it was then, which shows later whether it was written."""

    file: str
    stamp: tuple[int, int, int] | None = None
    under_way: bool = False


class Ended(Struct, frozen=True, omit_defaults=True):
    """How a task, or one of its turns, has ended. `cut_off` is a reply that met its token limit."""

    outcome: Literal["finished", "failed", "cut_off", "goal_blocked", "stopped", "archived", "deleted", "forgotten"]
    # The failure, or the model's last words.
    detail: str = ""


class Task(Struct, frozen=True, omit_defaults=True):
    """A task that waits is paused while its turn is alive at the gate, and parked once its turn has ended."""

    session: str
    place: Place
    started_at: datetime | None = None
    typed_at: datetime | None = None
    turn: int = 0
    # How the root session's last turn ended, which is how the task ends unless another turn follows.
    last_turn: Ended | None = None
    # By route. There is more than one only when subagents use another route than their root session.
    waits: dict[str, Wait] = {}
    hold: Holder | None = None
    # Why its resume failed, while it is held for that.
    failure: str = ""
    parked: bool = False
    # Its Harness has not been heard from. It counts as parked unless that Harness comes back.
    missing: bool = False
    # The wait that has just ended. If the next calls fail, that is still the same wait.
    recent_wait: Wait | None = None
    replies_since_wait: int = 0
    # The user's Resume now lets it work on at `critical`.
    lifted: bool = False
    # The user has typed during the wait, and the model has not yet answered.
    has_unread_prompt: bool = False
    handoff: Handoff | None = None
    goal: str | None = None
    # The subagents that a failure or a shutdown has ended, until the model has been told of them.
    dead: tuple[Subagent, ...] = ()
    # Input that an earlier Harness had queued, until it is back in the session.
    stranded: tuple[Pending, ...] = ()
    # An earlier Harness had armed the goal, and this one has not yet.
    is_goal_stranded: bool = False

    # The rest is as the last report gave it.
    opening: str = ""
    typed: int = 0
    woken: int = 0
    in_turn: bool = False
    busy: bool = False
    pending: tuple[Pending, ...] = ()
    subagents: tuple[Subagent, ...] = ()
    contexts: tuple[Context, ...] = ()
    question: Question | None = None

    @property
    def is_parked(self) -> bool:
        """Whether only a message can make it go on."""
        return self.parked or self.missing

    @property
    def main_wait(self) -> Wait | None:
        """The wait of the root session, or else the oldest one of a subagent."""
        return self.waits.get(self.place.route) or min(self.waits.values(), key=lambda wait: wait.since, default=None)
