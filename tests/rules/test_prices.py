"""The price tables."""

import json
from datetime import UTC, date, datetime
from decimal import Decimal

import pytest

from dsh_gauge.core.accounts.prices import Price, Prices, Usage
from dsh_gauge.core.accounts.public_prices import SECTIONS, Section, encode_table, table_from_source
from dsh_gauge.core.base.errors import GaugeError
from tests.support.facts import T0

PEAK = datetime(2027, 1, 4, 2, tzinfo=UTC)


@pytest.mark.parametrize(
    ("when", "miss", "peak_ends"),
    [
        ("2027-01-04T01:00Z", 2, "2027-01-04T04:00Z"),
        ("2027-01-04T04:00Z", 1, None),
        ("2027-01-04T15:29+05:30", 2, "2027-01-04T10:00Z"),
        ("2027-01-02T02:00Z", 1, None),
        ("2027-10-01T02:00Z", 1, None),
    ],
)
def test_peak_hours_are_working_hours_in_beijing(when, miss, peak_ends):
    prices, now = Prices(), datetime.fromisoformat(when)
    assert prices.of("deepseek", "deepseek-v4-flash-0731", "CNY", now).miss == miss
    assert prices.peak_ends("deepseek", now) == (peak_ends and datetime.fromisoformat(peak_ends))
    assert prices.peak_ends("moonshot", now) is None


def test_the_users_prices_come_first_and_a_missing_currency_is_converted(tmp_path):
    path = tmp_path / "prices.toml"
    path.write_text('[deepseek.models."deepseek-flash"]\nUSD = {hit = 0, miss = 1, output = 2}\n')
    prices = Prices(path)
    assert prices.of("deepseek", "deepseek-flash", "CNY", PEAK).miss == Decimal("14.4")
    assert prices.of("deepseek", "deepseek-v4-pro", "USD", T0).miss == Decimal("0.66")
    path.write_text("[deepseek.models.x]\nUSD = {hit = -1, miss = 1, output = 2}\n")
    with pytest.raises(GaugeError, match="file_value"):
        Prices(path)


@pytest.mark.parametrize("provider", SECTIONS)
def test_every_wallet_has_dated_prices_of_its_own(provider):
    prices = Prices()
    section = prices.public.sections[SECTIONS[provider]]
    assert section.models and all(prices.provider_listing(provider, model).dated for model in section.models)


def test_a_relay_starts_from_the_makers_price_with_no_peak():
    prices = Prices()
    assert prices.of("new-api", "DeepSeek/DeepSeek-V4-Pro", "CNY", PEAK).miss == Decimal("4.5")
    assert prices.listing("sub2api", "kimi-k3-20260801") == prices.listing("moonshot", "kimi-k3")
    assert prices.of("openrouter", "deepseek/deepseek-v4-pro:free", "USD", T0).of(Usage(9, 9, 9)) == 0
    assert prices.of("new-api", "my-own-model", "USD", T0) is None


def test_the_newer_copy_of_the_public_table_counts_and_is_read_only_when_needed(tmp_path):
    path = tmp_path / "public_prices.json"
    prices, built_in = Prices(fetched=path), Prices().of("moonshot", "kimi-k3", "USD", T0)
    assert prices.of("deepseek", "deepseek-flash", "CNY", T0)
    path.write_bytes(encode_table({"moonshotai": Section(date(2099, 1, 1), {"kimi-k3": (1, 2, 3)})}))
    assert prices.of("moonshot", "kimi-k3", "USD", T0) == Price(Decimal(1), Decimal(2), Decimal(3))
    for passed_over in (path.read_bytes().replace(b"2099", b"2020"), b"{damaged"):
        path.write_bytes(passed_over)
        assert Prices(fetched=path).of("moonshot", "kimi-k3", "USD", T0) == built_in


def test_rows_of_the_source_that_do_not_fit_are_left_out():
    models = {
        "plain": {"cost": {"input": 1, "output": 2}},
        "cached": {"cost": {"input": 1, "output": 2, "cache_read": 0.1, "cache_write": 1.25}},
        "negative": {"cost": {"input": -1, "output": 2}},
        "no cost": {},
    }
    body = json.dumps({"vercel": {"models": models}, "openai": [], "unused": {"models": models}}).encode()
    assert table_from_source(body, T0.date()) == {
        "vercel": Section(T0.date(), {"plain": (1, 1, 2), "cached": (0.1, 1.25, 2)})
    }
