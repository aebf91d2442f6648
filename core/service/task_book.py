"""All tasks. Every change to one goes through here, and gives the events that the history and notices are made of."""

from collections.abc import Callable, Iterable, Mapping
from datetime import datetime

from msgspec.structs import replace

from ..base.errors import GaugeError
from ..base.text import one_line
from ..storage.history import Entry
from ..storage.store import Store
from ..tasks import lifecycle
from ..tasks.events import Event, event_of, events_between
from ..tasks.facts import Report, has_typed_since
from ..tasks.reports import absorb
from ..tasks.task import Ended, Task, Wait
from .outcome_book import OutcomeBook
from .user_files import UserFiles

Change = Callable[[Task], Task | Ended]


class TaskBook:
    """Changes are made in memory, so that the gate never waits for the disk, and `save` stores them."""

    def __init__(self, store: Store, files: UserFiles, outcomes: OutcomeBook) -> None:
        self._tasks = {task.session: task for task in store.tasks()}
        self._store, self._files, self._outcomes = store, files, outcomes
        self._listeners: list[Callable[[Event], None]] = []
        self._unsaved: set[str] = set()
        self._unsaved_events: list[Event] = []
        # The last report taken from each stay of a session, until it is stored.
        self._unsaved_orders: dict[str, int] = {}
        self._must_reach_disk = False

    @property
    def by_session(self) -> Mapping[str, Task]:
        return self._tasks

    def waiting(self) -> list[Task]:
        return [task for task in self._tasks.values() if task.waits]

    def waits(self) -> list[tuple[Task, Wait]]:
        """Every wait, with its task."""
        return [(task, wait) for task in self._tasks.values() for wait in task.waits.values()]

    def subscribe(self, listener: Callable[[Event], None]) -> None:
        self._listeners.append(listener)

    def last_order(self, opening: str) -> int:
        return self._unsaved_orders.get(opening) or self._store.last_order(opening)

    def is_new(self, source: str, order: int) -> bool:
        """Whether a numbered report or call has not been seen or overtaken. From now on it has been seen."""
        if order <= self.last_order(source):
            return False
        self._unsaved_orders[source] = order
        return True

    def announce(self, task: Task, kind: str, detail: str, now: datetime) -> None:
        """Something has happened to a task that the task itself does not show."""
        event = event_of(task, kind, now, detail)
        self._unsaved_events.append(event)
        self._publish([event])

    def take_report(self, report: Report, now: datetime) -> None:
        before = self._tasks.get(report.session)
        after, at = absorb(before, report, self._files.settings.resume), min(report.at, now)
        self._publish(self._put(report.session, after, now))
        # A report on a session in which no work was going on leaves no outcome.
        if isinstance(after, Ended) and (before or report.ending):
            task = before or Task(report.session, report.place, at)
            title = one_line(report.place.title, 200) or task.place.title
            task = replace(task, place=replace(task.place, title=title), opening=report.opening, typed=report.typed)
            self._outcomes.take_end(task, after, at)
        original = self._tasks.get(report.fork_of or "")
        if original and original.waits and not original.hold and has_typed_since(before, report):
            self.change(original.session, lambda task: lifecycle.hold(task, "fork", now), now)

    def change(self, session: str, change: Change, now: datetime) -> bool:
        """Returns whether that made any difference."""
        before = self._tasks.get(session)
        if before is None or (after := change(before)) == before:
            return False
        self._publish(self._put(session, after, now))
        if isinstance(after, Ended):
            self._outcomes.take_end(before, after, now)
        return True

    def commit(self, sessions: Iterable[str], change: Change, now: datetime) -> None:
        """Change tasks and store them. If they cannot be stored, nothing is changed and the error is raised."""
        before = {session: self._tasks[session] for session in sessions if session in self._tasks}
        kept_events = len(self._unsaved_events)
        after = {session: change(task) for session, task in before.items()}
        events = [event for session, changed in after.items() for event in self._put(session, changed, now)]
        try:
            self.save()
        except GaugeError:
            self._tasks |= before
            del self._unsaved_events[kept_events:]
            raise
        self._publish(events)
        for session, changed in after.items():
            if isinstance(changed, Ended):
                self._outcomes.take_end(before[session], changed, now)

    def save(self) -> None:
        if not (self._unsaved or self._unsaved_orders or self._unsaved_events):
            return
        entries = [Entry(e.at, e.kind, "", e.session, e.title, e.route, e.detail) for e in self._unsaved_events]
        tasks = {session: self._tasks.get(session) for session in self._unsaved}
        self._store.save_tasks(tasks, self._unsaved_orders, entries, durable=self._must_reach_disk)
        self._unsaved, self._unsaved_events, self._unsaved_orders, self._must_reach_disk = set(), [], {}, False

    def _put(self, session: str, after: Task | Ended, now: datetime) -> list[Event]:
        before = self._tasks.get(session)
        if isinstance(after, Task):
            self._tasks[session] = after
        else:
            self._tasks.pop(session, None)
        events = events_between(before, after, now)
        self._unsaved.add(session)
        self._unsaved_events += events
        self._must_reach_disk |= any(isinstance(task, Task) and bool(task.waits) for task in (before, after))
        return events

    def _publish(self, events: list[Event]) -> None:
        for event in events:
            for listener in self._listeners:
                listener(event)
