"""Sends the notices to each push URL: in order, once, and later if it cannot be done now."""

import asyncio
from collections.abc import Callable, Coroutine, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from ..base.errors import GaugeError
from ..storage.push_queue import Push, PushQueue
from ..storage.push_urls import environment_targets, stored_targets, target_name
from ..storage.setup import PushTarget
from ..views.notice import Notice
from .keyring_source import KeyringSource
from .push_sending import TargetReport, check, send, send_tests
from .state import State

# The pause after each failure in a row: soon at first, then each minute for an hour, then every five minutes.
RETRY_SECONDS = (5, 15, 30, *[60] * 60, 300)
# A notice that is refused this often is dropped, so that it does not hold up those behind it.
MOST_REFUSALS = 3
# A notice that goes out later than this says when it arose.
LATE = timedelta(minutes=2)


@dataclass
class _Line:
    """The state of sending to one URL. Each has its own, so a dead server delays no other."""

    busy: asyncio.Task[None] | None = None
    error: GaugeError | None = None
    failures: int = 0
    refusals: int = 0
    retry_at: datetime | None = None


def _is_pausing(line: _Line, now: datetime) -> bool:
    """A pause that is longer than any of ours comes from a clock that was set back."""
    return line.retry_at is not None and 0 < (line.retry_at - now).total_seconds() <= max(RETRY_SECONDS)


class Pusher:
    def __init__(
        self, state: State, keyring: KeyringSource, clock: Callable[[], datetime], changed: Callable[[], None]
    ) -> None:
        self._state, self._keyring, self._clock, self._changed = state, keyring, clock, changed
        self._queue = PushQueue(state.store)
        self._from_environment = environment_targets(state.home)
        self._lines: dict[PushTarget, _Line] = {}

    @property
    def due_at(self) -> datetime | None:
        """When `deliver` next has a push to try again."""
        return min((line.retry_at for line in self._lines.values() if line.retry_at), default=None)

    @property
    def is_sending(self) -> bool:
        return any(line.busy for line in self._lines.values())

    def deliver(self, notices: Sequence[Notice], now: datetime) -> None:
        """Take in new notices, and start whatever is due. It never waits."""
        urls = self._urls()
        self._follow(urls)
        self._queue.prune([target.id for target in urls], now)
        pushes = [Push(now, notice.title, notice.body) for notice in notices]
        for target, line in self._lines.items():
            self._queue.add(target.id, pushes)
            # News is worth a try at once. It often means that the network is back.
            if pushes or not _is_pausing(line, now):
                line.retry_at = None
            if self._queue.owed(target.id) and (url := urls[target]) and not (line.busy or line.retry_at):
                self._start(line, self._send_oldest(target, url, line))
        self._save()

    def report(self) -> list[TargetReport]:
        words, reports = self._state.words, []
        for target, url in self._urls().items():
            error = self._lines.get(target, _Line()).error if url else GaugeError("push_unread")
            owed = len(self._queue.owed(target.id))
            sentences = [words.error(error) if error else words("push.ready")]
            sentences += [words("push.owed", count=owed)] if owed else []
            reports.append(TargetReport(target_name(target, words), error is None, words.join(sentences)))
        return reports

    async def test(self) -> list[TargetReport]:
        """Send a test to every URL. One that gets through shows that the URL is well again."""
        self._keyring.sync(retry=True)
        await self._keyring.settled()
        urls = self._urls()
        reports = await send_tests(urls, self._keyring.proxy, self._state.words)
        for target, report in zip(urls, reports, strict=True):
            if report.is_fine and target in self._lines:
                self._note_success(target, self._lines[target])
        self._changed()
        return reports

    def _urls(self) -> dict[PushTarget, str | None]:
        """A stored URL is None until the keyring has given it."""
        stored = stored_targets(self._state.home, self._state.files.setup)
        return {**{target: self._keyring.push_urls.get(target) for target in stored}, **self._from_environment}

    def _follow(self, urls: dict[PushTarget, str | None]) -> None:
        """Keep one line for each URL."""
        for target in self._lines.keys() - urls.keys():
            line = self._lines.pop(target)
            self._clear_problem(target)
            if line.busy:
                line.busy.cancel()
        for target in urls:
            if target not in self._lines:
                line = self._lines[target] = _Line()
                if target in self._from_environment:
                    self._start(line, self._check(target, line))

    def _start(self, line: _Line, work: Coroutine[object, None, None]) -> None:
        def finished(_: object) -> None:
            line.busy = None
            self._changed()

        line.busy = asyncio.create_task(work)
        line.busy.add_done_callback(finished)

    async def _check(self, target: PushTarget, line: _Line) -> None:
        """Nobody has checked a URL from the environment, and a mistake should show before the night."""
        try:
            await check(self._from_environment[target])
        except GaugeError as error:
            line.error = error
            self._report_problem(target, error)

    async def _send_oldest(self, target: PushTarget, url: str, line: _Line) -> None:
        words, now = self._state.words, self._clock()
        push = self._queue.owed(target.id)[0]
        body = words("push.late", body=push.body, at=words.clock(push.at, now)) if now - push.at > LATE else push.body
        try:
            await send(url, push.title, body, self._keyring.proxy)
        except GaugeError as error:
            self._note_failure(target, line, push, error)
        else:
            self._queue.remove(target.id, push)
            self._note_success(target, line)
        self._save()

    def _note_success(self, target: PushTarget, line: _Line) -> None:
        line.error, line.failures, line.refusals, line.retry_at = None, 0, 0, None
        self._clear_problem(target)

    def _note_failure(self, target: PushTarget, line: _Line, push: Push, error: GaugeError) -> None:
        pause = RETRY_SECONDS[min(line.failures, len(RETRY_SECONDS) - 1)]
        line.error, line.retry_at = error, self._clock() + timedelta(seconds=pause)
        line.failures += 1
        # An outage passes by itself. Anything else needs the user.
        if error.key in ("push_unreachable", "push_busy"):
            return
        line.refusals += 1
        if line.refusals >= MOST_REFUSALS:
            line.refusals = 0
            self._queue.remove(target.id, push)
            self._report_problem(target, error)

    def _report_problem(self, target: PushTarget, error: GaugeError) -> None:
        words = self._state.words
        problem = GaugeError("push_failed", name=target_name(target, words), cause=words.error(error))
        self._state.problems.report(f"push {target.id}", problem)

    def _clear_problem(self, target: PushTarget) -> None:
        self._state.problems.clear(f"push {target.id}")

    def _save(self) -> None:
        with self._state.problems.storing(self._clock()):
            self._queue.save()
