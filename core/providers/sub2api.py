"""A Sub2API relay. A key there draws on a wallet or on a subscription, or has limits of its own."""

from collections.abc import Iterator
from datetime import datetime
from decimal import Decimal

from msgspec import Struct, field

from ..base.money import CURRENCIES, ZERO
from .provider import DAY, HOUR, MONTH, WEEK, Provider
from .readings import Reading, Unreadable, Window, plan, wallet
from .reply import Reply, moment, reported

USAGE_PATH = "/v1/usage"
_WINDOW_MINUTES = {"5h": 5 * HOUR, "1d": DAY, "7d": WEEK}
_NO_LIMIT = -1


class _Quota(Struct):
    limit: Decimal
    remaining: Decimal
    unit: str = "USD"


class _RateLimit(Struct):
    window: str
    limit: float
    used: float = 0
    reset_at: datetime | None = None


class _Subscription(Struct):
    daily_usage_usd: float = 0
    daily_limit_usd: float | None = None
    weekly_usage_usd: float = 0
    weekly_limit_usd: float | None = None
    monthly_usage_usd: float = 0
    monthly_limit_usd: float | None = None


class _Usage(Struct):
    """Older releases give no `mode`, and only `remaining`."""

    mode: str | None = None
    is_valid: bool | None = field(name="isValid", default=None)
    status: str = ""
    unit: str = "USD"
    balance: Decimal | None = None
    remaining: Decimal | None = None
    quota: _Quota | None = None
    rate_limits: list[_RateLimit] | None = None
    subscription: _Subscription | None = None


def _is_refused_for_money(reply: Reply) -> bool:
    """Older releases refuse an empty wallet here, as they do for a model call."""
    return reply.status == 403 and reply.mentions('"INSUFFICIENT_BALANCE"')


def check_usage(reply: Reply) -> None:
    """Raises `Unreadable` unless this is a Sub2API relay's answer."""
    if not _is_refused_for_money(reply):
        usage = reply.decode(_Usage)
        if usage.mode not in ("unrestricted", "quota_limited") and None in (usage.is_valid, usage.remaining):
            raise Unreadable("malformed")


def _windows(usage: _Usage) -> Iterator[Window]:
    spans = [(_WINDOW_MINUTES.get(row.window), row.used, row.limit, row.reset_at) for row in usage.rate_limits or ()]
    if paid := usage.subscription:
        spans += [
            (minutes, used, limit or 0, None)
            for minutes, used, limit in (
                (DAY, paid.daily_usage_usd, paid.daily_limit_usd),
                (WEEK, paid.weekly_usage_usd, paid.weekly_limit_usd),
                (MONTH, paid.monthly_usage_usd, paid.monthly_limit_usd),
            )
        ]
    for minutes, used, limit, reset_at in spans:
        if limit > 0:
            yield Window(minutes, 100 - 100 * used / limit, moment(reset_at))


def _parse(reply: Reply) -> Reading:
    if _is_refused_for_money(reply):
        return wallet("USD", ZERO)
    if reply.status == 403 and reply.mentions('"SUBSCRIPTION_'):
        raise Unreadable("no_plan")
    usage = reply.decode(_Usage)
    if usage.is_valid is False:
        raise reported(usage.status or "isValid: false")
    windows = list(_windows(usage))
    if (quota := usage.quota) and quota.limit > 0:
        if not windows and quota.unit.upper() in CURRENCIES:
            return wallet(quota.unit, quota.remaining, is_key_limit=True)
        windows.append(Window(None, float(100 * quota.remaining / quota.limit), None))
    if windows:
        return plan(windows)
    if usage.subscription or (usage.balance is None and usage.remaining == _NO_LIMIT):
        raise Unreadable("unlimited")
    left = usage.remaining if usage.balance is None and usage.mode is None else usage.balance
    if left is None:
        raise Unreadable("no_windows" if usage.mode else "malformed")
    return wallet(usage.unit, left)


PROVIDER = Provider(id="sub2api", name="Sub2API", paths=(USAGE_PATH,), parse=_parse)
