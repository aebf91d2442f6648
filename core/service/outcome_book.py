"""The last outcome of each session, and when the user last looked at them."""

from collections.abc import Iterable
from datetime import datetime

from msgspec.structs import replace

from ..storage.store import Store
from ..tasks.outcomes import Outcome, outcome_of
from ..tasks.task import Ended, Task


class OutcomeBook:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._outcomes = {outcome.session: outcome for outcome in store.outcomes()}
        self._unsaved: set[str] = set()
        looked_at = store.meta("looked_at")
        self.looked_at = datetime.fromisoformat(looked_at) if looked_at else None

    def all(self) -> Iterable[Outcome]:
        return self._outcomes.values()

    def take_end(self, task: Task, ended: Ended, at: datetime) -> None:
        self._put(task.session, outcome_of(task, ended, at))

    def dismiss(self, session: str) -> bool:
        """Returns whether the session has an outcome."""
        if outcome := self._outcomes.get(session):
            self._put(session, replace(outcome, is_dismissed=True))
        return outcome is not None

    def drop(self, session: str) -> None:
        if session in self._outcomes:
            self._put(session, None)

    def drop_old(self, now: datetime) -> None:
        for outcome in [outcome for outcome in self._outcomes.values() if not outcome.is_shown(now)]:
            self._put(outcome.session, None)

    def note_look(self, now: datetime) -> None:
        self.looked_at = now
        self._store.set_meta("looked_at", now.isoformat())

    def save(self) -> None:
        if self._unsaved:
            self._store.save_outcomes({session: self._outcomes.get(session) for session in self._unsaved})
            self._unsaved = set()

    def _put(self, session: str, outcome: Outcome | None) -> None:
        self._outcomes.pop(session, None)
        if outcome:
            self._outcomes[session] = outcome
        self._unsaved.add(session)
