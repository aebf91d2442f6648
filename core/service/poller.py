"""Finding a source for each account, and reading it on time with one request in flight."""

import asyncio
import logging
import threading
from collections import defaultdict
from collections.abc import Callable, Mapping
from concurrent.futures import Future
from contextlib import suppress
from datetime import datetime
from typing import NamedTuple

from ..accounts.account import Account
from ..accounts.polling import Activity, poll_gap
from ..base.errors import Problem
from ..protocol.peer import Gone
from ..protocol.routes import Fetched, Route
from ..providers import PROVIDERS, deepseek, provider_at
from ..providers.provider import MAX_REPLY_BYTES, TIMEOUT_SECONDS, Provider
from ..providers.readings import Reading, Unreadable
from .harnesses import Harness
from .keyring_source import Key, KeyringSource
from .state import State

log = logging.getLogger(__name__)


class Demand(NamedTuple):
    """Tasks wait on an account, for money or for a plan's quota. The last of them stopped at `stopped_at`."""

    stopped_at: datetime
    for_money: bool


class _InHarness(NamedTuple):
    harness: Harness
    route: Route


class Poller:
    def __init__(self, state: State, clock: Callable[[], datetime], changed: Callable[[], None]) -> None:
        self.keyring = KeyringSource(state, self.find_sources)
        self._state, self._clock, self._changed = state, clock, changed
        self._sources: dict[str, list[_InHarness | Key]] = {}
        self._in_flight: dict[str, asyncio.Task[None]] = {}
        self._wanted: set[str] = set()
        self._hoping: dict[str, datetime] = {}

    def find_sources(self) -> None:
        """Call after any change to the Harnesses, the keys or the settings."""
        state, now = self._state, self._clock()
        sources: dict[str, list[_InHarness | Key]] = defaultdict(list)
        for harness in state.harnesses:
            harness.accounts = {}
            for route in harness.setup.routes if harness.setup else ():
                if provider := self._provider_of(route):
                    if route.account not in sources:
                        page = route.top_up_url if (route.top_up_url or "").startswith("http") else None
                        state.accounts.ensure(
                            route.account, provider.id, route.origin, page or provider.top_up_page(route.origin)
                        )
                    harness.accounts[route.name] = route.account
                    sources[route.account].append(_InHarness(harness, route))
        for name, key in self.keyring.keys.items():
            if name not in sources:
                known = state.accounts.by_id.get(name)
                provider = provider_at(key.origin) or PROVIDERS[known.record.provider if known else "deepseek"]
                state.accounts.ensure(name, provider.id, key.origin, provider.top_up_page(key.origin))
            sources[name].append(key)
        for name, account in state.accounts.by_id.items():
            if name not in sources:
                account.lose_source(Problem("no_source"), now)
            elif name not in self._sources:
                account.problem = Problem("not_read")
        self._sources = dict(sources)
        state.accounts.set_sources(readable=set(sources), in_keyring=list(self.keyring.keys))
        with state.problems.storing(now):
            for harness in state.harnesses:
                if harness.setup:
                    state.accounts.map_routes(harness.hello.profile, harness.accounts)
        self._changed()

    def want(self, name: str) -> None:
        """Read this account soon."""
        if name not in self._wanted:
            self._wanted.add(name)
            self._changed()

    def hope(self, name: str) -> None:
        """The user has gone to top up."""
        self._hoping[name] = self._clock()
        self.want(name)

    def wake(self) -> None:
        """After a sleep, what was read before it says little."""
        for account in self._state.accounts.by_id.values():
            account.polled_at, account.failures = None, 0

    def start_due(self, demands: Mapping[str, Demand], now: datetime) -> datetime | None:
        """Start the polls that are due; returns when the next one is."""
        times = []
        for name in self._sources.keys() - self._in_flight.keys():
            account = self._state.accounts.by_id[name]
            due = now
            if account.polled_at:
                due = account.polled_at + poll_gap(self._activity(account, demands.get(name)), account.failures, now)
            if due <= now:
                self._start(account)
            else:
                times.append(due)
        return min(times, default=None)

    async def read_live(self, account: Account) -> None:
        """A read that starts after this call. Callers that wait at the same time share it."""
        name = account.record.id
        if earlier := self._in_flight.get(name):
            await asyncio.wait([earlier])
        if name in self._sources:
            await asyncio.wait([self._in_flight.get(name) or self._start(account)])

    def _provider_of(self, route: Route) -> Provider | None:
        if route.signed_in:
            return deepseek.PROVIDER
        if named := self._state.settings.routes.get(route.name):
            return PROVIDERS[named.provider]
        return deepseek.PROVIDER if route.name == "deepseek-official" else provider_at(route.origin)

    def _activity(self, account: Account, demand: Demand | None) -> Activity:
        name = account.record.id
        hopes = [self._hoping.get(name), demand.stopped_at if demand and demand.for_money else None]
        is_stop_unread = bool(demand and account.polled_at and account.polled_at < demand.stopped_at)
        return Activity(
            steps_run=account.meter.any_running,
            hoping_since=max(filter(None, hopes), default=None),
            task_waits=demand is not None,
            wanted=name in self._wanted or is_stop_unread,
        )

    def _start(self, account: Account) -> asyncio.Task[None]:
        name = account.record.id
        self._wanted.discard(name)
        sources = self._sources[name]
        poll = self._in_flight[name] = asyncio.create_task(
            self._poll(account, sources[account.failures % len(sources)])
        )
        return poll

    async def _poll(self, account: Account, source: _InHarness | Key) -> None:
        state, name = self._state, account.record.id
        try:
            reading = await self._read(account, source)
            now = self._clock()
            with state.problems.storing(now):
                state.accounts.take_reading(account, reading, now)
        except Exception as error:
            problem = error.problem if isinstance(error, Unreadable) else Problem("malformed")
            if problem != account.problem:
                log.info("Cannot read %s: %s", name, problem, exc_info=not isinstance(error, Unreadable))
            now = self._clock()
            account.fail(problem, now)
            with state.problems.storing(now):
                state.accounts.save(account)
        finally:
            del self._in_flight[name]
            if name not in self._sources:
                account.lose_source(Problem("no_source"), self._clock())
            self._changed()

    async def _read(self, account: Account, source: _InHarness | Key) -> Reading:
        provider = PROVIDERS[account.record.provider]
        if isinstance(source, Key):
            return await _fetch_on_thread(provider, source, self._state.settings.proxy)
        route = source.route
        request = {"route": route.name, "path": provider.path, "seconds": TIMEOUT_SECONDS, "limit": MAX_REPLY_BYTES}
        try:
            reply = await source.harness.peer.request("read", request, Fetched, TIMEOUT_SECONDS + 1)
        except Gone:
            raise Unreadable("harness_silent") from None
        if reply.error or reply.account != route.account:  # With another key, the reply is another account's.
            raise Unreadable(reply.error or "no_key")
        body = reply.body.encode()
        return deepseek.parse_signed_in(body) if route.signed_in else provider.read(reply.status, body, route.origin)


async def _fetch_on_thread(provider: Provider, key: Key, proxy: str) -> Reading:
    """On a daemon thread, because Quit never waits for a dead proxy."""
    result: Future[Reading] = Future()

    def run() -> None:
        from ..providers.fetch import fetch

        if result.set_running_or_notify_cancel():
            try:
                result.set_result(fetch(provider, key.origin, key.secret, proxy))
            except Exception as error:
                result.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    with suppress(TimeoutError):
        return await asyncio.wait_for(asyncio.wrap_future(result), TIMEOUT_SECONDS + 1)
    raise Unreadable("timeout")
