"""What the plugin reports about a session. `Ending` is also the format of the files in `outbox/`."""

from datetime import datetime
from typing import Annotated, Any, Literal

from msgspec import Meta, Struct

from ..failures.failure import Failure
from .guard import Memo

OUTBOX_VERSION = 1

Name = Annotated[str, Meta(max_length=512)]
Count = Annotated[int, Meta(ge=0, le=2**40)]
Moment = Annotated[datetime, Meta(tz=True)]


class Pending(Struct, frozen=True):
    """Input that waited in the session's inbox. The message is the Harness's own object."""

    id: str
    target: str
    message: dict[str, Any]


class Place(Struct, frozen=True, omit_defaults=True):
    """Where a session ran. `one_shot` is a Harness that cannot wake sessions."""

    profile: Name = ""
    pid: Count = 0
    one_shot: bool = False
    route: Name = ""
    title: str = ""
    cwd: str = ""


class Prompt(Struct, frozen=True, tag="prompt"):
    """The user submitted a prompt, when `after_turn` was the last turn to have ended."""

    id: str
    after_turn: Count


class Ending(Struct, frozen=True, tag="ending", omit_defaults=True):
    """The end of a root session's turn. `kind` and `cause` are the Harness's, or `imported`."""

    session: Name
    turn: Count
    at: Moment
    kind: str
    cause: str = ""
    failure: Failure | None = None
    compaction_error: str = ""
    replied: bool = False
    place: Place | None = None
    memo: Memo = Memo()
    goal: str | None = None
    pending: tuple[Pending, ...] = ()
    dead: tuple[str, ...] = ()
    prompts: tuple[Prompt, ...] = ()
    attempts: Count = 0
    version: int = 0

    def __post_init__(self) -> None:
        if not 1970 <= self.at.year < 3000:
            raise ValueError("not a time at which a turn can have ended")


class Reply(Struct, frozen=True, tag="reply"):
    """The model answered in a turn that is still running."""

    turn: Count


class Tail(Struct, frozen=True):
    """What a session has done since its stop. `mark` changes whenever any of the rest does."""

    access: Literal["open", "deleted", "archived", "elsewhere", "unavailable"]
    facts: tuple[Ending | Prompt | Reply, ...] = ()
    running: bool = False
    delivered: bool = False
    mark: str = ""
