"""Levels over time, polling and metering."""

from datetime import UTC, datetime
from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dsh_gauge.core.accounts.account import Account, AccountRecord
from dsh_gauge.core.accounts.meter import Meter
from dsh_gauge.core.accounts.polling import Activity, poll_gap
from dsh_gauge.core.accounts.prices import Price, Prices, Usage
from dsh_gauge.core.base.errors import GaugeError, Problem
from dsh_gauge.core.settings import BalanceSettings
from tests.bench.simulation import World, measure
from tests.support.facts import T0, at, cny

DEFAULTS = BalanceSettings()
A_FEN_A_TOKEN = Price(Decimal(0), Decimal(0), Decimal(10_000))


def account(total):
    made = Account(AccountRecord("a", "deepseek", ""))
    made.take(cny(total), T0)
    return made


def test_with_no_reading_the_level_is_unknown():
    assert Account(AccountRecord("a", "deepseek", "")).level(DEFAULTS, T0) == "unknown"


def test_a_poll_that_beats_the_network_after_a_wake_keeps_the_last_value_for_ten_minutes_and_retries_soon():
    woken = account("42")
    woken.fail(Problem("network"), at(30_000))
    assert (woken.level(DEFAULTS, at(30_599)), woken.level(DEFAULTS, at(30_600))) == ("ok", "unknown")
    assert woken.record.reading == cny("42")
    assert [poll_gap(Activity(), failures, T0).seconds for failures in (1, 2, 3, 6, 99)] == [10, 20, 40, 300, 300]


@pytest.mark.parametrize(
    ("activity", "seconds"),
    [
        (Activity(), 300),
        (Activity(steps_run=True), 10),
        (Activity(False, at(-899), True), 10),
        (Activity(False, at(-901), True), 30),
        (Activity(wanted=True), 1),
    ],
)
def test_polling_follows_what_is_going_on(activity, seconds):
    assert poll_gap(activity, 0, T0).seconds == seconds


@pytest.mark.parametrize(
    ("when", "miss"),
    [
        ("2027-01-04T01:00Z", 2),
        ("2027-01-04T04:00Z", 1),
        ("2027-01-04T09:59Z", 2),
        ("2027-01-02T02:00Z", 1),
        ("2027-10-01T02:00Z", 1),
    ],
)
def test_peak_hours_are_working_hours_in_beijing(when, miss):
    assert Prices().of("deepseek", "deepseek-v4-flash-0731", "CNY", datetime.fromisoformat(when)).miss == miss


def test_the_users_prices_come_first_and_a_missing_currency_is_converted(tmp_path):
    path = tmp_path / "prices.toml"
    path.write_text('[deepseek.models."deepseek-flash"]\nUSD = {hit = 0, miss = 1, output = 2}\n')
    prices, peak = Prices(path), datetime(2027, 1, 4, 2, tzinfo=UTC)
    assert prices.of("deepseek", "deepseek-flash", "CNY", peak).miss == Decimal("14.4")
    assert prices.of("deepseek", "deepseek-v4-pro", "USD", T0).miss == Decimal("0.66")
    assert prices.of("openrouter", "deepseek-flash", "USD", T0) is None
    path.write_text("[deepseek.models.x]\nUSD = {hit = -1, miss = 1, output = 2}\n")
    with pytest.raises(GaugeError, match="file_value"):
        Prices(path)


def test_spend_counts_against_the_level_until_the_reading_shows_it():
    wallet = account("2.00")
    wallet.meter.reply("s", "s", Usage(output=60), A_FEN_A_TOKEN, T0)
    wallet.meter.finish("s")
    assert wallet.level(DEFAULTS, T0) == "low"
    wallet.take(cny("1.75"), at(10))
    assert wallet.meter.unseen == Decimal("0.35")
    wallet.take(cny("1.75"), at(200))
    assert (wallet.meter.unseen, wallet.level(DEFAULTS, at(200))) == (0, "ok")


def test_an_early_stop_holds_once_its_sessions_have_stopped_and_ends_with_a_top_up():
    wallet = account("1.40")
    wallet.meter.reply("s", "s", Usage(hit=300_000), Prices().of("deepseek", "deepseek-v4-pro", "CNY", T0), T0)
    assert wallet.level_for_step(DEFAULTS, T0) == "critical" and wallet.is_early(DEFAULTS)
    wallet.meter.finish("s")
    wallet.take(cny("1.30"), at(300))
    assert wallet.level(DEFAULTS, at(300)) == "critical"
    wallet.take(cny("11.30"), at(310))
    assert wallet.level(DEFAULTS, at(310)) == "ok"


def test_an_early_stop_on_an_estimate_that_proves_too_high_does_not_hold_above_low():
    wallet = account("3.00")
    wallet.meter.reply("s", "s", Usage(output=290), A_FEN_A_TOKEN, T0)
    assert wallet.level_for_step(DEFAULTS, T0) == "critical"
    wallet.take(cny("2.00"), at(200))
    assert wallet.level(DEFAULTS, at(200)) == "ok"


def test_one_failed_poll_at_login_does_not_release_tasks_onto_a_wallet_that_was_critical():
    stored = Account(AccountRecord("a", "deepseek", "", reading=cny("0.20"), read_at=at(-3600)))
    stored.fail(Problem("network"), T0)
    assert [stored.is_checking(DEFAULTS, at(second)) for second in (0, 599, 600)] == [True, True, False]


def test_a_model_with_no_price_is_charged_the_drop_in_readings():
    wallet = account("10")
    wallet.meter.reply("a", "a", Usage(miss=300), None, at(1))
    wallet.meter.reply("child", "b", Usage(miss=100), None, at(11))
    assert [(c.session, c.amount) for c in wallet.take(cny("9"), at(11))] == [
        ("a", Decimal("0.75")),
        ("b", Decimal("0.25")),
    ]
    assert (wallet.meter.per_step, wallet.meter.per_hour(at(11))) == (Decimal("0.5"), 180)


@given(st.lists(st.tuples(st.booleans(), st.integers(0, 500), st.integers(0, 100)), max_size=40))
def test_unseen_spend_is_never_negative_nor_more_than_was_spent(moves):
    meter, spent, second = Meter(), Decimal(0), 0
    for is_reply, fen, pause in moves:
        second += pause
        if is_reply:
            spent += meter.reply("s", "s", Usage(output=fen), A_FEN_A_TOKEN, at(second)).amount
        else:
            meter.settle(Decimal(fen - 100) / 100, at(second))
        meter.expire(at(second))
        assert 0 <= meter.unseen <= spent and meter.reserve() >= 0
    meter.settle(Decimal(0), at(second + 151))
    assert meter.unseen == 0


def test_the_early_stop_has_at_most_a_fifth_of_the_fixed_thresholds_failures():
    ours, fixed = (1 - measure(rule, World(), runs=150, seed=2)[0] for rule in ("dsh-gauge", "fixed"))
    assert ours <= fixed / 5
