"""What the plugin reports. `Report` and `Spent` are also the format of the files in `outbox/`."""

from datetime import datetime
from decimal import Decimal
from typing import Annotated, Any, Literal, Protocol

from msgspec import Meta, Struct

from ..accounts.levels import Level
from ..accounts.prices import Usage
from ..base.money import ZERO
from ..failures.failure import Failure

Name = Annotated[str, Meta(max_length=512)]
Count = Annotated[int, Meta(ge=0, le=2**62)]
Moment = Annotated[datetime, Meta(tz=True)]

SCRIPT_PROFILES = ("headless", "sdk", "acp")


def _check_time(moment: datetime) -> None:
    if not 1970 <= moment.year < 3000:
        raise ValueError("not a time at which anything can have happened")


class Pending(Struct, frozen=True, omit_defaults=True):
    """Input that waits in a session's inbox.

    `message` is the Harness's own object. A very large one is left out, and is found in the session's log.
    """

    id: str
    target: str
    message: dict[str, Any] | None = None


class Place(Struct, frozen=True, omit_defaults=True):
    """Where a task runs. `boot` names the Harness process, and `one_shot` is one that cannot wake sessions."""

    profile: Name = ""
    pid: Count = 0
    one_shot: bool = False
    route: Name = ""
    title: str = ""
    cwd: str = ""
    boot: Name = ""
    model: Name = ""

    @property
    def is_script(self) -> bool:
        return self.one_shot or self.profile in SCRIPT_PROFILES


class Choice(Struct, frozen=True, omit_defaults=True):
    """A model on a route. `effort` is the reasoning effort that the user chose for it."""

    route: Name
    model: Name
    effort: Name | None = None

    @classmethod
    def named(cls, name: str) -> "Choice":
        """From `ROUTE/MODEL`. A model's name may itself hold slashes."""
        route, _, model = name.partition("/")
        return cls(route, model)

    @property
    def name(self) -> str:
        return f"{self.route}/{self.model}"


class Subagent(Struct, frozen=True, omit_defaults=True):
    name: str
    id: Name = ""


class Context(Struct, frozen=True):
    """How long one session's conversation is, which is what going on with it will cost."""

    route: Name
    model: Name
    tokens: Annotated[int, Meta(ge=0, le=10**10)]


class Question(Struct, frozen=True):
    """What a session waits to hear from the user."""

    kind: Literal["approval", "question"]
    text: str
    at: Moment


class Memo(Struct, frozen=True, omit_defaults=True):
    """What a session has been told.

    The plugin keeps it and hands it back with the next call, but only once the snapshot has reached the log. So it
    is never ahead of what the model knows, and a restart of the app renews no allowance.
    """

    turn: int = 0
    step: int = 0
    told: Level | None = None
    account: Name = ""
    stop_at: Decimal = ZERO
    # The steps taken since the model was told to hand off.
    used: int = 0
    # The last thing that the model was told is to hand off.
    hands_off: bool = False


class Ending(Struct, frozen=True, omit_defaults=True):
    """How a root session's turn ended.

    `kind` and `cause` are the Harness's. Three more kinds are ours: `abandoned` is a pause that could not last,
    `imported` a stop that an older plugin recorded, and `goal_halted` the user's end to a parked task's goal.
    A `foreign` failure is another plugin's, and not a provider's.
    """

    kind: str
    cause: str = ""
    failure: Failure | None = None
    foreign: bool = False
    billed: bool = False
    # It was abandoned because a cap is set, and the app was not there to count its call.
    uncounted: bool = False
    compaction_error: str = ""
    replied: bool = False
    last_words: str = ""


class Report(Struct, frozen=True, omit_defaults=True):
    """The whole state of a task after any change to it, so a later report can stand in for an earlier one.

    A stay is the time from a Harness's loading a session until it unloads it, and `opening` is the id of one stay.
    `typed`, `woken` and `picks` count the user's prompts, our wake messages and the user's changes of model in it.
    """

    session: Name
    at: Moment
    place: Place
    opening: Name = ""
    order: Count = 0
    turn: Count = 0
    ending: Ending | None = None
    # The root session is in a turn. A task is busy also while subagents work, or another turn is about to begin.
    in_turn: bool = False
    busy: bool = False
    typed: Count = 0
    woken: Count = 0
    picks: Count = 0
    memo: Memo = Memo()
    goal: str | None = None
    # Why its goal cannot go on, if that has come about during this work.
    goal_block: str | None = None
    pending: tuple[Pending, ...] = ()
    # The input that an earlier stay left behind has been put back.
    restored: bool = False
    subagents: tuple[Subagent, ...] = ()
    # The subagents that have failed since the model last spoke.
    dead: tuple[Subagent, ...] = ()
    contexts: tuple[Context, ...] = ()
    question: Question | None = None
    fork_of: Name | None = None
    attempts: Count = 0
    version: int = 0

    def __post_init__(self) -> None:
        _check_time(self.at)


class CountsPrompts(Protocol):
    """A report, or anything that keeps a report's count of typed prompts."""

    @property
    def opening(self) -> str: ...

    @property
    def typed(self) -> int: ...


def has_typed_since(earlier: CountsPrompts | None, later: CountsPrompts) -> bool:
    """Whether the user has typed between the two. The count starts again at 0 when the session is opened anew."""
    return later.typed > (earlier.typed if earlier and earlier.opening == later.opening else 0)


class Call(Struct, frozen=True):
    """A model call at the gate. `root` is the session of its task.

    A call is asked about before it is sent, once more with its `failure` if it fails, and `again` while it is paused.
    """

    session: Name
    root: Name
    route: Name
    model: Name = ""
    # Outside a turn this is 0, as for a compaction that the user asked for.
    turn: Count = 0
    step: Count = 0
    # A title or a compaction has a purpose. It cannot pause, so it goes or is refused.
    purpose: Name | None = None
    # The step holds a prompt that the user typed.
    prompted: bool = False
    again: bool = False
    # The session has been through a compaction or a pause since its last snapshot.
    afresh: bool = False
    failure: Failure | None = None
    # The reply had begun before it failed, so it was paid for.
    billed: bool = False
    memo: Memo = Memo()

    @property
    def is_subagent(self) -> bool:
        return self.session != self.root


class Spent(Struct, frozen=True):
    """What one call used. `order` counts the calls of its Harness, and `place` has the call's own route and model."""

    order: Count
    at: Moment
    place: Place
    session: Name
    root: Name
    usage: Usage
    purpose: Name | None = None
    is_whole: bool = True

    def __post_init__(self) -> None:
        _check_time(self.at)


class Tail(Struct, frozen=True):
    """Whether a session can be woken. `mark` changes with every report on it."""

    access: Literal["open", "deleted", "archived", "elsewhere", "unavailable"]
    running: bool = False
    mark: Count = 0
