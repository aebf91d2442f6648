"""The public price table: the part of models.dev that we need, as built in or as last fetched."""

import re
from contextlib import suppress
from datetime import date
from functools import cached_property
from pathlib import Path
from typing import Annotated, NamedTuple

import msgspec
from msgspec import Meta, Struct

from ..base.errors import GaugeError
from ..base.files import read_text
from ..base.home import ASSETS

SOURCE = "models.dev"
SOURCE_URL = "https://models.dev/api.json"
# The table's name for each provider of ours that has prices of its own.
SECTIONS = {
    "deepseek": "deepseek",
    "moonshot": "moonshotai",
    "minimax-api": "minimax",
    "stepfun": "stepfun-ai",
    "openrouter": "openrouter",
    "vercel": "vercel",
}
# Where a model's list price is looked for, in order. The gateways come last, for the models of all other makers.
MAKERS = (
    *("deepseek", "anthropic", "openai", "google", "xai", "moonshotai", "minimax", "stepfun-ai", "stepfun", "zai"),
    *("xiaomi", "mistral", "alibaba", "openrouter", "vercel"),
)

Rate = Annotated[float, Meta(ge=0, le=100_000)]
# USD per million tokens: a cache hit, a miss, and output.
Rates = tuple[Rate, Rate, Rate]


class Section(Struct, frozen=True):
    dated: date
    models: dict[str, Rates]


class PublicPrice(NamedTuple):
    rates: Rates
    source: str
    dated: date


class _Cost(Struct):
    input: Rate
    output: Rate
    cache_read: Rate | None = None
    cache_write: Rate | None = None


class _SourceModel(Struct):
    cost: _Cost


class _SourceProvider(Struct):
    models: dict[str, msgspec.Raw]


class PublicPrices:
    """No file is read before the first question."""

    def __init__(self, fetched: Path | None) -> None:
        self._fetched = fetched

    @cached_property
    def sections(self) -> dict[str, Section]:
        """Of each section, the newer copy. A fetched file that is damaged is passed over."""
        sections = read_table(ASSETS / "public_prices.json")
        with suppress(GaugeError):
            for name, section in (read_table(self._fetched) if self._fetched else {}).items():
                if name not in sections or section.dated >= sections[name].dated:
                    sections[name] = section
        return sections

    def at_provider(self, provider: str, model: str) -> PublicPrice | None:
        return self._price(SECTIONS[provider], model) if provider in SECTIONS else None

    def at_maker(self, model: str) -> PublicPrice | None:
        """The list price, also for a name with a prefix or a date that the maker does not use."""
        name = _loose_name(model)
        found = self._by_loose_name.get(name) or self._by_loose_name.get(re.sub(r"-(\d{4}|\d{8}|latest)$", "", name))
        return found and self._price(*found)

    @cached_property
    def _by_loose_name(self) -> dict[str, tuple[str, str]]:
        found: dict[str, tuple[str, str]] = {}
        for name in MAKERS:
            for model, rates in self.sections[name].models.items() if name in self.sections else ():
                if any(rates):  # What is free in one place is not free at a relay.
                    found.setdefault(_loose_name(model), (name, model))
        return found

    def _price(self, name: str, model: str) -> PublicPrice | None:
        section = self.sections.get(name)
        if section is None or model not in section.models:
            return None
        return PublicPrice(section.models[model], f"{SOURCE}/{name}", section.dated)


def bare_name(model: str) -> str:
    """`DeepSeek/DeepSeek-V4-Pro` is `deepseek-v4-pro`."""
    return model.rpartition("/")[2].lower()


def _loose_name(model: str) -> str:
    """Gateways write `claude-sonnet-4.5` where the maker writes `claude-sonnet-4-5`."""
    return bare_name(model).replace(".", "-")


def read_table(path: Path) -> dict[str, Section]:
    """Empty when there is no such file."""
    try:
        return msgspec.json.decode(read_text(path) or "{}", type=dict[str, Section])
    except msgspec.DecodeError:
        raise GaugeError("prices_damaged", path=path) from None


def table_from_source(body: bytes, today: date) -> dict[str, Section]:
    """What we need of the source's own JSON. A provider or a model that does not fit is left out."""
    providers: dict[str, msgspec.Raw] = {}
    with suppress(msgspec.DecodeError, UnicodeDecodeError, RecursionError):
        providers = msgspec.json.decode(body, type=dict[str, msgspec.Raw])
    found = {name: _models_of(providers[name]) for name in MAKERS if name in providers}
    return {name: Section(today, models) for name, models in found.items() if models}


def _models_of(provider: msgspec.Raw) -> dict[str, Rates]:
    models: dict[str, Rates] = {}
    with suppress(msgspec.DecodeError, UnicodeDecodeError):
        for name, model in sorted(msgspec.json.decode(provider, type=_SourceProvider).models.items()):
            with suppress(msgspec.DecodeError):
                cost = msgspec.json.decode(model, type=_SourceModel).cost
                # An agent's new input is written to the cache, for which some providers charge more.
                miss = max(cost.input, cost.cache_write or 0)
                models[name] = (cost.input if cost.cache_read is None else cost.cache_read, miss, cost.output)
    return models


def encode_table(table: dict[str, Section]) -> bytes:
    """JSON with one model on each line, so that two copies can be compared."""
    return msgspec.json.encode(table).replace(b'],"', b'],\n"').replace(b'"models":{', b'"models":{\n') + b"\n"
