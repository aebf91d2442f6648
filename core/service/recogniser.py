"""Finding out what runs on an unknown host, and remembering the answer."""

import asyncio
import logging
from collections.abc import Callable, Iterable
from datetime import datetime, timedelta

from msgspec import Struct

from ..base.errors import Problem
from ..providers import PROVIDERS
from ..providers.provider import Provider
from ..providers.readings import Unreadable
from ..providers.recognition import PROBES, is_firm_answer
from ..providers.reply import Reply
from ..providers.shapes import shape_of
from ..storage import diagnosis
from ..storage.meta_tables import recall, remember
from .sources import Source
from .state import State

# After an outage the host is tried again soon, and then ever more rarely. After a firm answer, only rarely.
RETRY_GAPS = (timedelta(minutes=1), timedelta(minutes=10), timedelta(hours=1), timedelta(hours=6), timedelta(days=1))
RARELY = timedelta(days=7)
_HOSTS, _TRIES = "recognised_hosts", "recognition_tries"

log = logging.getLogger(__name__)


class _Try(Struct, frozen=True):
    """`failures` counts the tries in a row that got no firm answer."""

    at: datetime
    failures: int

    @property
    def again_at(self) -> datetime:
        return self.at + (RETRY_GAPS[self.failures - 1] if 0 < self.failures <= len(RETRY_GAPS) else RARELY)


class Recogniser:
    """What is found holds for the whole host. Tries are counted for each key, because a host may refuse only one."""

    def __init__(self, state: State, clock: Callable[[], datetime], finished: Callable[[], None]) -> None:
        self._state, self._clock, self._finished = state, clock, finished
        self._found = recall(state.store, _HOSTS, str)
        self._tries = recall(state.store, _TRIES, _Try)
        self._in_flight: dict[str, asyncio.Task[None]] = {}

    def provider_at(self, origin: str) -> Provider | None:
        return PROVIDERS.get(self._found.get(origin, ""))

    def why_unknown(self, source: Source) -> Problem:
        """Why there is no provider for this source's host."""
        last = self._tries.get(source.credential)
        if last is None:
            return Problem("recognising")
        return Problem("host_silent") if last.failures else Problem("unknown_host")

    def start_due(self, sources: Iterable[Source], now: datetime) -> list[datetime]:
        """Probe those of these hosts that are due; returns when the others are."""
        times = []
        for source in sources:
            last = self._tries.get(source.credential)
            if last and now < last.again_at:
                times.append(last.again_at)
            elif source.origin not in self._in_flight:
                self._in_flight[source.origin] = asyncio.create_task(self._recognise(source))
        return times

    async def _recognise(self, source: Source) -> None:
        replies: list[Reply] = []
        try:
            for probe in PROBES:
                replies.append(await source.get(probe.path))
                if probe.fits(replies[-1]):
                    self._record(source, probe.provider, replies, is_firm=True)
                    break
            else:
                self._record(source, None, replies, is_firm=is_firm_answer(replies))
        except Unreadable as error:
            log.info("Cannot probe the host of %s: %s", source.credential, error.problem)
            self._record(source, None, replies, is_firm=False)
        finally:
            del self._in_flight[source.origin]
        self._finished()

    def _record(self, source: Source, found: Provider | None, replies: list[Reply], *, is_firm: bool) -> None:
        store, now = self._state.store, self._clock()
        last = self._tries.get(source.credential)
        self._tries = {name: one for name, one in self._tries.items() if now - one.at < 2 * RARELY}
        self._tries[source.credential] = _Try(now, 0 if is_firm else 1 + (last.failures if last else 0))
        if found:
            self._found[source.origin] = found.id
        with self._state.problems.storing(now):
            remember(store, _HOSTS, self._found)
            remember(store, _TRIES, self._tries)
            if not found:
                read = diagnosis.LastRead("unknown", tuple(map(shape_of, replies)), self.why_unknown(source).code)
                diagnosis.note_read(store, source.credential, read)
