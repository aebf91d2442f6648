"""How often the handoff is paid for before the money ends: the product's rules beside a fixed threshold.

python -m tests.bench.simulation [RUNS] [SEED]. `docs/benchmarks.md` lists the assumptions.
"""

import bisect
import heapq
import math
import random
import statistics
import sys
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from typing import NamedTuple

from dsh_gauge.core.accounts.account import Account, AccountRecord
from dsh_gauge.core.accounts.polling import Activity, poll_gap
from dsh_gauge.core.accounts.prices import Prices, Usage
from dsh_gauge.core.base.money import ZERO
from dsh_gauge.core.providers.readings import funds
from dsh_gauge.core.settings import BalanceSettings

PEAK, OFF_PEAK = datetime(2027, 1, 5, 6, tzinfo=UTC), datetime(2027, 1, 9, 6, tzinfo=UTC)
# New input and output tokens of each handoff step: read GOAL.md, write it, ask for a top-up.
HANDOFF = ((300, 200), (1500, 1500), (100, 100))
SETTINGS, PRICES = BalanceSettings(), Prices()


class World(NamedTuple):
    """`alike`: all sessions of a run have one context size, where otherwise each draws its own."""

    miss_chance: float = 0.02
    alike: bool = False


# What each rule takes for critical. `at low` is the earliest stop that the `low` threshold allows any rule.
RULES = {
    "dsh-gauge": lambda account, now: account.level_for_step(SETTINGS, now) == "critical",
    "fixed": lambda account, _: account.record.reading.total <= SETTINGS.critical["CNY"],
    "at low": lambda account, now: account.level(SETTINGS, now) != "ok",
}


@dataclass
class Session:
    name: str
    context: int
    chance: random.Random
    handoff: list | None = None

    def next_usage(self, miss_chance):
        new, output = self.chance.randint(200, 4000), self.chance.randint(100, 1500)
        if self.handoff:
            new, output = self.handoff.pop(0)
        missed = self.chance.random() < miss_chance
        usage = Usage(0, self.context + new, output) if missed else Usage(self.context, new, output)
        self.context = min(500_000, self.context + new + output)
        return usage


def simulate(seed, rule, world):
    """One run. Returns the money left once every handoff was paid for, or None if the money ended first."""
    chance = random.Random(seed)
    model, start = chance.choice(["deepseek-flash", "deepseek-v4-pro"]), chance.choice([PEAK, OFF_PEAK])
    price, lag = PRICES.of("deepseek", model, "CNY", start), chance.uniform(0, 120)
    sessions = [
        Session(
            str(number),
            round(math.exp(chance.uniform(math.log(10_000), math.log(500_000)))),
            random.Random(chance.random()),
        )
        for number in range(chance.randint(1, 4))
    ]
    for session in sessions if world.alike else ():
        session.context = sessions[0].context
    times, balances = [-math.inf], [Decimal(chance.randint(200, 600)) / 100]
    account = Account(AccountRecord("simulated", "deepseek", ""))
    # Each entry: when, a tie-break, and a poll (None) or a session with the reply that it waits for.
    queue = [(0.0, -1, None, None)] + [(chance.uniform(0, 10), n, session, None) for n, session in enumerate(sessions)]
    heapq.heapify(queue)
    while len(queue) > 1:
        second, order, session, usage = heapq.heappop(queue)
        now = start + timedelta(seconds=second)
        if session is None:
            shown = balances[bisect.bisect_right(times, second - lag) - 1].quantize(Decimal("0.01"))
            account.take(funds([("CNY", shown, ZERO, shown)]), now)
            account.meter.expire(now)
            heapq.heappush(
                queue, (second + poll_gap(Activity(steps_run=True), 0, now).total_seconds(), order, None, None)
            )
            continue
        if usage:
            times.append(second)
            balances.append(balances[-1] - price.of(usage))
            if balances[-1] < 0:
                return None
            account.meter.reply(session.name, session.name, usage, price, now)
        if session.handoff == []:
            account.meter.finish(session.name)
            continue
        account.meter.step(session.name, now)
        if RULES[rule](account, now) and session.handoff is None:
            session.handoff = list(HANDOFF)
        heapq.heappush(
            queue, (second + session.chance.uniform(5, 30), order, session, session.next_usage(world.miss_chance))
        )
    return balances[-1]


def measure(rule, world, runs, seed):
    """The share of runs that were paid for, and the median money unused in those."""
    left = [simulate(f"{seed}-{number}", rule, world) for number in range(runs)]
    paid = [amount for amount in left if amount is not None]
    return len(paid) / runs, statistics.median(paid)


if __name__ == "__main__":
    given = [int(argument) for argument in sys.argv[1:]]
    for world in (World(miss, alike) for alike in (False, True) for miss in (0.02, 0.01, 0.005)):
        results = {rule: measure(rule, world, *(given + [1000, 1][len(given) :])) for rule in RULES}
        print(world, *(f"{rule}: {share:.1%}, ¥{unused:.2f}" for rule, (share, unused) in results.items()), sep=" | ")
