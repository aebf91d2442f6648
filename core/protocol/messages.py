"""The parameters and results of the methods."""

from typing import Literal

from msgspec import Struct

from ..accounts.prices import Usage
from ..tasks.facts import Count, Name, Pending
from ..tasks.guard import Memo


class Nothing(Struct, frozen=True):
    pass


class Hello(Struct, frozen=True):
    token: str = ""
    protocol: int = 0
    role: Literal["client", "harness", "window"] = "client"
    profile: Name = ""
    pid: Count = 0
    plugin: Name = ""
    supported: bool = True


class Step(Struct, frozen=True):
    """`prompted`: the step holds a prompt typed by the user. `by_person`: a person's Resume now began the turn."""

    session: Name
    turn: Count
    route: Name
    subagent: bool = False
    prompted: bool = False
    by_person: bool = False
    memo: Memo | None = None
    parent_memo: Memo | None = None


class Order(Struct, frozen=True, omit_defaults=True):
    """The answer to a step. `gate`: the next step may be refused, so it must ask before it does anything."""

    memo: Memo | None = None
    snapshot: str | None = None
    confirm: bool = False
    stop: str | None = None
    gate: bool = False


class Replied(Struct, frozen=True):
    session: Name
    root: Name
    turn: Count
    route: Name
    model: Name
    usage: Usage = Usage()
    title: str = ""
    interrupted: bool = False


class Ended(Struct, frozen=True):
    session: Name


class Prompted(Struct, frozen=True):
    session: Name
    id: Name
    after_turn: Count = 0


class Archived(Struct, frozen=True):
    sessions: tuple[Name, ...]


class ToolCall(Struct, frozen=True):
    name: Name
    session: Name = ""
    route: Name = ""
    action: Name = "status"
    target: Name | None = None


class Command(Struct, frozen=True):
    name: Name
    input: str = ""


class Target(Struct, frozen=True):
    """A session, an account, a route or a page, by name. None means all, or the usual one."""

    name: Name | None = None


class Quit(Struct, frozen=True):
    close_window: bool = False


class Resume(Struct, frozen=True):
    """The plugin sends it only if the session's tail still has this `mark`."""

    session: str
    turn: int
    since: float
    id: str
    mark: str = ""
    text: str = ""
    by_person: bool = False
    goal: str | None = None
    pending: tuple[Pending, ...] = ()
