import json
from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dsh_gauge.core.accounts.levels import SEVERITY, funds_level, lines_for
from dsh_gauge.core.base.money import CURRENCIES, ZERO, convert, linked, show, tidy
from dsh_gauge.core.providers import PROVIDERS
from dsh_gauge.core.providers.readings import funds
from dsh_gauge.core.settings import BalanceSettings
from tests.support.facts import cny

amounts = st.decimals(-1000, 100_000, places=4)
positive = st.decimals(0, 100, places=3)
currencies = st.sampled_from(CURRENCIES)
DEFAULTS = BalanceSettings()


@given(st.lists(st.tuples(currencies, amounts, amounts, amounts), min_size=1, max_size=4), st.randoms())
def test_the_order_of_currency_rows_never_matters(rows, chance):
    def read(rows):
        keys = ("currency", "topped_up_balance", "granted_balance", "total_balance")
        body = {"is_available": True, "balance_infos": [dict(zip(keys, map(str, row), strict=True)) for row in rows]}
        return PROVIDERS["deepseek"].read(200, json.dumps(body).encode(), "https://api.deepseek.com")

    reading = read(rows)
    assert reading == read(chance.sample(rows, len(rows)))
    exact = sum(convert(total, code, reading.currency) for code, _, _, total in rows)
    assert abs(reading.total - exact) <= Decimal("0.0051")


def test_the_primary_currency_is_the_one_worth_most_and_all_wallets_count():
    reading = funds([("CNY", ZERO, ZERO, Decimal("7.2")), ("USD", ZERO, ZERO, Decimal(2))])
    assert (reading.currency, str(reading.total)) == ("USD", "3.00")


@pytest.mark.parametrize(
    ("amount", "shown"),
    [
        ("0E-16", "¥0.00"),
        ("-0.00", "¥0.00"),
        ("42.5000000", "¥42.50"),
        ("1.999", "¥1.99"),
        ("0.045", "¥0.045"),
        ("-3.2", "-¥3.20"),
        ("1E+3", "¥1000.00"),
    ],
)
def test_amounts_are_shown_plainly(amount, shown):
    assert show(Decimal(amount), "CNY") == shown


@given(amounts)
def test_what_is_shown_is_never_more_than_what_is_there(amount):
    assert abs(Decimal(show(amount, "USD").replace("$", ""))) <= abs(amount)
    assert tidy(amount) == amount


@given(positive, currencies)
def test_a_linked_threshold_is_off_everywhere_or_nowhere(amount, code):
    table = linked(amount, code)
    assert table[code] == amount and {bool(value) for value in table.values()} == {bool(amount)}
    assert all(abs(value - convert(amount, code, other)) <= Decimal("0.001") for other, value in table.items())


@pytest.mark.parametrize(
    ("total", "level"), [("1.51", "ok"), ("1.50", "low"), ("0.26", "low"), ("0.25", "critical"), ("-1", "critical")]
)
def test_a_threshold_counts_at_or_below(total, level):
    assert funds_level(cny(total), ZERO, lines_for("CNY", ZERO, DEFAULTS)) == level


def test_zero_turns_a_level_off_but_a_provider_that_cannot_pay_is_critical():
    off = BalanceSettings(low=linked(ZERO, "CNY"), critical=linked(ZERO, "CNY"))
    assert funds_level(cny("0.01"), Decimal(5), lines_for("CNY", Decimal(5), off)) == "ok"
    assert funds_level(cny("50", can_pay=False), ZERO, lines_for("CNY", ZERO, off)) == "critical"


@given(positive, positive, positive, positive)
def test_less_money_is_never_better(total, less, unseen, reserve):
    lines = lines_for("CNY", reserve, DEFAULTS)
    better, worse = (funds_level(cny(amount), unseen, lines) for amount in (total + less, total))
    assert SEVERITY[better] <= SEVERITY[worse]


@given(positive, currencies)
def test_the_thresholds_are_floors_and_low_always_comes_before_critical(reserve, code):
    lines, critical = lines_for(code, reserve, DEFAULTS), DEFAULTS.critical[code]
    assert max(critical, reserve) <= lines.stop_at <= max(critical, reserve * Decimal("1.1"))
    assert lines.low_at >= max(DEFAULTS.low[code], lines.stop_at + reserve)
    assert lines.is_raised == (lines.stop_at > critical)
