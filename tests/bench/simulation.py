"""The product's own money rules against a simulated provider: handoffs paid, costs metered, and restarts.

python -m tests.bench.simulation [RUNS] [SEED]. `docs/simulation.md` lists the assumptions and the figures.
"""

import heapq
import itertools
import math
import random
import statistics
import sys
from collections import Counter
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from typing import NamedTuple

from dsh_gauge.core.accounts.account import Account, AccountRecord
from dsh_gauge.core.accounts.meter import WORTHWHILE_STEPS, MeteredCall
from dsh_gauge.core.accounts.prices import Prices, Usage
from dsh_gauge.core.base.money import CENT, ZERO
from dsh_gauge.core.providers.readings import funds
from dsh_gauge.core.settings import BalanceSettings

PEAK, OFF_PEAK = datetime(2027, 1, 5, 6, tzinfo=UTC), datetime(2027, 1, 9, 6, tzinfo=UTC)
# New input and output tokens of each handoff step: read GOAL.md, write it, ask for a top-up.
HANDOFF = ((300, 200), (1500, 1500), (100, 100))
SETTINGS, PRICES = BalanceSettings(), Prices()
HOUR = 3600


class World(NamedTuple):
    """Each pair is a range that a run draws from.

    `billing` is how a call reaches the reading: after a `steady` lag, after a `scattered` one of its own, in
    `batches`, or `never`. `others` is the spend of another program on the key, in CNY an hour.
    """

    wallet: tuple[float, float] = (2, 6)
    lag: tuple[float, float] = (0, 600)
    real_price: tuple[float, float] = (1, 1)
    miss_chance: float = 0.02
    run_chance: float = 0.001
    billing: str = "steady"
    poll_seconds: int = 10
    others: tuple[float, float] | None = None
    others_start: float = -HOUR


def log_uniform(chance, least, most):
    return math.exp(chance.uniform(math.log(least), math.log(most)))


@dataclass
class Session:
    name: str
    context: int
    chance: random.Random
    # The steps of the handoff that are still to come; None while it works.
    handoff: list | None = None
    misses_to_come: int = 0
    steps: int = 0
    paid: Decimal = field(default=ZERO)

    def next_usage(self, world):
        chance = self.chance
        new, output = chance.randint(200, 4000), chance.randint(100, 1500)
        if self.handoff:
            new, output = self.handoff.pop(0)
        else:
            self.steps += 1
        if not self.misses_to_come and chance.random() < world.run_chance:
            self.misses_to_come = chance.randint(9, 15)
        missed = chance.random() < world.miss_chance or self.misses_to_come > 0
        self.misses_to_come = max(0, self.misses_to_come - 1)
        usage = Usage(0, self.context + new, output) if missed else Usage(self.context, new, output)
        self.context = min(500_000, self.context + new + output)
        return usage


class Run:
    """One wallet and its sessions, on a clock of seconds. `rule` is `dsh-gauge`, or `fixed` for a plain threshold."""

    def __init__(self, seed, world, rule="dsh-gauge"):
        self.chance = chance = random.Random(seed)
        self.world, self.rule = world, rule
        self.model, self.start = chance.choice(["deepseek-flash", "deepseek-v4-pro"]), chance.choice([PEAK, OFF_PEAK])
        self.listed = PRICES.of("deepseek", self.model, "CNY", self.start)
        self.real = self.listed.times(Decimal(f"{log_uniform(chance, *world.real_price):.3f}"))
        self.lag = chance.uniform(*world.lag)
        self.balance = self.shown = self.first_balance = Decimal(f"{chance.uniform(*world.wallet):.2f}")
        self.sessions = [
            Session(str(number), round(log_uniform(chance, 10_000, 500_000)), random.Random(chance.random()))
            for number in range(chance.randint(1, 4))
        ]
        self.account = Account(AccountRecord("simulated", "deepseek", ""))
        self.booked = Counter()
        self.second, self.has_run_dry = 0.0, False
        self._queue, self._order = [], itertools.count()
        first_poll = 0.0
        if world.others:
            first_poll = min(0, world.others_start)
            self.later(world.others_start, self._spend_elsewhere, log_uniform(chance, *world.others))
        self.later(first_poll, self._poll)
        for session in self.sessions:
            self.later(chance.uniform(0, 10), self._step, session)

    @property
    def now(self):
        return self.start + timedelta(seconds=self.second)

    @property
    def has_stopped(self):
        return all(session.handoff == [] for session in self.sessions) and not self.account.meter.any_running

    def later(self, seconds, action, *arguments):
        heapq.heappush(self._queue, (self.second + seconds, next(self._order), action, arguments))

    def play(self, until):
        while not until():
            self.second, _, action, arguments = heapq.heappop(self._queue)
            action(*arguments)

    def wait(self, seconds):
        end = self.second + seconds
        self.play(lambda: self.second >= end)

    def top_up(self, amount):
        self.balance += amount
        self._show(-amount)

    def restart(self):
        self.account.end_early_stop()
        for session in self.sessions:
            session.handoff, session.steps = None, 0
            session.misses_to_come = max(1, session.misses_to_come)
            self._step(session)

    def cost_error(self):
        """How far off the cost of the worst metered task is, as a share of its bill."""
        return max(float(abs(self.booked[s.name] / s.paid - 1)) for s in self.sessions if s.paid)

    def _poll(self):
        shown = self.shown.quantize(CENT)
        for call, amount in self.account.take(funds([("CNY", shown, ZERO, shown)]), self.now):
            self.booked[call.root] += amount
        self.account.meter.expire(self.now)
        self.later(max(self.world.poll_seconds, 10 if self.second >= 0 else 300), self._poll)

    def _step(self, session):
        self.account.meter.step(session.name, self.now)
        if self.rule == "fixed":
            is_critical = self.account.record.reading.total <= SETTINGS.critical["CNY"]
        else:
            is_critical = self.account.level_for_step(SETTINGS, self.now) == "critical"
        if is_critical and session.handoff is None:
            session.handoff = list(HANDOFF)
        self.later(session.chance.uniform(5, 30), self._answer, session, session.next_usage(self.world))

    def _answer(self, session, usage):
        cost = self.real.of(usage)
        session.paid += cost
        self._charge(cost)
        self.has_run_dry |= self.balance < 0
        call = MeteredCall(session.name, session.name, "", self.model, usage, True, self.now)
        self.booked[session.name] += self.account.take_call(call, self.listed)
        if session.handoff == []:
            self.account.meter.finish(session.name)
        else:
            self._step(session)

    def _spend_elsewhere(self, per_hour):
        pause = self.chance.uniform(5, 60)
        if self.balance > 0:
            self._charge(Decimal(f"{per_hour * pause / HOUR * self.chance.expovariate(1):.4f}"))
        self.later(pause, self._spend_elsewhere, per_hour)

    def _charge(self, cost):
        self.balance -= cost
        match self.world.billing:
            case "steady":
                self.later(self.lag, self._show, cost)
            case "scattered":
                self.later(self.lag * self.chance.uniform(0.5, 1), self._show, cost)
            case "batches":
                self.later(-self.second % max(1, self.lag), self._show, cost)

    def _show(self, cost):
        self.shown -= cost


def handoffs(world, runs, seed, rule="dsh-gauge"):
    """The share of runs in which every handoff was paid for, and the median money unused in those."""
    unused = []
    for number in range(runs):
        run = Run(f"{seed}-{number}", world, rule)
        run.play(lambda run=run: run.has_stopped or run.has_run_dry)
        unused += [] if run.has_run_dry else [run.balance]
    return len(unused) / runs, statistics.median(unused or [ZERO])


def cost_errors(world, runs, seed):
    """For each run, the error of the worst task: once ¥2 of ours has been billed, and after the work has ended."""
    early, final = [], []
    for number in range(runs):
        run = Run(f"{seed}-{number}", world._replace(wallet=(1000, 1000)))
        run.play(lambda run=run: sum(session.paid for session in run.sessions) >= 2)
        run.wait(run.lag + world.poll_seconds)
        early.append(run.cost_error())
        for session in run.sessions:
            session.handoff = list(HANDOFF)
        run.play(lambda run=run: run.has_stopped)
        run.wait(run.lag + 300)
        final.append(run.cost_error())
    return early, final


class Restarts(NamedTuple):
    """`futile` ones gave no task its steps of real work. `most_unfunded` is the most in a row with no top-up."""

    total: int
    futile: int
    most_unfunded: int


def restarts(world, runs, seed, hours=3):
    """After the first stop, tasks start whenever no money is missing. A small top-up comes every 45 minutes."""
    total = futile = most_unfunded = 0
    for number in range(runs):
        run = Run(f"{seed}-{number}", world)
        run.play(lambda run=run: run.has_stopped or run.second > HOUR)
        unfunded, is_judged = 0, True
        for minute in range(1, hours * 60):
            run.wait(60)
            if minute % 45 == 0 and world.billing != "never":
                run.top_up(run.chance.choice([CENT, Decimal(1), Decimal(3)]))
                unfunded = -1
            if not run.has_stopped:
                continue
            futile += not is_judged and max(session.steps for session in run.sessions) <= WORTHWHILE_STEPS
            is_judged = True
            price = run.listed.times(run.account.meter.factor)
            if not run.account.shortfall([(price, session.context) for session in run.sessions], SETTINGS):
                run.restart()
                total, unfunded, is_judged = total + 1, unfunded + 1, False
                most_unfunded = max(most_unfunded, unfunded)
    return Restarts(total, futile, most_unfunded)


WRONG_TABLE = World(wallet=(10, 50), real_price=(0.5, 3))
SHARED_KEY = World(others=(0.3, 3))
HANDOFF_WORLDS = {
    "main case": World(),
    "no runs of misses": World(run_chance=0),
    "99% hits, with runs": World(miss_chance=0.005, run_chance=0.0005),
    "scattered lag": World(billing="scattered"),
    "billed in batches": World(billing="batches"),
    "read every 3 minutes": World(lag=(0, 5), poll_seconds=180),
    "wrong table": WRONG_TABLE,
}
COST_WORLDS = {
    f"{name}, price x{price}": world._replace(real_price=(price, price))
    for name, world in {
        "no lag": World(lag=(0, 0)),
        "steady lag": World(),
        "scattered lag": World(billing="scattered"),
        "billed in batches": World(billing="batches"),
        "read every 3 minutes": World(lag=(0, 5), poll_seconds=180),
    }.items()
    for price in (1, 0.5, 3)
} | {"shared key": SHARED_KEY, "shared from the first call": SHARED_KEY._replace(others_start=0)}
RESTART_WORLDS = {"main case": World(), "shared key": SHARED_KEY._replace(others_start=0, others=(0.1, 1))}
RESTART_WORLDS["reading never moves"] = World(billing="never")


def main(runs=1000, seed=1):
    for name, world in HANDOFF_WORLDS.items():
        results = {rule: handoffs(world, runs, seed, rule) for rule in ("dsh-gauge", "fixed")}
        print(name, *(f"{rule}: {share:.1%}, ¥{unused:.2f}" for rule, (share, unused) in results.items()), sep=" | ")
    for name, world in COST_WORLDS.items():
        limit = 0.01 if world.real_price == (1, 1) else 0.1
        errors = cost_errors(world, runs // 10, seed)
        early, final = (statistics.mean(error <= limit for error in found) for found in errors)
        print(f"{name} | within {limit:.0%} at ¥2: {early:.0%} | at the end: {final:.0%}")
    for name, world in RESTART_WORLDS.items():
        print(name, restarts(world, runs * 3 // 100, seed), sep=" | ")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
