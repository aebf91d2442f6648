"""Works out an account's real price from our calls and from how its reading fell.

A reading shows a call some time after it was made, and nobody tells us how long. So the falls are laid over the
calls at many lags. At the lag where they match best, the ratio of the two is the real price as a factor on the
table's. This is statistics and not bookkeeping, so it uses floats. Times are epoch seconds and amounts are in CNY.
"""

import math
from bisect import bisect_right
from collections.abc import Iterable, Sequence
from statistics import median, median_low
from typing import NamedTuple

LAGS = (0, 1, 2, 5, *range(10, 620, 10), *range(660, 1801, 60))
# Readings are rounded to about this much.
ROUNDING = 0.01
# A factor this close to a known one is taken to be the known one.
TOLERANCE = 0.04
# A score below this means that calls do not all take equally long to show.
CLOSE_MATCH = 0.97
FALLS_FOR_A_PATTERN = 6
# Falls that are this many times larger or smaller than our calls have some other cause than a price.
MAX_FACTOR = 20
# How much must have been billed before a price is believed. A reading that is merely late looks like a lower
# price, and a price that is too low loses the handoff, so lowering takes more.
BILLED_TO_RAISE, BILLED_TO_LOWER = 0.1, 1.5


class Fall(NamedTuple):
    """The reading fell by `amount` between two moments."""

    start: float
    end: float
    amount: float

    @property
    def seconds(self) -> float:
        return max(1, self.end - self.start)


class Spending(NamedTuple):
    """Our calls at the table's prices: `totals[n]` is the cost of the first `n`, which were made at `times[:n]`."""

    times: Sequence[float]
    totals: Sequence[float]

    def behind(self, falls: Iterable[Fall], lag: float) -> list[float]:
        """The cost of the calls that each fall would show at this lag."""
        times, totals = self
        return [totals[bisect_right(times, end - lag)] - totals[bisect_right(times, at - lag)] for at, end, _ in falls]


class Fit(NamedTuple):
    """`is_shared` means that some of the falls were taken for another program's."""

    factor: float
    lag: float
    is_shared: bool = False


class _Match(NamedTuple):
    """`score` is 1 when every fall is in proportion to the calls behind it, and 0 when no fall has any."""

    lag: float
    score: float
    factor: float


def fit_price(spending: Spending, falls: Sequence[Fall], known: Fit) -> Fit | None:
    """`known` is what earlier falls have shown. Returns None if these falls say nothing."""
    matches = _matches(spending, falls, known.lag)
    if not matches:
        return None
    best = max(matches, key=lambda match: match.score)
    # The worse the best match is, the less sure its lag is.
    likely = [match for match in matches if match.score >= best.score - (1 - best.score) / 2 - 0.002]
    if best.score < CLOSE_MATCH:
        likely += [match for match in matches if best.lag * 0.6 <= match.lag <= best.lag * 1.5]
    billed = sum(fall.amount for fall in falls)
    slack = 1 + TOLERANCE + ROUNDING / billed
    least, most = min(match.factor for match in likely) / slack, max(match.factor for match in likely) * slack
    for factor in (1.0, known.factor):
        if least <= factor <= most:
            return Fit(factor, _nearest(likely, factor).lag)

    found = _nearest([match for match in matches if match.score >= best.score - 1e-6], known.factor)
    without_others = _price_without_others(spending.behind(falls, found.lag), falls, found.factor, known.factor)
    factor = without_others or found.factor
    is_enough = billed >= (BILLED_TO_RAISE if factor > known.factor else BILLED_TO_LOWER) or factor == 1
    is_believed = (
        is_enough and 1 / MAX_FACTOR <= factor <= MAX_FACTOR and not (known.is_shared and factor > known.factor)
    )
    return Fit(factor if is_believed else known.factor, found.lag, without_others is not None)


def _matches(spending: Spending, falls: Sequence[Fall], known_lag: float) -> list[_Match]:
    """How well each lag fits, in steps of a second around the best one. The shortest lag comes first."""
    billed = sum(fall.amount for fall in falls)
    roots = [math.sqrt(fall.amount) for fall in falls]
    found: dict[float, _Match] = {}

    def try_lags(lags: Iterable[float]) -> None:
        for lag in lags:
            costs = spending.behind(falls, lag)
            if billed > 0 and (cost := sum(costs)) > 0:
                # Square roots keep one huge fall from deciding the matter.
                overlap = sum(root * math.sqrt(part) for root, part in zip(roots, costs, strict=True))
                found[lag] = _Match(lag, overlap / math.sqrt(cost * billed), billed / cost)

    try_lags((*LAGS, known_lag))
    if found:
        rough = max(found.values(), key=lambda match: match.score).lag
        try_lags(rough + step for step in range(-6, 7) if rough + step >= 0)
    return sorted(found.values())


def _nearest(matches: Iterable[_Match], factor: float) -> _Match:
    return min(matches, key=lambda match: abs(math.log(match.factor / factor)))


def _price_without_others(costs: Sequence[float], falls: Sequence[Fall], overall: float, known: float) -> float | None:
    """A factor below `overall` that explains the falls better once another spender is allowed for, if there is one.

    A higher price raises each fall in proportion to our calls. Another program adds to the falls whatever we spent.
    """
    pairs = list(zip(costs, falls, strict=True))
    has_pattern = len(pairs) >= FALLS_FOR_A_PATTERN

    def misfit(factor: float, others_per_second: float = 0) -> float:
        """How far off the usual fall is. The median passes over a spender that comes only now and then."""
        return median_low(abs(fall.amount - factor * cost - others_per_second * fall.seconds) for cost, fall in pairs)

    def unbilled(factor: float) -> float:
        """The share of our spend that the falls are too small for. Another spender cannot explain that."""
        return sum(max(0, factor * cost - fall.amount - ROUNDING) for cost, fall in pairs) / (factor * sum(costs))

    def fits_most_falls(factor: float) -> bool:
        surplus = median((fall.amount - factor * cost) / fall.seconds for cost, fall in pairs)
        with_others = min(misfit(factor), misfit(factor, max(0, surplus) if has_pattern else 0))
        return with_others < misfit(overall) / 2 and unbilled(factor) < 0.05

    def is_the_floor(factor: float) -> bool:
        """Every fall covers our calls at this price, but not at one that is a little higher."""
        return has_pattern and unbilled(factor) < 0.005 and unbilled(min(factor * 1.25, overall)) > 0.01

    if len(pairs) < 2 or misfit(overall) <= ROUNDING:
        return None
    for factor in (1.0, known):
        if factor < overall and (fits_most_falls(factor) or is_the_floor(factor)):
            return factor
    ratios = [fall.amount / cost for cost, fall in pairs if cost and fall.amount]
    usual = median_low(ratios) if len(ratios) >= 3 else overall
    return usual if usual < overall and fits_most_falls(usual) else None
