"""The rules that turn what is left into a level."""

from decimal import Decimal
from typing import Literal

from ..base.money import Currency
from ..providers.readings import Funds, Plan
from ..settings import BalanceSettings

Level = Literal["ok", "low", "critical", "unknown"]
SEVERITY: dict[Level, int] = {"ok": 0, "unknown": 1, "low": 2, "critical": 3}


def stop_line(currency: Currency, reserve: Decimal, settings: BalanceSettings) -> Decimal:
    """The amount at which work stops: enough for the handoffs, but never above the `low` threshold."""
    critical = settings.critical[currency]
    return critical and max(critical, min(reserve, settings.low[currency]))


def funds_level(funds: Funds, unseen: Decimal, reserve: Decimal, settings: BalanceSettings) -> Level:
    """`unseen` is spend that the reading does not show yet. A threshold of 0 turns its level off."""
    left = funds.total - unseen
    line, low = stop_line(funds.currency, reserve, settings), settings.low[funds.currency]
    if not funds.can_pay or (line and left <= line):
        return "critical"
    return "low" if low and left <= low else "ok"


def plan_level(plan: Plan, settings: BalanceSettings) -> Level:
    if plan.still_serves:
        return "ok"
    left = plan.tightest.percent_left
    if left <= 0:
        return "critical"
    return "low" if left <= settings.plan_low_percent else "ok"
