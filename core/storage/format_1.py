"""Reading the tasks and outbox entries of format 1."""

from datetime import datetime
from typing import Literal

import msgspec
from msgspec import Struct

from ..failures.failure import Failure
from ..tasks.blockers import Balance, Blocker, Quota, Rate
from ..tasks.facts import Count, Ending, Memo, Moment, Name, Pending, Place, Report, Subagent
from ..tasks.task import Asker, Handoff, Holder, Task, Trial, Wait


class _Task(Struct):
    session: str
    turn: int
    place: Place
    kind: Literal["balance", "quota", "rate"]
    cause: Literal["refusal", "handoff", "guard"]
    reason: str
    since: datetime
    parked_at: datetime
    state: str = "waiting"
    held_by: Holder | None = None
    asked_by: Asker | None = None
    reset_at: datetime | None = None
    window_reset_at: datetime | None = None
    attempts: int = 0
    attempted_at: datetime | None = None
    sent_at: datetime | None = None
    failed_at: datetime | None = None
    cut_short: bool = False
    goal: str | None = None
    pending: tuple[Pending, ...] = ()
    dead: tuple[str, ...] = ()


class _Memo(Struct):
    parks: bool = False
    stopped: bool = False


class _Ending(Struct):
    session: Name
    turn: Count
    at: Moment
    kind: str
    cause: str = ""
    failure: Failure | None = None
    compaction_error: str = ""
    replied: bool = False
    place: Place = Place()
    memo: _Memo = msgspec.field(default_factory=_Memo)
    goal: str | None = None
    pending: tuple[Pending, ...] = ()
    dead: tuple[str, ...] = ()
    prompts: tuple[dict[str, object], ...] = ()
    attempts: Count = 0


def read_task(body: str) -> Task:
    old = msgspec.json.decode(body, type=_Task)
    blockers: dict[str, Blocker] = {
        "balance": Balance(old.cause, reason=old.reason),
        "quota": Quota(old.reset_at or old.window_reset_at, reason=old.reason),
        "rate": Rate(old.reset_at, reason=old.reason),
    }
    wait = Wait(
        route=old.place.route,
        blocker=blockers[old.kind],
        since=old.since,
        stopped_at=old.parked_at,
        kinds=(old.kind,),
        tries=old.attempts,
        tried_at=old.attempted_at,
        trial=Trial(old.session, old.sent_at) if old.state == "resuming" and old.sent_at else None,
        try_failed=old.failed_at is not None,
        asked_by=old.asked_by if old.state == "waiting" else None,
        hurried=old.cut_short,
    )
    return Task(
        session=old.session,
        place=old.place,
        turn=old.turn,
        waits={wait.route: wait},
        hold=old.held_by,
        parked=True,
        handoff=None if old.cause == "refusal" else Handoff("GOAL.md"),
        goal=old.goal,
        dead=tuple(map(Subagent, old.dead)),
        stranded=old.pending,
    )


def read_ending(data: bytes) -> Report:
    """Each ending stands alone, so each is given a stay of its own."""
    old = msgspec.json.decode(data, type=_Ending)
    kind = "abandoned" if old.memo.stopped else old.kind
    return Report(
        session=old.session,
        at=old.at,
        place=old.place,
        opening=f"{old.session[:400]} {old.turn} {old.at.isoformat()}",
        order=1,
        turn=old.turn,
        ending=Ending(kind, old.cause, old.failure, compaction_error=old.compaction_error, replied=old.replied),
        typed=len(old.prompts),
        woken=int(old.replied),
        memo=Memo(hands_off=old.memo.parks),
        goal=old.goal,
        pending=old.pending,
        restored=old.replied or bool(old.pending),
        dead=tuple(map(Subagent, old.dead)),
        attempts=old.attempts,
    )
