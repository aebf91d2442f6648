"""Reading each account on time, with one read in flight and within its provider's limit."""

import asyncio
import logging
from collections.abc import Callable, Mapping
from datetime import datetime, timedelta
from typing import NamedTuple

from ..accounts.account import Account
from ..accounts.polling import Activity, poll_gap
from ..base.errors import Problem
from ..providers.readings import LASTING_PROBLEMS, Reading, Unreadable
from ..providers.recognition import WRONG_PROVIDER
from ..providers.reply import Reply
from ..providers.shapes import shape_of
from ..settings.schema import check_descriptions
from ..storage import diagnosis
from .keyring_source import KeyringSource
from .matching import Match, Matching, match_accounts, store_routes
from .read_limits import ReadLimits
from .recogniser import Recogniser
from .sources import InHarness, InKeyring, Source, ask, interpret
from .state import State

# On a host with a limit, an account that has not been read for this long goes before the others.
OVERDUE = timedelta(minutes=5)
# How often an account is tried that has never been read and has a lasting problem.
LASTING_GAP = timedelta(minutes=30)

log = logging.getLogger(__name__)


class Demand(NamedTuple):
    """Tasks wait on an account, for money or for a plan's quota. The last of them stopped at `stopped_at`."""

    stopped_at: datetime
    for_money: bool


class Poller:
    def __init__(self, state: State, clock: Callable[[], datetime], changed: Callable[[], None]) -> None:
        self.keyring = KeyringSource(state, self.find_sources)
        self.limits = ReadLimits(state)
        self._state, self._clock, self._changed = state, clock, changed
        self._recogniser = Recogniser(state, clock, self.find_sources)
        self._matching = Matching()
        self._in_flight: dict[str, asyncio.Task[None]] = {}
        self._wanted: set[str] = set()
        self._top_up_clicked_at: dict[str, datetime] = {}
        # The accounts whose provider is a guess that their last reply did not fit.
        self._misfits: set[str] = set()

    def find_sources(self) -> None:
        """Call after any change to the Harnesses, the keys or the settings."""
        state, now = self._state, self._clock()
        before = self._matching.accounts
        self._matching = match_accounts(state, self.keyring.keys, self.keyring.proxy, self._recogniser)
        matches = self._matching.accounts
        for harness in state.harnesses:
            harness.accounts = {}
        for name, match in matches.items():
            account = state.accounts.ensure(name, match.provider.id, match.sources[0].origin, _top_up_page(match))
            if name not in before or before[name].provider.id != match.provider.id:
                account.problem = Problem("not_read")
                self._misfits.discard(name)
            elif name in self._misfits and account.problem:
                account.problem = self._explained(account.problem, name)
            for source in match.sources:
                if isinstance(source, InHarness):
                    source.harness.accounts[source.route.name] = name
        for name in state.accounts.by_id.keys() - matches.keys():
            state.accounts.by_id[name].lose_source(Problem("no_source"), now)
        stored = [name for name, match in matches.items() if any(isinstance(s, InKeyring) for s in match.sources)]
        state.accounts.set_sources(readable=set(matches), in_keyring=stored)
        with state.problems.storing(now):
            store_routes(state, self._matching)
            if self.keyring.is_loaded:
                state.store.set_meta("keyring", " ".join(stored))
        with state.problems.reporting("routes"):
            check_descriptions(state.settings)
        self._changed()

    def want(self, name: str) -> None:
        """Read this account soon."""
        if name not in self._wanted:
            self._wanted.add(name)
            self._changed()

    def expect_top_up(self, name: str) -> None:
        """The user has gone to top up."""
        self._top_up_clicked_at[name] = self._clock()
        self.want(name)

    def wake(self) -> None:
        """After a sleep, what was read before it says little."""
        for account in self._state.accounts.by_id.values():
            account.polled_at, account.failures = None, 0

    def start_due(self, demands: Mapping[str, Demand], now: datetime) -> datetime | None:
        """Start the polls that are due; returns when the next one is."""
        matches = self._matching.accounts
        misfits = [matches[name].sources[0] for name in self._misfits & matches.keys()]
        times = self._recogniser.start_due([*self._matching.unknown, *misfits], now)
        # The longest unread first, so that the keys on a host with a limit take turns.
        for name in sorted(matches.keys() - self._in_flight.keys(), key=lambda name: -self._unread_for(name, now)):
            due = max(self._due_at(name, demands.get(name), now), self._allowed_at(name, now, live=False))
            if due <= now:
                self._start(name)
            else:
                times.append(due)
        return min(times, default=None)

    async def read_live(self, account: Account) -> bool:
        """A read that starts after this call. Callers that wait at the same time share it.

        Returns False, and at once, if the account has no source or its provider's limit allows no read now.
        """
        name = account.record.id
        if (earlier := self._in_flight.get(name)) and self._may_read_live(name):
            await asyncio.wait([earlier])
            if shared := self._in_flight.get(name):
                await asyncio.wait([shared])
                return True
        if not self._may_read_live(name):
            return False
        await asyncio.wait([self._start(name)])
        return True

    def _due_at(self, name: str, demand: Demand | None, now: datetime) -> datetime:
        account = self._state.accounts.by_id[name]
        if account.polled_at is None:
            return now
        if account.record.reading is None and account.problem and account.problem.code in LASTING_PROBLEMS:
            return account.polled_at + LASTING_GAP
        return account.polled_at + poll_gap(self._activity(account, demand), account.failures, now)

    def _activity(self, account: Account, demand: Demand | None) -> Activity:
        name = account.record.id
        top_up_signs = [self._top_up_clicked_at.get(name), demand.stopped_at if demand and demand.for_money else None]
        is_stop_unread = bool(demand and account.polled_at and account.polled_at < demand.stopped_at)
        return Activity(
            steps_run=account.meter.any_running,
            top_up_due_since=max(filter(None, top_up_signs), default=None),
            task_waits=demand is not None,
            wanted=name in self._wanted or is_stop_unread,
        )

    def _unread_for(self, name: str, now: datetime) -> timedelta:
        polled_at = self._state.accounts.by_id[name].polled_at
        return now - polled_at if polled_at else timedelta(days=365)

    def _allowed_at(self, name: str, now: datetime, *, live: bool) -> datetime:
        match = self._matching.accounts[name]
        urgent = live or self._unread_for(name, now) >= OVERDUE
        return self.limits.allowed_at(match.sources[0].origin, match.provider.limit, now, urgent=urgent)

    def _may_read_live(self, name: str) -> bool:
        """Live reads of one key must not use up a host's limit while another key there goes unread."""
        now, matches = self._clock(), self._matching.accounts
        if name not in matches:
            return False
        if matches[name].provider.limit is None:
            return True
        others = (
            other
            for other, match in matches.items()
            if match.sources[0].origin == matches[name].sources[0].origin
            and other not in self._in_flight
            and self._due_at(other, None, now) <= now
        )
        must_yield = any(self._unread_for(other, now) > max(OVERDUE, self._unread_for(name, now)) for other in others)
        return not must_yield and self._allowed_at(name, now, live=True) <= now

    def _start(self, name: str) -> asyncio.Task[None]:
        account, match = self._state.accounts.by_id[name], self._matching.accounts[name]
        source = match.sources[account.failures % len(match.sources)]
        self._wanted.discard(name)
        self.limits.count(source.origin, match.provider.limit, self._clock())
        poll = self._in_flight[name] = asyncio.create_task(self._poll(account, match, source))
        return poll

    async def _poll(self, account: Account, match: Match, source: Source) -> None:
        name = account.record.id
        replies: list[Reply] = []
        outcome: Reading | Problem
        try:
            replies = await ask(source, match.provider)
            outcome = interpret(source, match.provider, replies)
        except Unreadable as error:
            outcome = error.problem
        except Exception:
            log.exception("Reading %s failed", name)
            outcome = Problem("malformed")
        finally:
            del self._in_flight[name]
        if self._state.accounts.by_id.get(name) is account:  # Otherwise it has turned out to be another provider's.
            self._take(account, match, outcome, replies)
            if name not in self._matching.accounts:
                account.lose_source(Problem("no_source"), self._clock())
        self._changed()

    def _take(self, account: Account, match: Match, outcome: Reading | Problem, replies: list[Reply]) -> None:
        state, name, now = self._state, account.record.id, self._clock()
        self._misfits.discard(name)
        with state.problems.storing(now):
            if isinstance(outcome, Problem):
                # A guess that has given readings is right, unless its endpoint has gone.
                if match.is_guess and outcome.code in (("not_found",) if account.record.reading else WRONG_PROVIDER):
                    self._misfits.add(name)
                    outcome = self._explained(outcome, name)
                if outcome != account.problem:
                    log.info("Cannot read %s: %s", name, outcome)
                account.fail(outcome, now)
                state.accounts.save(account)
            else:
                state.accounts.take_reading(account, outcome, now)
            code = outcome.code if isinstance(outcome, Problem) else None
            diagnosis.note_read(
                state.store, name, diagnosis.LastRead(match.provider.id, tuple(map(shape_of, replies)), code)
            )

    def _explained(self, problem: Problem, name: str) -> Problem:
        """The problem to show for a wrong guess. If no probe fits its host either, it is that the host is unknown."""
        match = self._matching.accounts.get(name)
        if match is None or self._recogniser.provider_at(match.sources[0].origin):
            return problem
        verdict = self._recogniser.why_unknown(match.sources[0])
        return verdict if verdict.code == "unknown_host" else problem


def _top_up_page(match: Match) -> str:
    source = match.sources[0]
    reported = source.route.top_up_url if isinstance(source, InHarness) else None
    return reported if reported and reported.startswith("http") else match.provider.top_up_page(source.origin)
