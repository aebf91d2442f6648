"""The parameters and results of the methods."""

from typing import Literal

from msgspec import Struct

from ..tasks.facts import Choice, Count, Memo, Name, Pending


class Nothing(Struct, frozen=True):
    pass


class Hello(Struct, frozen=True):
    token: str = ""
    protocol: int = 0
    role: Literal["client", "harness", "window"] = "client"
    profile: Name = ""
    pid: Count = 0
    boot: Name = ""
    plugin: Name = ""
    supported: bool = True


class Order(Struct, frozen=True, omit_defaults=True):
    """The gate's answer.

    `check` is a pause for a live read alone. `pass` leaves a failure to the Harness, because waiting will not help.
    """

    verdict: Literal["go", "check", "pause", "fail", "pass"]
    memo: Memo | None = None
    snapshot: str | None = None
    # The snapshot must reach the model even if another plugin drops it.
    is_urgent: bool = False
    # The call is a try, so its failure comes straight back here, and its first words are reported.
    is_try: bool = False
    # How many more steps the session may take without the app's word. None is any number.
    spare_steps: int | None = None
    # The same for the whole task, under a cap.
    spare_calls: int | None = None
    # The step is to use this model, which is the session's own.
    go_back_to: Choice | None = None
    # What the turn ends with if the provider has said nothing, and what a paused script prints.
    sentence: str | None = None
    notice: str | None = None


class Whereabouts(Struct, frozen=True):
    session: Name
    root: Name
    route: Name


class Catalogue(Struct, frozen=True):
    """The context window of each model, by route, and the services and methods that the Harness lacks."""

    windows: dict[Name, dict[Name, Count]]
    missing: tuple[Name, ...] = ()


class Archived(Struct, frozen=True):
    sessions: tuple[Name, ...]


class ToolCall(Struct, frozen=True):
    """`prompted`: the user has typed in the turn that calls the tool."""

    name: Name
    session: Name = ""
    route: Name = ""
    action: Name = "status"
    target: Name | None = None
    prompted: bool = False


class Command(Struct, frozen=True):
    name: Name
    input: str = ""
    session: Name = ""


class Target(Struct, frozen=True):
    """A session, an account, a route or a page, by name. None means all, or the usual one."""

    name: Name | None = None


class Resume(Struct, frozen=True):
    """One task by its session, or all that wait. `on` is the `ROUTE/MODEL` on which one task is to go on."""

    name: Name | None = None
    held_too: bool = False
    on: Name | None = None


class Parked(Struct, frozen=True):
    """What the plugin keeps ready for a session: the goal to arm again, and the input to put back."""

    session: str
    is_parked: bool
    goal: str | None
    pending: tuple[Pending, ...]


class TailRequest(Struct, frozen=True):
    """Asks the plugin to report what the session has done, unwatched, after `turn`.

    With a turn of 0 only the time of the stop, `since`, is known. `is_unseen`: nor is the end of `turn` known.
    """

    task: Parked
    turn: int
    since: float
    is_unseen: bool


class Wake(Struct, frozen=True):
    """The plugin sends the text only if the session still has this `mark`."""

    task: Parked
    mark: int
    text: str


class MoveRequest(Struct, frozen=True):
    """Give another model to those of a task's sessions that use `route`, unless one holds more than `most_tokens`."""

    session: str
    route: str
    is_root: bool
    to: Choice
    most_tokens: int


class Moved(Struct, frozen=True):
    """`tokens` is the longest of their conversations, and `previous` the model that the root session had."""

    tokens: Count
    previous: Choice | None = None
