"""Notices for the user: one for each kind of news, however many tasks it touches and tries it takes."""

from datetime import datetime, timedelta

from ..base.text import one_line
from ..tasks.events import Event
from .account_news import AccountNews
from .notice import Notice
from .phrases import Phrases
from .status import Status
from .task_news import TaskNews

__all__ = ["Notice", "NoticeBoard"]

# News that comes together is told together, and what is undone at once is not told at all.
GATHER = timedelta(seconds=2)


class NoticeBoard:
    def __init__(self, first: Status, *, retells_waits: bool = True) -> None:
        self._accounts, self._tasks = AccountNews(first), TaskNews(first, retells_waits)
        self.due_at: datetime | None = None

    def hear(self, event: Event) -> None:
        self._tasks.hear(event)

    def review(self, status: Status, phrases: Phrases) -> list[Notice]:
        """What is to be told now. If `due_at` is set afterwards, there is more to tell at that time."""
        now, known_waits = phrases.now, self._tasks.known_waits
        covered = self._accounts.covered_waits(status, known_waits)
        found = [*self._accounts.untold(status, phrases, known_waits), *self._tasks.untold(status, phrases, covered)]
        self.due_at = min(self.due_at or now + GATHER, now + GATHER)
        if found and now < self.due_at:
            return []
        self.due_at = None
        self._tasks.mark_told(status, phrases.words)
        self._accounts.mark_told(status, self._tasks.known_waits)
        return [Notice(one_line(title, 60), one_line(body, 240), session) for title, body, session in found]
