"""What a change to a task is worth telling. The history and the notices are made from these events."""

from datetime import datetime

from msgspec import Struct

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
        if before is None or not (before.waits or before.recent_wait or after.outcome == "failed"):
            return []
        if before.hold == "user" and after.outcome == "finished":
            return []  # It made no further call, so the hold never took effect.
        if after.outcome in ("failed", "cut_off", "goal_blocked"):
            return [event_of(before, "failed" if after.outcome == "failed" else "resumed", now, after.detail)]
        finished = "continued" if before.is_parked else "resumed"
        return [event_of(before, finished if after.outcome == "finished" else after.outcome, now)]
    before = before or Task(after.session, after.place)
    events = []
    was_typed_in = after.typed > (before.typed if after.opening == before.opening else 0)
    if before.is_parked and was_typed_in and before.hold != "one_shot":
        events.append(event_of(after, "taken_over", now))
    recent = before.recent_wait
    is_continued = recent is not None and recent.since in (wait.since for wait in after.waits.values())
    has_proved_over = recent and recent != after.recent_wait and not is_continued
    if has_proved_over or (before.hold == "user" and not (after.hold or after.waits)):
        events.append(event_of(after, "resumed", now))
    known = {kind for wait in (*before.waits.values(), recent if is_continued else None) if wait for kind in wait.kinds}
    for wait in after.waits.values():
        kind = wait.blocker.kind
        if kind not in known and kind != "user":
            title = after.place.title
            events.append(
                Event(wait.stopped_at, f"parked_{kind}", after.session, title, wait.route, wait.blocker.reason)
            )
    if after.hold and after.hold != before.hold and after.hold != "interrupted":
        events.append(event_of(after, f"held_{after.hold}", now, after.failure))
    return events


def event_of(task: Task, kind: str, at: datetime, detail: str = "") -> Event:
    return Event(at, kind, task.session, task.place.title, task.place.route, detail)
