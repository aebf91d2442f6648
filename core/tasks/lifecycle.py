"""The task state machine: pure functions from a task and an event to what becomes of it.

| Event                          | no task | waiting | resuming | held                |
|--------------------------------|---------|---------|----------|---------------------|
| Stop                           | waiting | waiting | waiting  | held                |
| Interrupt                      |         | waiting | waiting  | held                |
| Ask (Resume now)               |         | waiting |          | waiting             |
| Send                           |         | resuming|          |                     |
| Answer (first reply)           |         |         | ended    |                     |
| Hold                           |         | held    | held     | held                |
| Prompt (typed after the stop)  |         | ended   | ended    | ended               |
| End (forget, archive, ...)     |         | ended   | ended    | ended               |

An empty cell changes nothing. A stop in a one-shot profile is held at once.
"""

from datetime import datetime, timedelta
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from ..base.text import one_line, provider_text
from ..failures.failure import Failure, Kind
from ..failures.verdict import Verdict, gist, read_failure
from ..settings import ResumeSettings
from .facts import Ending, Place, Prompt
from .task import Asker, Cause, Holder, Task

Outcome = Literal["resumed", "taken_over", "continued", "stopped", "archived", "deleted", "forgotten", "failed"]

ONE_SHOT_PROFILES = ("headless", "sdk", "acp")
PATIENCE = timedelta(hours=72)
MAX_DEAD = 20


class Stop(Struct, frozen=True):
    ending: Ending
    kind: Kind
    cause: Cause
    reason: str = ""
    reset_at: datetime | None = None


class Interrupt(Struct, frozen=True):
    """A turn ended with no verdict on the account: a shutdown, a crash, or no network."""

    ending: Ending
    offline: bool = False


class Ask(Struct, frozen=True):
    by: Asker


class Send(Struct, frozen=True):
    pass


class Answer(Struct, frozen=True):
    turn: int


class Hold(Struct, frozen=True):
    by: Holder


class End(Struct, frozen=True):
    outcome: Outcome
    detail: str = ""


Event = Stop | Prompt | Interrupt | Ask | Send | Answer | Hold | End


def advance(task: Task | None, event: Event, now: datetime) -> Task | End | None:
    """The task after the event, the `End` of its wait, or None where there is still no task."""
    if isinstance(event, Stop):
        return _park(task, event, now)
    if task is None:
        return None
    match event:
        case End():
            return event
        case Prompt(prompt, after_turn) if after_turn >= task.turn and task.held_by != "one_shot":
            # One that was pending at the stop is part of the task; a script's prompt is its next attempt.
            return task if any(entry.id == prompt for entry in task.pending) else End("taken_over")
        case Answer(turn) if task.state == "resuming" and turn > task.turn:
            return End("resumed")
        case Interrupt(ending, offline) if task.state == "resuming":
            return replace(_after(task, ending), cut_short=True, failed_at=ending.at if offline else task.failed_at)
        case Interrupt(ending):
            return _after(task, ending)
        case Hold(by) if task.held_by != "one_shot":
            return replace(task, state="held", held_by=by, asked_by=None)
        case Ask(by) if task.state == "waiting":
            return replace(task, asked_by=task.asked_by if by == "model" and task.asked_by else by)
        case Ask("person") if task.state == "held" and task.held_by != "one_shot":
            attempts = 0 if task.held_by == "attempts" else task.attempts
            return replace(task, state="waiting", held_by=None, asked_by="person", since=now, attempts=attempts)
        case Send() if task.state == "waiting" and task.asked_by:
            return replace(task, state="resuming", sent_at=now)
        case Send() if task.state == "waiting":
            return replace(task, state="resuming", sent_at=now, attempted_at=now, attempts=task.attempts + 1)
    return task


def events_of(ending: Ending, settings: ResumeSettings) -> list[Event]:
    """What the end of a turn means for its session."""
    if ending.kind == "aborted" and ending.cause == "user":
        return [End("stopped")]
    earlier: list[Event] = [*ending.prompts, *[Answer(ending.turn)] * ending.replied]
    if ending.memo.stopped:
        return [*earlier, Stop(ending, "balance", "guard")]
    verdict, reason = _verdict(ending, settings)
    if ending.memo.parks and not (verdict and verdict.kind == "balance"):
        return [*earlier, Stop(ending, "balance", "handoff")]
    if verdict is None:
        succeeded = ending.replied and ending.kind in ("completed", "max-tokens")
        return [*earlier, End("continued") if succeeded else Interrupt(ending)]
    if verdict.kind != "other":
        return [*earlier, Stop(ending, verdict.kind, "refusal", reason, verdict.reset_at)]
    if settings.all_errors or ending.kind == "imported":
        return [*earlier, Stop(ending, "quota", "refusal", reason)]
    return [*earlier, Interrupt(ending, offline=True) if verdict.transient else End("failed", reason)]


def overdue(task: Task, settings: ResumeSettings, now: datetime) -> Hold | None:
    """A task that has used up its attempts or its patience is held, never dropped."""
    if task.state != "waiting" or task.asked_by:
        return None
    if 0 < settings.max_attempts <= task.attempts:
        return Hold("attempts")
    reset = task.reset_at or task.window_reset_at
    # A stated reset earns one real attempt however late that comes; after that the 72 hours count from it.
    if reset and (task.cut_short or task.attempted_at is None or task.attempted_at < reset):
        return None
    return Hold("age") if now - max(task.since, reset or task.since) > PATIENCE else None


def _verdict(ending: Ending, settings: ResumeSettings) -> tuple[Verdict | None, str]:
    if ending.failure is None:
        return None, ""
    at = ending.at.astimezone()
    failure = ending.failure
    verdict = read_failure(failure, at, settings.patterns)
    if verdict.kind == "other" and ending.compaction_error:
        # A refusal during overflow compaction surfaces as the context error.
        cause = Failure(ending.compaction_error)
        if (behind := read_failure(cause, at, settings.patterns)).kind != "other":
            failure, verdict = cause, behind
    return verdict, provider_text(gist(failure))


def _after(task: Task, ending: Ending) -> Task:
    """The task once a later turn has ended. Only a resume's own turn moves the time of the stop."""
    was_resume = task.state == "resuming"
    pending = {entry.id: entry for entry in (*task.pending, *ending.pending)}
    return replace(
        task,
        turn=ending.turn,
        state="waiting" if was_resume else task.state,
        asked_by=None if was_resume else task.asked_by,
        parked_at=ending.at if was_resume else task.parked_at,
        goal=ending.goal or task.goal,
        pending=tuple(pending.values()),
        dead=tuple(dict.fromkeys(one_line(name, 80) for name in (*task.dead, *ending.dead)))[:MAX_DEAD],
    )


def _park(task: Task | None, stop: Stop, now: datetime) -> Task:
    ending = stop.ending
    at = min(ending.at, now)
    place = ending.place or (task.place if task else Place())
    place = replace(place, title=one_line(place.title, 200), cwd=one_line(place.cwd, 400))
    one_shot = place.one_shot or place.profile in ONE_SHOT_PROFILES
    if task is None or (task.held_by == "one_shot" and not one_shot):
        task = Task(ending.session, ending.turn, place, stop.kind, stop.cause, "", at, at, attempts=ending.attempts)
    elif ending.replied:
        task = replace(task, attempts=0, failed_at=None)
    elif task.state == "resuming":
        task = replace(task, failed_at=at)
    elif one_shot:  # Its script tried again, and `wait` backs off for it too.
        task = replace(task, attempts=task.attempts + 1, attempted_at=at)
    same_wall = stop.kind == task.kind and place.route == task.place.route and not ending.replied
    task = replace(
        _after(task, ending),
        place=place,
        kind=stop.kind,
        cause=stop.cause,
        reason=stop.reason,
        parked_at=at,
        reset_at=stop.reset_at - (ending.at - at) if stop.reset_at else (task.reset_at if same_wall else None),
        window_reset_at=task.window_reset_at if same_wall else None,
        cut_short=False,
        steps_used=ending.memo.used,
    )
    return replace(task, state="held", held_by="one_shot", asked_by=None) if one_shot else task
