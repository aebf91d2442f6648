"""The notices that each push URL is still owed, oldest first. They outlast a restart."""

from collections.abc import Collection, Sequence
from datetime import datetime, timedelta

from msgspec import Struct

from .meta_tables import recall, remember
from .store import Store

MOST_OWED = 50
OLDEST_OWED = timedelta(hours=24)
_TABLE = "pushes"


class Push(Struct, frozen=True):
    at: datetime
    title: str
    body: str


class PushQueue:
    """Changes take effect in memory at once, so pushes go out even while the store cannot be written."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._owed: dict[str, list[Push]] = recall(store, _TABLE, list[Push])
        self._is_saved = True

    def owed(self, target: str) -> Sequence[Push]:
        return self._owed.get(target, ())

    def add(self, target: str, pushes: Sequence[Push]) -> None:
        self._replace(target, [*self.owed(target), *pushes][-MOST_OWED:])

    def remove(self, target: str, push: Push) -> None:
        self._replace(target, [other for other in self.owed(target) if other is not push])

    def prune(self, targets: Collection[str], now: datetime) -> None:
        """Drop what is too old, and what was owed to a URL that has been removed."""
        for target, pushes in list(self._owed.items()):
            self._replace(target, [push for push in pushes if target in targets and now - push.at <= OLDEST_OWED])

    def save(self) -> None:
        if not self._is_saved:
            remember(self._store, _TABLE, self._owed)
            self._is_saved = True

    def _replace(self, target: str, pushes: list[Push]) -> None:
        if pushes != self._owed.get(target, []):
            self._is_saved = False
            self._owed[target] = pushes
            if not pushes:
                del self._owed[target]
