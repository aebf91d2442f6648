"""The parked tasks. Every change is stored first and believed only then."""

from collections.abc import Iterable
from datetime import datetime, timedelta
from typing import Literal

from msgspec.structs import replace

from ..providers.readings import Plan
from ..settings import ResumeSettings
from ..storage.history import Entry
from ..storage.store import Store
from ..tasks.facts import Ending, Prompt, Reply, Tail
from ..tasks.lifecycle import Answer, End, Event, Send, Stop, advance, events_of, overdue
from ..tasks.task import Task
from ..views.status import Tally

Next = Literal["send", "nothing", "busy", "elsewhere", "unavailable"]


class Ledger:
    def __init__(self, store: Store, settings: ResumeSettings) -> None:
        self.settings = settings
        self.tasks = {task.session: task for task in store.tasks()}
        self.resumed = self.failed = Tally()
        # Tasks whose resume got a reply, until the caller takes them.
        self.answered: list[Task] = []
        self._store = store

    def apply(self, sessions: Iterable[str], event: Event, now: datetime) -> None:
        self._commit([(session, [event]) for session in sessions], now)

    def take_endings(self, endings: Iterable[Ending], now: datetime) -> None:
        """Apply the last turns of sessions, oldest first. One seen before, or out of date, changes nothing."""
        steps = []
        seen: dict[str, tuple[int, datetime]] = {}
        for ending in sorted(endings, key=lambda ending: (ending.turn, ending.at)):
            session = ending.session
            last = seen.get(session) or self._store.last_ending(session)
            if last and (ending.turn, ending.at) <= last:
                continue
            events = events_of(ending, self.settings)
            if session in self.tasks or session in seen or isinstance(events[-1], Stop):
                seen[session] = ending.turn, ending.at
                steps.append((session, events))
        self._commit(steps, now, seen)

    def withdraw(self, session: str, message: str) -> None:
        """The user removed a queued prompt, so it must not come back with the resume."""
        if task := self.tasks.get(session):
            self._replace([replace(task, pending=tuple(entry for entry in task.pending if entry.id != message))])

    def take_plan(self, tasks: Iterable[Task], plan: Plan, now: datetime) -> None:
        """A plan's used-up windows tell the reset that the error did not."""
        changed = []
        for task in tasks:
            known, usable_at = task.window_reset_at, plan.usable_at
            if task.kind == "balance":
                continue
            if usable_at and (known is None or abs(usable_at - known) > timedelta(seconds=2)):
                changed.append(replace(task, window_reset_at=usable_at))
            elif known and known > now and plan.tightest.percent_left > 0:
                changed.append(replace(task, window_reset_at=now))
        self._replace(changed)

    def prepare(self, asked: Task, tail: Tail, now: datetime) -> Next:
        """Catch up with a session's tail. `send` means that the resume is recorded and is to go out."""
        session = asked.session
        if (task := self.tasks.get(session)) is None or task.turn != asked.turn:
            return "nothing"
        if tail.access in ("elsewhere", "unavailable"):
            return tail.access
        if tail.access != "open":
            self.apply([session], End(tail.access), now)
        for fact in tail.facts:
            match fact:
                case Prompt():
                    self.apply([session], fact, now)
                case Reply(turn):
                    self.apply([session], Answer(turn), now)
                case Ending():
                    self.take_endings([replace(fact, place=task.place)], now)
        task = self.tasks.get(session)
        if task is None or task.turn != asked.turn or task.state == "held":
            return "nothing"
        if tail.running or tail.delivered:
            return "busy"
        self.apply([session], Send(), now)
        return "send"

    def sweep(self, now: datetime) -> None:
        """Hold what has waited too long, and pull back times that a changed clock left in the future."""
        rewound = []
        for task in self.tasks.values():
            times = ("since", "parked_at", "attempted_at", "sent_at", "failed_at")
            if ahead := {name: now for name in times if (at := getattr(task, name)) and at > now}:
                if task.reset_at and "parked_at" in ahead:  # A stated delay is as long as it was.
                    ahead["reset_at"] = now + (task.reset_at - task.parked_at)
                rewound.append(replace(task, **ahead))
        self._replace(rewound)
        holds = ((task.session, overdue(task, self.settings, now)) for task in self.tasks.values())
        self._commit([(session, [hold]) for session, hold in holds if hold], now)

    def _replace(self, tasks: list[Task]) -> None:
        if tasks:
            self._store.save_tasks({task.session: task for task in tasks}, {}, [], {})
            self.tasks |= {task.session: task for task in tasks}

    def _commit(
        self, steps: list[tuple[str, list[Event]]], now: datetime, seen: dict[str, tuple[int, datetime]] | None = None
    ) -> None:
        changed: dict[str, Task | None] = {}
        entries: list[Entry] = []
        ended: list[tuple[Task, End]] = []
        attempted: dict[str, datetime] = {}
        for session, events in steps:
            for event in events:
                before = changed.get(session, self.tasks.get(session))
                after = advance(before, event, now)
                if isinstance(after, End) and before:
                    changed[session] = None
                    ended.append((before, after))
                    entries.append(_entry(before, after.outcome, after.detail, now))
                    if before.attempted_at:
                        attempted[session] = before.attempted_at
                elif isinstance(after, Task) and after != before:
                    if before is None:  # The least gap between attempts also spans two tasks of a session.
                        after = replace(after, attempted_at=attempted.get(session) or self._store.last_attempt(session))
                    changed[session] = after
                    if isinstance(event, Stop) and (before is None or before.kind != after.kind):
                        entries.append(_entry(after, f"parked_{after.kind}", after.reason, after.parked_at))
                    elif before and after.state == "held" != before.state:
                        entries.append(_entry(after, f"held_{after.held_by}", "", now))
        if not changed and not seen:
            return
        self._store.save_tasks(changed, seen or {}, entries, attempted)
        for session, task in changed.items():
            if task:
                self.tasks[session] = task
            else:
                self.tasks.pop(session, None)
        for task, end in ended:
            if end.outcome == "resumed":
                self.answered.append(task)
                self.resumed = self.resumed if task.is_brief else self.resumed.plus(task.place.title)
            elif end.outcome == "failed":
                self.failed = self.failed.plus(task.place.title, end.detail)


def _entry(task: Task, kind: str, detail: str, at: datetime) -> Entry:
    return Entry(at, kind, session=task.session, title=task.place.title, route=task.place.route, detail=detail)
