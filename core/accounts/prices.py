"""What tokens cost, from the user's own `prices.toml`, the dated table in `assets/`, and the public table."""

from datetime import UTC, date, datetime, timedelta, timezone
from decimal import Decimal
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Annotated, Any, NamedTuple

import msgspec
from msgspec import Meta, Struct

from ..base.errors import GaugeError
from ..base.files import read_text
from ..base.home import ASSETS
from ..base.money import MAX_AMOUNT, ZERO, Currency, convert
from ..base.text import one_line
from ..settings.file import parse_toml
from .public_prices import SECTIONS, PublicPrice, PublicPrices, bare_name

Tokens = Annotated[int, Meta(ge=0, le=10**10)]
MILLION = 1_000_000


class Usage(Struct, frozen=True):
    """The tokens of one reply: input read from the provider's cache, other input, and output."""

    hit: Tokens = 0
    miss: Tokens = 0
    output: Tokens = 0

    @property
    def total(self) -> int:
        return self.hit + self.miss + self.output


class Price(Struct, frozen=True, forbid_unknown_fields=True):
    """Per million tokens."""

    hit: Decimal
    miss: Decimal
    output: Decimal

    def __post_init__(self) -> None:
        if not all(rate.is_finite() and 0 <= rate < MAX_AMOUNT for rate in (self.hit, self.miss, self.output)):
            raise ValueError("a price must be 0 or more")

    def of(self, usage: Usage) -> Decimal:
        return (self.hit * usage.hit + self.miss * usage.miss + self.output * usage.output) / MILLION

    def times(self, factor: Decimal) -> "Price":
        return Price(*(min(rate * factor, MAX_AMOUNT - 1) for rate in (self.hit, self.miss, self.output)))


class Listing(NamedTuple):
    """A model's price outside the peak, and where it comes from."""

    rates: dict[Currency, Price]
    source: str
    dated: date | None

    def price_in(self, currency: Currency) -> Price:
        given = currency if currency in self.rates else next(iter(self.rates))
        return self.rates[given].times(convert(Decimal(1), given, currency))


class _Peak(Struct, frozen=True, forbid_unknown_fields=True):
    factor: Annotated[float, Meta(gt=0, le=100)] = 1
    utc_offset: Annotated[int, Meta(ge=-12, le=14)] = 8
    hours: tuple[tuple[int, int], ...] = ()
    holidays: frozenset[date] = frozenset()

    def covers(self, now: datetime) -> bool:
        local = now.astimezone(timezone(timedelta(hours=self.utc_offset)))
        is_workday = local.weekday() < 5 and local.date() not in self.holidays
        return is_workday and any(start <= local.hour < end for start, end in self.hours)


class _Table(Struct, frozen=True, forbid_unknown_fields=True):
    dated: date | None = None
    source: str = ""
    peak: _Peak = _Peak()
    models: dict[str, Annotated[dict[Currency, Price], Meta(min_length=1)]] = {}


class Prices:
    def __init__(self, override: Path | None = None, fetched: Path | None = None) -> None:
        """The user's models come before the built-in ones, and their peak keys replace the built-in ones.

        `fetched` is where `prices refresh` puts the public table. That table is read only once a model needs it.
        """
        self.public = PublicPrices(fetched)
        self._peaks: dict[str, _Peak] = {}
        self._own: dict[str, dict[str, Listing]] = {}
        for path in filter(None, (ASSETS / "prices.toml", override)):
            self._load(path)

    def of(self, provider: str, model: str, currency: Currency, now: datetime) -> Price | None:
        listing, peak = self.listing(provider, model), self._peaks.get(provider)
        if listing is None:
            return None
        is_peak = peak and peak.covers(now) and self.provider_listing(provider, model)
        return listing.price_in(currency).times(Decimal(str(peak.factor)) if peak and is_peak else Decimal(1))

    def listing(self, provider: str, model: str) -> Listing | None:
        """The provider's own price of a model. Where it has none, as with relays, the price at the model's maker."""
        return self.provider_listing(provider, model) or self.list_price(model)

    def provider_listing(self, provider: str, model: str) -> Listing | None:
        return self._own_listing(provider, model) or _from_public(self.public.at_provider(provider, model))

    def list_price(self, model: str) -> Listing | None:
        if model.endswith(":free"):
            return Listing({"USD": Price(ZERO, ZERO, ZERO)}, ":free", None)
        return self._own_listing("deepseek", bare_name(model)) or _from_public(self.public.at_maker(model))

    def sells_tokens(self, provider: str) -> bool:
        """Whether the provider is known to charge a wallet by the token, even before its account has been read."""
        return provider in SECTIONS or bool(self._own.get(provider))

    def own_listings(self) -> dict[str, dict[str, Listing]]:
        """The user's prices and the built-in ones, by provider and model."""
        return self._own

    def peak_ends(self, provider: str, now: datetime) -> datetime | None:
        """When the provider's peak prices end, or None if they are not in force."""
        peak = self._peaks.get(provider)
        if not (peak and peak.factor > 1 and peak.covers(now)):
            return None
        # Peaks are whole hours, and none is in force at the weekend.
        end = now.astimezone(UTC).replace(minute=0, second=0, microsecond=0)
        while peak.covers(end):
            end += timedelta(hours=1)
        return end

    def _own_listing(self, provider: str, model: str) -> Listing | None:
        return next((found for name, found in self._own.get(provider, {}).items() if fnmatchcase(model, name)), None)

    def _load(self, path: Path) -> None:
        document: dict[str, Any] = parse_toml(read_text(path), path)
        for name, written in document.items():
            table = _read_table(path, name, written)
            peak = {key: getattr(table.peak, key) for key in written.get("peak", {})}
            self._peaks[name] = msgspec.structs.replace(self._peaks.get(name, _Peak()), **peak)
            source = table.source or str(path)
            own = {model: Listing(rates, source, table.dated) for model, rates in table.models.items()}
            self._own[name] = own | {model: old for model, old in self._own.get(name, {}).items() if model not in own}


def _from_public(found: PublicPrice | None) -> Listing | None:
    if found is None:
        return None
    return Listing({"USD": Price(*(Decimal(str(rate)) for rate in found.rates))}, found.source, found.dated)


def _read_table(path: Path, name: str, written: object) -> _Table:
    """Each model is also read alone, so that an error names it."""
    models = written.get("models") if isinstance(written, dict) else None
    each = models.items() if isinstance(models, dict) else ()
    place = name
    try:
        for model, rates in each:
            place = f"{name}.models.{model}"
            msgspec.convert({"models": {model: rates}}, _Table)
        place = name
        return msgspec.convert(written, _Table)
    except msgspec.ValidationError as error:
        raise GaugeError("file_value", path=path, cause=f"[{one_line(place, 80)}] {error}") from None
