"""The settings in `config.toml`: their shape and defaults."""

from decimal import Decimal
from typing import Literal

from msgspec import Struct, field

from ..base.money import CURRENCIES, ZERO, Currency

Thresholds = dict[Currency, Decimal]
# The values of a route's `provider` for a balance that the user describes, and for a route that is not to be read.
CUSTOM_PROVIDER, NO_PROVIDER = "custom", "none"


def _low() -> Thresholds:
    return {"CNY": Decimal("1.5"), "USD": Decimal("0.25"), "EUR": Decimal("0.2")}


def _critical() -> Thresholds:
    return {"CNY": Decimal("0.25"), "USD": Decimal("0.05"), "EUR": Decimal("0.045")}


def _off() -> Thresholds:
    return dict.fromkeys(CURRENCIES, ZERO)


def _alarm() -> Thresholds:
    return {"CNY": Decimal(20), "USD": Decimal(3), "EUR": Decimal("2.5")}


class BalanceSettings(Struct, frozen=True):
    snapshots: Literal["every-step", "on-change", "off"] = "every-step"
    guard: bool = True
    link_currencies: bool = True
    low: Thresholds = field(default_factory=_low)
    critical: Thresholds = field(default_factory=_critical)
    plan_low_percent: int = 10


class ResumeSettings(Struct, frozen=True):
    enabled: bool = True
    reset_hours: tuple[int, ...] = (5, 10, 15, 20, 24)
    message: str = ""
    all_errors: bool = False
    max_attempts: int = 0
    patterns: tuple[str, ...] = ()
    scripts: Literal["brief", "wait", "fail"] = "brief"
    interrupted: Literal["ask", "auto"] = "ask"
    fallback: tuple[str, ...] = ()


class LimitSettings(Struct, frozen=True):
    """An amount of 0 is off."""

    task: Thresholds = field(default_factory=_off)
    day: Thresholds = field(default_factory=_off)
    alarm: Thresholds = field(default_factory=_alarm)
    off_peak_only: bool = False


class RouteSettings(Struct, frozen=True, omit_defaults=True):
    """With the provider `custom`, the rest describes the balance: the number at `field`, times `scale`."""

    provider: str
    path: str = ""
    field: str = ""
    currency: Currency | None = None
    scale: Decimal = Decimal(1)

    @property
    def lacking(self) -> tuple[str, ...]:
        """The keys that a description still needs."""
        needed = ("path", "field", "currency") if self.provider == CUSTOM_PROVIDER else ()
        return tuple(name for name in needed if not getattr(self, name))


class Settings(Struct, frozen=True):
    language: Literal["auto", "en", "zh"] = "auto"
    notifications: bool = True
    start_with_harness: bool = True
    keep_awake: bool = True
    proxy: str = "system"
    balance: BalanceSettings = field(default_factory=BalanceSettings)
    resume: ResumeSettings = field(default_factory=ResumeSettings)
    limits: LimitSettings = field(default_factory=LimitSettings)
    routes: dict[str, RouteSettings] = {}
