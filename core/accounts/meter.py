"""Estimates for one account: spend that its reading does not show yet, the pace, and the cost of stopping."""

import heapq
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from decimal import Decimal
from sys import intern
from typing import NamedTuple

from msgspec import Struct

from ..base.money import CENT, ZERO, Currency, convert
from ..providers.readings import Funds
from .billing import Billing, Correction, PricedCall
from .prices import Price, Usage

# How long after a refusal a falling reading may still be catching up.
READING_LAG = timedelta(seconds=150)
PACE_WINDOW = timedelta(minutes=10)
# A session that has not been heard from for this long is not counted as running.
SILENCE = timedelta(minutes=30)

HANDOFF_STEPS = 4
# A handoff reads and rewrites GOAL.md, and adds this many tokens over all its steps.
HANDOFF_INPUT, HANDOFF_OUTPUT = 4000, 2500
# The tokens that a step of real work adds, unless the account's steps have been seen to write more.
STEP_INPUT, STEP_OUTPUT = 4000, 1500
# A task is started again only if the money pays for this many steps of real work.
WORTHWHILE_STEPS = 5
# After this many cache misses in a row, a session's next steps are expected to miss too.
RUN_OF_MISSES = 2
# The reserve always has room for one cache miss. It has room for more only where that is cheap: for a second
# session's miss up to the first amount, and for a handoff that misses throughout up to the second. Both are in CNY.
SECOND_MISS_UP_TO, RUN_OF_MISSES_UP_TO = Decimal("0.2"), Decimal(1)
# Beside heavy spending more is cheap, so the second amount grows to this share of what was drawn from the wallet.
RUN_OF_MISSES_SHARE = Decimal("0.1")


class MeteredCall(Struct, frozen=True):
    """One answered model call. `root` is the session of its task, and `title` is that task's.

    A title or a compaction is not a step. `at` is when the call ended, however late it is reported.
    """

    session: str
    root: str
    title: str
    model: str
    usage: Usage
    is_step: bool
    at: datetime


class Need(NamedTuple):
    """What one or more sessions need of a wallet.

    `work` is what they spend before they have to stop, and `stopping` what they spend after that. The rest is what a
    cache miss would add, for the two sessions where it costs most.
    """

    work: Decimal = ZERO
    stopping: Decimal = ZERO
    dearest_miss: Decimal = ZERO
    second_miss: Decimal = ZERO


NO_NEED = Need()


def joint_need(needs: Sequence[Need]) -> Need:
    misses = [miss for need in needs for miss in (need.dearest_miss, need.second_miss)]
    dearest, second = heapq.nlargest(2, [ZERO, ZERO, *misses])
    return Need(sum((need.work for need in needs), ZERO), sum((need.stopping for need in needs), ZERO), dearest, second)


@dataclass
class _Running:
    seen_at: datetime
    stop_cost: Need | None = None
    context: int = 0
    misses_in_a_row: int = 0


class _Spent(NamedTuple):
    at: datetime
    amount: Decimal
    steps: int


class Meter:
    """Amounts go in and come out in `currency`. Inside they are in CNY at the table's prices, so that neither a new
    currency nor a newly learned price makes them stale. A call costs the same however long the meter has run.
    """

    def __init__(self, billing: Billing | None = None, currency: Currency = "CNY") -> None:
        self.billing = billing or Billing()
        self.currency = currency
        self._recent: deque[_Spent] = deque()
        self._recent_amount, self._recent_steps = ZERO, 0
        self._running: dict[str, _Running] = {}
        # The joint need of the running sessions that have a price, and their number. It is None after a change.
        self._priced: tuple[Need, int] | None = None
        self._usual_output = 0
        self._unpriced_at: datetime | None = None

    @property
    def factor(self) -> Decimal:
        """The account's real price, as a factor on the table's."""
        return self.billing.record.factor

    @property
    def unseen(self) -> Decimal:
        """Spend that the reading does not show yet."""
        return convert(self.billing.unseen, "CNY", self.currency)

    @property
    def any_running(self) -> bool:
        return bool(self._running)

    def step(self, session: str, now: datetime) -> None:
        self._running.setdefault(session, _Running(now)).seen_at = now

    def is_running(self, session: str) -> bool:
        return session in self._running

    def finish(self, session: str) -> None:
        self._running.pop(session, None)
        self._priced = None

    def take_call(self, call: MeteredCall, listed: Price | None) -> Decimal | None:
        """`listed` is the table's price. Returns the real cost, or None for a call with no price."""
        cost = convert(listed.of(call.usage), self.currency, "CNY") if listed else ZERO
        self._count(_Spent(call.at, cost, int(call.is_step)))
        if root := self._running.get(call.root):  # A root is silent while its subagents work.
            root.seen_at = max(root.seen_at, call.at)
        if listed is None:
            if call.is_step:
                self._unpriced_at = call.at
                self.billing.take_unpriced_call(call.at.timestamp())
            return None
        if cost:
            self.billing.take_call(PricedCall(call.at.timestamp(), cost, intern(call.root), self.currency))
        if call.is_step and call.usage.total:
            self._take_step(call, listed)
        return listed.of(call.usage) * self.factor

    def take_reading(self, funds: Funds, now: datetime) -> list[Correction]:
        """Returns what a newly learned price changes in the costs that were booked."""
        self.currency, billing, worth = funds.currency, self.billing, funds.worth
        before, unseen = billing.record.worth, billing.unseen
        rounding = CENT if funds.total % CENT else convert(CENT, funds.currency, "CNY")
        corrections = billing.take_reading(worth, rounding, now.timestamp(), resting=not self._running)
        # For a model with no price, the falls that no priced call explains are the only sign of the pace.
        is_unpriced = self._unpriced_at and now - self._unpriced_at < PACE_WINDOW
        if is_unpriced and before is not None and before - worth > unseen:
            self._count(_Spent(now, (before - worth - unseen) / self.factor, 0))
        return corrections

    def expire(self, now: datetime) -> None:
        while self._recent and now - self._recent[0].at > PACE_WINDOW:
            oldest = self._recent.popleft()
            self._recent_amount -= oldest.amount
            self._recent_steps -= oldest.steps
        self._running = {name: run for name, run in self._running.items() if now - run.seen_at <= SILENCE}
        self._priced = None

    def rewind(self, now: datetime) -> None:
        """The clock was set back: nothing that has happened may lie in the future."""
        self.billing.rewind(now.timestamp())
        if self._recent and self._recent[-1].at > now:
            self._recent.clear()
            self._recent_amount, self._recent_steps, self._unpriced_at = ZERO, 0, None
        for run in self._running.values():
            run.seen_at = min(run.seen_at, now)

    def reserve(self, joining: Need = NO_NEED) -> Decimal:
        """What it would cost to stop all running sessions and those `joining`, with room for cache misses."""
        _, expected, dearest, second = joint_need([self._running_need(), joining])
        drawn = self._real(self.billing.record.drawn)
        cheap = max(convert(RUN_OF_MISSES_UP_TO, "CNY", self.currency), drawn * RUN_OF_MISSES_SHARE)
        return max(
            expected + dearest + min(second, convert(SECOND_MISS_UP_TO, "CNY", self.currency)),
            min(expected + dearest * HANDOFF_STEPS, cheap),
        )

    def restart_need(self, price: Price, context: int) -> Need:
        """For a session with a cold cache to do a worthwhile stretch of work, and to stop after it."""
        output = max(STEP_OUTPUT, self._usual_output)
        grown = context + (WORTHWHILE_STEPS + 1) * (STEP_INPUT + output)
        first_step = price.of(Usage(0, context + STEP_INPUT, output))
        later_step = price.of(Usage(grown, STEP_INPUT, output))
        return self._stop_cost(price, grown)._replace(work=first_step + later_step * WORTHWHILE_STEPS)

    @property
    def per_step(self) -> Decimal | None:
        if self._recent_steps and self._recent_amount > Decimal("1e-12"):
            return self._real(self._recent_amount) / self._recent_steps
        return None

    def per_hour(self, now: datetime, *, over_at_least: float = 5) -> Decimal | None:
        """None until a running session has shown a pace. A burst is spread over at least so many seconds."""
        if not self._running or self._recent_steps < 2 or self.per_step is None:
            return None
        seconds = max(over_at_least, (now - self._recent[0].at).total_seconds())
        # There is one gap less than there are steps.
        return self.per_step * (self._recent_steps - 1) * 3600 / Decimal(seconds)

    def _real(self, listed: Decimal) -> Decimal:
        return convert(listed * self.factor, "CNY", self.currency)

    def _running_need(self) -> Need:
        """A session with no price is taken to spend what the account's steps have cost."""
        if self._priced is None:
            needs = [run.stop_cost for run in self._running.values() if run.stop_cost]
            self._priced = joint_need(needs), len(needs)
        listed, count = self._priced
        each_unpriced = (self.per_step or ZERO) * (HANDOFF_STEPS + 1) if self._unpriced_at else ZERO
        real = Need(*map(self._real, listed))
        return real._replace(stopping=real.stopping + each_unpriced * (len(self._running) - count))

    def _take_step(self, call: MeteredCall, listed: Price) -> None:
        usage = call.usage
        self._usual_output = (3 * self._usual_output + usage.output) // 4 if self._usual_output else usage.output
        run = self._running.get(call.session)
        if run is None:  # The call was reported after its turn had ended.
            return
        # A turn's first step often finds the cache cold, which says nothing about the next.
        has_missed = usage.hit * 2 < run.context
        run.misses_in_a_row = run.misses_in_a_row + 1 if has_missed else 0
        run.context, run.seen_at = usage.total, max(run.seen_at, call.at)
        if run.misses_in_a_row >= RUN_OF_MISSES:
            listed = Price(listed.miss, listed.miss, listed.output)
        cost = self._stop_cost(listed, usage.total, hands_off=call.session == call.root)
        run.stop_cost = Need(*(convert(amount, self.currency, "CNY") for amount in cost))
        self._priced = None

    def _stop_cost(self, price: Price, context: int, *, hands_off: bool = True) -> Need:
        """The step that is under way when the level turns, and then the handoff. A subagent only pauses."""
        expected = price.of(Usage(context, STEP_INPUT, max(STEP_OUTPUT, self._usual_output)))
        if hands_off:
            expected += price.of(Usage(context * HANDOFF_STEPS, HANDOFF_INPUT, HANDOFF_OUTPUT))
        cache_miss = price.of(Usage(miss=context)) - price.of(Usage(hit=context))
        return Need(stopping=expected, dearest_miss=max(ZERO, cache_miss))

    def _count(self, spent: _Spent) -> None:
        """Add to the pace. What is reported too late for it is left out."""
        if self._recent and self._recent[-1].at - spent.at > PACE_WINDOW:
            return
        self._recent_amount += spent.amount
        self._recent_steps += spent.steps
        if self._recent and spent.at - self._recent[-1].at < timedelta(seconds=1):
            last = self._recent.pop()
            spent = _Spent(last.at, last.amount + spent.amount, last.steps + spent.steps)
        self._recent.append(spent)
