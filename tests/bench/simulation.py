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

from dsh_gauge.core.accounts.account import Account, AccountRecord
from dsh_gauge.core.accounts.polling import Activity, poll_gap
from dsh_gauge.core.accounts.prices import Prices, Usage
from dsh_gauge.core.money import ZERO
from dsh_gauge.core.readings import funds
from dsh_gauge.core.settings import BalanceSettings

PEAK, OFF_PEAK = datetime(2027, 1, 5, 6, tzinfo=UTC), datetime(2027, 1, 9, 6, tzinfo=UTC)
CACHE_MISS_CHANCE = 0.02
# New input and output tokens of each handoff step: read GOAL.md, write it, ask for a top-up.
HANDOFF = ((300, 200), (1500, 1500), (100, 100))
SETTINGS, PRICES = BalanceSettings(), Prices()


@dataclass
class Session:
    name: str
    context: int
    chance: random.Random
    handoff: list | None = None

    def next_usage(self):
        new, output = self.chance.randint(200, 4000), self.chance.randint(100, 1500)
        if self.handoff:
            new, output = self.handoff.pop(0)
        missed = self.chance.random() < CACHE_MISS_CHANCE
        usage = Usage(0, self.context + new, output) if missed else Usage(self.context, new, output)
        self.context = min(500_000, self.context + new + output)
        return usage


def simulate(seed, by_product):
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
            heapq.heappush(queue, (second + poll_gap(Activity(now), 0, now).total_seconds(), order, None, None))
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
        if by_product:
            critical = account.level_for_step(SETTINGS, now) == "critical"
        else:
            critical = account.record.reading.total <= SETTINGS.critical["CNY"]
        if critical and session.handoff is None:
            session.handoff = list(HANDOFF)
        heapq.heappush(queue, (second + session.chance.uniform(5, 30), order, session, session.next_usage()))
    return balances[-1]


def compare(runs, seed):
    """For each rule: the share of runs that were paid for, and the median money unused in those."""
    results = {}
    for name, by_product in (("dsh-gauge", True), ("fixed threshold", False)):
        left = [simulate(f"{seed}-{number}", by_product) for number in range(runs)]
        paid = [amount for amount in left if amount is not None]
        results[name] = len(paid) / runs, statistics.median(paid)
    return results


if __name__ == "__main__":
    given = [int(argument) for argument in sys.argv[1:]]
    for rule, (share, unused) in compare(*(given + [1000, 1][len(given) :])).items():
        print(f"{rule}: handoff paid for in {share:.1%} of runs; median unused ¥{unused:.2f}")
