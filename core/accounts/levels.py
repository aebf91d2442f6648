"""The rules that turn what is left into a level."""

from decimal import ROUND_UP, Decimal
from typing import Literal, NamedTuple

from ..base.money import Currency, tidy
from ..providers.readings import Funds, Plan
from ..settings import BalanceSettings

Level = Literal["ok", "low", "critical", "unknown"]
SEVERITY: dict[Level, int] = {"ok": 0, "unknown": 1, "low": 2, "critical": 3}


class Lines(NamedTuple):
    """The amounts at or below which a wallet is `critical` and `low`. A line at 0 is off."""

    stop_at: Decimal
    low_at: Decimal
    is_raised: bool = False


def lines_for(currency: Currency, reserve: Decimal, settings: BalanceSettings) -> Lines:
    """The user's thresholds are floors. The stop line rises to `reserve`, which is the cost of stopping well."""
    critical, low = settings.critical[currency], settings.low[currency]
    if not critical or reserve <= critical:
        return Lines(critical, low)
    # With two digits, the line does not change with every step.
    stop_at = tidy(reserve.quantize(Decimal(1).scaleb(reserve.adjusted() - 1), ROUND_UP))
    # The reserve holds the dearest step that we expect, so no such step can jump over a band that is as wide.
    return Lines(stop_at, low and max(low, 2 * stop_at), is_raised=True)


def funds_level(funds: Funds, unseen: Decimal, lines: Lines) -> Level:
    """`unseen` is spend that the reading does not show yet."""
    left = funds.total - unseen
    if not funds.can_pay or (lines.stop_at and left <= lines.stop_at):
        return "critical"
    return "low" if lines.low_at and left <= lines.low_at else "ok"


def plan_level(plan: Plan, settings: BalanceSettings) -> Level:
    if plan.still_serves:
        return "ok"
    left = plan.tightest.percent_left
    if left <= 0:
        return "critical"
    return "low" if left <= settings.plan_low_percent else "ok"
