"""The Kimi Code plan. Older plans give counts, newer ones give ratios, and some give both."""

from collections.abc import Iterator
from datetime import datetime

from msgspec import Struct, field

from .provider import DAY, HOUR, MONTH, WEEK, Provider
from .readings import Plan, Window, plan
from .reply import Reply, moment

_UNIT_MINUTES = {"TIME_UNIT_MINUTE": 1, "TIME_UNIT_HOUR": HOUR, "TIME_UNIT_DAY": DAY, "TIME_UNIT_WEEK": WEEK}


class _Count(Struct, rename="camel"):
    limit: float = 0
    used: float | None = None
    remaining: float | None = None
    reset_time: datetime | None = None
    reset_at: datetime | None = None


class _Span(Struct, rename="camel"):
    duration: int = 0
    time_unit: str = ""


class _Limit(Struct):
    window: _Span = field(default_factory=_Span)
    detail: _Count | None = None


class _Ratio(Struct):
    used_ratio: float | None = None
    reset_time: datetime | None = None


class _Ratios(Struct):
    limit_5h: _Ratio | None = None
    limit_7d: _Ratio | None = None
    limit_month_total: _Ratio | None = None
    limit_month_code: _Ratio | None = None


class _BoosterBalance(Struct, rename="camel"):
    amount_left: float = 0


class _Price(Struct, rename="camel"):
    price_in_cents: float = 0


class _Booster(Struct, rename="camel"):
    """Money that pays for calls once the plan is used up."""

    status: str = ""
    balance: _BoosterBalance | None = None
    monthly_charge_limit_enabled: bool = False
    monthly_charge_limit: _Price | None = None
    monthly_used: _Price | None = None

    @property
    def pays(self) -> bool:
        cap, used = (price.price_in_cents if price else 0 for price in (self.monthly_charge_limit, self.monthly_used))
        is_capped = self.monthly_charge_limit_enabled and 0 < cap <= used
        is_funded = self.balance is not None and self.balance.amount_left > 0
        return is_funded and self.status != "STATUS_DISABLED" and not is_capped


class _Usages(Struct):
    usage: _Count | None = None
    limits: list[_Limit] | None = None
    usages: _Ratios | None = None
    booster_wallet: _Booster | None = None
    booster_wallet_in_camel_case: _Booster | None = field(name="boosterWallet", default=None)


def _counted_windows(usages: _Usages) -> Iterator[Window]:
    """A row with no limit, or with neither count, says nothing."""
    rows = [(_UNIT_MINUTES.get(r.window.time_unit, 0) * r.window.duration, r.detail) for r in usages.limits or ()]
    for minutes, count in [(WEEK, usages.usage), *rows]:
        if count and count.limit > 0 and (count.remaining, count.used) != (None, None):
            left = count.limit - (count.used or 0) if count.remaining is None else count.remaining
            yield Window(minutes or None, 100 * left / count.limit, moment(count.reset_time or count.reset_at))


def _ratio_windows(ratios: _Ratios) -> Iterator[Window]:
    for minutes, ratio in (
        (5 * HOUR, ratios.limit_5h),
        (WEEK, ratios.limit_7d),
        (MONTH, ratios.limit_month_total),
        (MONTH, ratios.limit_month_code),
    ):
        if ratio and ratio.used_ratio is not None:
            yield Window(minutes, 100 - 100 * ratio.used_ratio, moment(ratio.reset_time))


def _parse(reply: Reply) -> Plan:
    usages = reply.decode(_Usages)
    # A ratio can stick at 0, so the tighter account of each window is the one to believe.
    tightest: dict[int | None, Window] = {}
    for window in (*_counted_windows(usages), *_ratio_windows(usages.usages or _Ratios())):
        other = tightest.get(window.minutes, window)
        left = min(window.percent_left, other.percent_left)
        tighter, looser = (other, window) if other.percent_left == left else (window, other)
        tightest[window.minutes] = Window(window.minutes, left, tighter.resets_at or looser.resets_at)
    boosters = (usages.booster_wallet, usages.booster_wallet_in_camel_case)
    return plan(tightest.values(), still_serves=any(booster.pays for booster in boosters if booster))


PROVIDER = Provider(
    id="kimi-code",
    name="Kimi Code",
    paths=("/coding/v1/usages",),
    hosts={"api.kimi.com": "https://www.kimi.com/code", "api.kimi.ai": "https://www.kimi.ai/code"},
    parse=_parse,
)
