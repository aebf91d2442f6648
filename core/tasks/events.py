"""What a change to a task is worth telling. The history and the notices are made from these events."""

from datetime import datetime

from msgspec import Struct

from .facts import has_typed_since
from .task import Ended, Task


class Event(Struct, frozen=True):
    """`kind` names a sentence under `[event]` in the translations."""

    at: datetime
    kind: str
    session: str
    title: str
    route: str
    detail: str = ""


def events_between(before: Task | None, after: Task | Ended, now: datetime) -> list[Event]:
    """A task that has never waited has no events, unless it fails."""
    if isinstance(after, Ended):
        return _events_of_end(before, after, now) if before else []
    return _events_of_change(before or Task(after.session, after.place), after, now)


def _events_of_end(task: Task, ended: Ended, now: datetime) -> list[Event]:
    if ended.outcome == "failed":
        return [event_of(task, "failed", now, ended.detail)]
    if not (task.waits or task.recent_wait):
        return []
    if ended.outcome in ("cut_off", "goal_blocked"):
        return [event_of(task, "resumed", now, ended.detail)]
    if ended.outcome != "finished":
        return [event_of(task, ended.outcome, now)]
    if task.hold == "user":
        return []  # It made no further call, so the hold never took effect.
    return [event_of(task, "continued" if task.is_parked else "resumed", now)]


def _events_of_change(before: Task, after: Task, now: datetime) -> list[Event]:
    events = []
    if before.is_parked and has_typed_since(before, after) and before.hold != "one_shot":
        events.append(event_of(after, "taken_over", now))

    # A wait that has just ended either proves to be over, or comes back as the same wait.
    recent = before.recent_wait
    has_come_back = recent is not None and recent.since in (wait.since for wait in after.waits.values())
    has_proved_over = recent and recent != after.recent_wait and not has_come_back
    if has_proved_over or (before.hold == "user" and not (after.hold or after.waits)):
        events.append(event_of(after, "resumed", now))

    told = {kind for wait in before.waits.values() for kind in wait.kinds}
    told.update(recent.kinds if recent and has_come_back else ())
    for wait in after.waits.values():
        kind, reason = wait.blocker.kind, wait.blocker.reason
        if kind not in told and kind != "user":
            events.append(
                Event(wait.stopped_at, f"parked_{kind}", after.session, after.place.title, wait.route, reason)
            )

    if after.hold and after.hold != before.hold and after.hold != "interrupted":
        events.append(event_of(after, f"held_{after.hold}", now, after.failure))
    return events


def event_of(task: Task, kind: str, at: datetime, detail: str = "") -> Event:
    return Event(at, kind, task.session, task.place.title, task.place.route, detail)
