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
# A factor this close to a known one is taken to be the known one.
TOLERANCE = 0.04
# Below the first score, calls do not all take equally long to show. Above the second, the calls explain every fall.
CLOSE_MATCH, EXACT_MATCH = 0.97, 0.995
FALLS_FOR_A_PATTERN = 6
# Falls that are this many times larger or smaller than our calls have some other cause than a price.
MAX_FACTOR = 20
# A higher price is believed once the falls are well above their rounding. A lower one is believed only once this
# much is billed, because a late reading also looks like a lower price, and too low a price would lose the handoff.
ROUNDINGS_TO_RAISE, BILLED_TO_LOWER = 10, 1.5


class Fall(NamedTuple):
    """The reading fell by `amount`, give or take `rounding`, between two moments."""

    start: float
    end: float
    amount: float
    rounding: float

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
        return [
            totals[bisect_right(times, end - lag)] - totals[bisect_right(times, at - lag)] for at, end, _, _ in falls
        ]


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
    if best.score < EXACT_MATCH and (ours := _without_a_foreign_fall(spending, falls, known)):
        return fit_price(spending, ours, known)
    # The worse the best match is, the less sure its lag is.
    likely = [match for match in matches if match.score >= best.score - (1 - best.score) / 2 - 0.002]
    if best.score < CLOSE_MATCH:
        likely += [match for match in matches if best.lag * 0.6 <= match.lag <= best.lag * 1.5]
    billed = sum(fall.amount for fall in falls)
    slack = 1 + TOLERANCE + falls[-1].rounding / billed
    least, most = min(match.factor for match in likely) / slack, max(match.factor for match in likely) * slack
    for factor in (1.0, known.factor):
        if least <= factor <= most:
            return Fit(factor, _nearest(likely, factor).lag)

    found = _nearest([match for match in matches if match.score >= best.score - 1e-6], known.factor)
    fit = _fit_beside_others(spending, falls, found, known) or Fit(found.factor, found.lag)
    is_rise = fit.factor > known.factor
    needed = ROUNDINGS_TO_RAISE * falls[-1].rounding if is_rise else BILLED_TO_LOWER
    is_enough = billed >= needed or fit.factor == 1
    is_believed = is_enough and 1 / MAX_FACTOR <= fit.factor <= MAX_FACTOR and not (is_rise and known.is_shared)
    return fit if is_believed else fit._replace(factor=known.factor)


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


def _without_a_foreign_fall(spending: Spending, falls: Sequence[Fall], known: Fit) -> list[Fall] | None:
    """One large foreign fall can mislead the search for the lag. It is left out if all the others then fit."""
    if len(falls) < FALLS_FOR_A_PATTERN:
        return None
    largest = max(falls, key=lambda fall: fall.amount)
    rest = [fall for fall in falls if fall is not largest]
    best = max(_matches(spending, rest, known.lag), key=lambda match: match.score, default=None)
    if best is None or best.score < EXACT_MATCH:
        return None
    # It may also be the late rest of our own bill.
    expected = sum(spending.behind(falls, best.lag)) * known.factor
    return rest if sum(fall.amount for fall in falls) > expected * (1 + TOLERANCE) else None


def _fit_beside_others(spending: Spending, falls: Sequence[Fall], alone: _Match, known: Fit) -> Fit | None:
    """A lower price that explains the falls better once another spender is allowed for, if there is one.

    A higher price raises each fall in proportion to our calls. Another program adds to the falls whatever we spent.
    `alone` is the best match with no other spender.
    """
    overlay = _Overlay(spending.behind(falls, alone.lag), falls)
    to_beat = overlay.misfit(alone.factor)
    if len(falls) < 2 or to_beat <= falls[-1].rounding:
        return None
    for factor in (1.0, known.factor, overlay.usual_factor()):
        if 0 < factor < alone.factor:
            fits_most_falls = overlay.misfit_beside_others(factor) < to_beat / 2 and overlay.unbilled(factor) < 0.05
            if fits_most_falls or (factor in (1.0, known.factor) and overlay.has_floor(factor, below=alone.factor)):
                return Fit(factor, alone.lag, is_shared=True)
    return None


class _Overlay(NamedTuple):
    """The falls, and the cost of the calls behind each at one lag."""

    costs: Sequence[float]
    falls: Sequence[Fall]

    def usual_factor(self) -> float:
        """0 if there are too few falls to tell."""
        ratios = [fall.amount / cost for cost, fall in zip(*self, strict=True) if cost and fall.amount]
        return median_low(ratios) if len(ratios) >= 3 else 0

    def surpluses(self, factor: float) -> list[float]:
        """How much more than our calls each fall is."""
        return [fall.amount - factor * cost for cost, fall in zip(*self, strict=True)]

    def misfit(self, factor: float, others_per_second: float = 0) -> float:
        """How far off the usual fall is. The median passes over a spender that comes only now and then."""
        pairs = zip(self.surpluses(factor), self.falls, strict=True)
        return median_low(abs(surplus - others_per_second * fall.seconds) for surplus, fall in pairs)

    def misfit_beside_others(self, factor: float) -> float:
        """The same, if another program may be spending all the time."""
        if len(self.falls) < FALLS_FOR_A_PATTERN:
            return self.misfit(factor)
        pace = median(surplus / fall.seconds for surplus, fall in zip(self.surpluses(factor), self.falls, strict=True))
        return min(self.misfit(factor), self.misfit(factor, max(0, pace)))

    def unbilled(self, factor: float) -> float:
        """The share of our spend that the falls are too small for. Another spender cannot explain that."""
        missing = sum(max(0, -surplus - self.falls[-1].rounding) for surplus in self.surpluses(factor))
        return missing / (factor * sum(self.costs))

    def has_floor(self, factor: float, below: float) -> bool:
        """Whether every fall covers our calls at this price, but not at one that is a little higher."""
        higher = min(factor * 1.25, below)
        return len(self.falls) >= FALLS_FOR_A_PATTERN and self.unbilled(factor) < 0.005 < self.unbilled(higher) / 2
