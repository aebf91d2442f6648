"""What tokens cost, from the dated table in `assets/` and the user's own `prices.toml`."""

from datetime import date, datetime, timedelta, timezone
from decimal import Decimal
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Annotated, Any

import msgspec
from msgspec import Meta, Struct

from ..base.errors import GaugeError
from ..base.files import read_text
from ..base.home import ASSETS
from ..base.money import MAX_AMOUNT, Currency, convert
from ..settings.file import parse_toml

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
    peak: _Peak = _Peak()
    models: dict[str, Annotated[dict[Currency, Price], Meta(min_length=1)]] = {}


class Prices:
    def __init__(self, override: Path | None = None) -> None:
        """The user's models come before the built-in ones, and their peak keys replace the built-in ones."""
        self._tables = _load(ASSETS / "prices.toml", {})
        if override:
            self._tables |= _load(override, self._tables)

    def of(self, provider: str, model: str, currency: Currency, now: datetime) -> Price | None:
        table = self._tables.get(provider, _Table())
        rates = next((rates for name, rates in table.models.items() if fnmatchcase(model, name)), None)
        if rates is None:
            return None
        source = currency if currency in rates else next(iter(rates))
        scale = convert(Decimal(str(table.peak.factor)) if table.peak.covers(now) else Decimal(1), source, currency)
        price = rates[source]
        return Price(price.hit * scale, price.miss * scale, price.output * scale)


def _load(path: Path, base: dict[str, _Table]) -> dict[str, _Table]:
    document: dict[str, Any] = parse_toml(read_text(path), path)
    try:
        tables = msgspec.convert(document, dict[str, _Table])
    except msgspec.ValidationError as error:
        raise GaugeError("file_value", path=path, cause=error) from None
    for name in tables.keys() & base.keys():
        own, known = tables[name], base[name]
        peak = {key: getattr(own.peak, key) for key in document[name].get("peak", {})}
        models = own.models | {model: rates for model, rates in known.models.items() if model not in own.models}
        tables[name] = _Table(own.dated or known.dated, msgspec.structs.replace(known.peak, **peak), models)
    return tables
