"""Levels over time, polling, the stop line, restarts after a stop, and readings that are not believed."""

from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dsh_gauge.core.accounts.account import Account, AccountRecord
from dsh_gauge.core.accounts.polling import Activity, poll_gap
from dsh_gauge.core.accounts.prices import Prices, Usage
from dsh_gauge.core.base.errors import Problem
from dsh_gauge.core.providers.readings import Plan, Window
from dsh_gauge.core.settings import BalanceSettings
from tests.rules.wallets import A_FEN_A_TOKEN, account, call
from tests.support.facts import T0, at, cny

DEFAULTS = BalanceSettings()
PRO = Prices().of("deepseek", "deepseek-v4-pro", "CNY", T0)


def step(wallet, usage, price=PRO, second=0, session="s", root=None):
    """One step of a running session. Returns the level that its next step is told."""
    wallet.meter.step(session, at(second))
    wallet.take_call(call(usage, second, session, root), price)
    wallet.watch_time_left(DEFAULTS, at(second))
    return wallet.level_for_step(DEFAULTS, at(second))


def plan(*percents):
    return Plan(tuple(Window(None, percent, None) for percent in percents))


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
        (Activity(False, at(-899), True), 5),
        (Activity(False, at(-901), True), 15),
        (Activity(wanted=True), 1),
    ],
)
def test_polling_follows_what_is_going_on(activity, seconds):
    assert poll_gap(activity, 0, T0).seconds == seconds


def test_one_failed_poll_at_login_does_not_release_tasks_onto_a_wallet_that_was_critical():
    stored = Account(AccountRecord("a", "deepseek", "", reading=cny("0.20"), read_at=at(-3600)))
    stored.fail(Problem("network"), T0)
    assert [stored.is_checking(DEFAULTS, at(second)) for second in (0, 599, 600)] == [True, True, False]


def test_a_large_context_raises_both_lines_so_that_low_still_comes_first():
    wallet = account("6")
    levels = [step(wallet, Usage(250_000, 2000, 800), second=15 * n) for n in range(90)]
    lines = wallet.lines(DEFAULTS)
    assert list(dict.fromkeys(levels)) == ["ok", "low", "critical"] and levels.count("low") > 10
    assert lines.stop_at > PRO.of(Usage(miss=250_000)) and lines.low_at > DEFAULTS.low["CNY"]


def test_a_subagent_needs_no_handoff():
    root, child = account("50"), account("50")
    step(root, Usage(hit=400_000))
    step(child, Usage(hit=400_000), session="child", root="s")
    assert root.meter.reserve() - child.meter.reserve() > PRO.of(Usage(hit=4 * 400_000))


def test_a_run_of_misses_is_expected_to_last_through_the_handoff_but_a_cold_start_is_not_a_run():
    wallet, reserves = account("50"), []
    for usage in (Usage(miss=200_000), Usage(miss=200_000), Usage(miss=200_000), Usage(hit=200_000)):
        step(wallet, usage)
        reserves.append(wallet.meter.reserve())
    assert reserves[0] == reserves[1] == reserves[3] < 5 * PRO.of(Usage(miss=200_000)) < reserves[2]


def test_heavy_spending_makes_room_for_a_run_of_dear_misses_until_it_is_topped_up():
    wallet = account("100")
    step(wallet, Usage(hit=200_000))
    usual = wallet.meter.reserve()
    wallet.take_call(call(Usage(output=6000), 1, is_step=False), A_FEN_A_TOKEN)
    wallet.take(cny("39.97"), at(10))
    assert usual < 2 * PRO.of(Usage(miss=200_000)) and wallet.meter.reserve() > 4 * PRO.of(Usage(miss=200_000))
    wallet.take(cny("100"), at(20))
    assert wallet.meter.reserve() == usual


def test_an_early_stop_keeps_its_line_after_its_sessions_stop_and_ends_with_a_real_top_up():
    wallet = account("2.00")
    assert step(wallet, Usage(hit=450_000)) == "critical" and wallet.is_early(DEFAULTS)
    line = wallet.lines(DEFAULTS)
    wallet.meter.finish("s")
    for second, total in ((300, "1.93"), (310, "1.94")):
        wallet.take(cny(total), at(second))
        assert (wallet.level(DEFAULTS, at(second)), wallet.lines(DEFAULTS)) == ("critical", line)
    wallet.take(cny("11.30"), at(320))
    assert (wallet.level(DEFAULTS, at(320)), wallet.lines(DEFAULTS).stop_at) == ("ok", DEFAULTS.critical["CNY"])


@pytest.mark.parametrize(("added", "is_enough"), [("0.01", False), ("1", False), ("5", True)])
def test_a_top_up_must_pay_for_a_cold_cache_and_real_work(added, is_enough):
    wallet = account("1.50")
    assert step(wallet, Usage(hit=300_000)) == "critical"
    wallet.meter.finish("s")
    wallet.take(cny(Decimal("1.45") + Decimal(added)), at(10))
    missing = wallet.shortfall([(PRO, 300_000)], DEFAULTS)
    wallet.end_early_stop()
    assert (missing == 0) == is_enough and wallet.shortfall([(PRO, 300_000)], DEFAULTS) == missing


@given(st.lists(st.integers(0, 900_000), min_size=1, max_size=4), st.integers(-200, 300))
def test_paying_the_shortfall_buys_every_task_a_cold_start_and_five_steps(contexts, fen):
    total = Decimal(fen) / 100
    missing = account(total).shortfall([(PRO, context) for context in contexts], DEFAULTS)
    wallet = account(total + missing)
    assert wallet.shortfall([(PRO, context) for context in contexts], DEFAULTS) == 0
    for number in range(6):
        for name, context in enumerate(contexts):
            usage = Usage(context + 5000 * number, 3500, 1500) if number else Usage(0, context + 3500, 1500)
            assert step(wallet, usage, session=str(name)) != "critical"


def test_a_reading_that_never_moves_stops_work_once_and_is_followed_again_when_it_moves():
    wallet = account("2.00")
    assert step(wallet, Usage(hit=450_000, output=10_000), second=1) == "critical"
    wallet.meter.finish("s")
    wallet.take(cny("2.00"), at(1900))
    assert {step(wallet, Usage(miss=450_000), second=1900 + n) for n in range(5)} == {"ok"}
    wallet.take(cny("1.80"), at(1910))
    assert wallet.level(DEFAULTS, at(1910)) == "critical"


def test_the_warning_by_time_left_starts_once_and_leaves_the_level_alone():
    wallet, warned, levels = account("130"), [], []
    for number in range(100):  # ¥225 an hour on average, in bursts.
        levels.append(step(wallet, Usage(output=(15, 15, 195)[number % 3]), A_FEN_A_TOKEN, 12 * number))
        wallet.meter.expire(at(12 * number))
        warned.append(wallet.is_running_out)
    first = warned.index(True)
    minutes_left = (130 - first * 0.75 - float(wallet.lines(DEFAULTS).stop_at)) / 225 * 60
    assert 18 < minutes_left < 25 and all(warned[first:]) and levels[first] == "ok"
    wallet.take(cny("900"), at(1200))
    wallet.watch_time_left(DEFAULTS, at(1200))
    assert not wallet.is_running_out


@pytest.mark.parametrize(
    ("before", "after", "rose"),
    [((0, 50), (1, 50), True), ((40, 90), (45, 90), True), ((40, 90), (44, 90), False), ((0, 0), (100, 0), False)],
)
def test_a_plan_rises_when_its_tightest_window_refills(before, after, rose):
    subscription = Account(AccountRecord("a", "zhipu", ""))
    subscription.take(plan(*before), T0)
    subscription.take(plan(*after), at(10))
    assert subscription.record.rose_at == (at(10) if rose else None)


@pytest.mark.parametrize("empty", [cny("0"), cny("-3"), plan(0, 40)])
def test_an_empty_reading_is_doubted_within_the_guards_steps_until_a_call_is_refused(empty):
    payer = Account(AccountRecord("a", "deepseek", ""))
    payer.take(empty, T0)
    assert [step(payer, Usage(miss=9000), second=second) for second in (1, 2)] == ["critical"] * 2
    payer.take(empty, at(3))
    assert payer.is_doubted and payer.level(DEFAULTS, at(3)) == "ok"
    assert payer.shortfall([(PRO, 9000)], DEFAULTS) == 0
    payer.take_refusal()
    for second in (4, 5, 6):  # These were under way at the refusal.
        step(payer, Usage(miss=9000), second=second)
    payer.take(empty, at(7))
    assert not payer.is_doubted and payer.level(DEFAULTS, at(7)) == "critical"


def test_a_wallet_that_our_calls_took_into_arrears_is_stopped_however_late_its_reading_is():
    wallet = account("0.40")
    step(wallet, Usage(miss=100_000), second=1)
    wallet.take(cny("-0.05"), at(10))
    for second in range(20, 1200, 100):
        assert step(wallet, Usage(miss=9000), second=second) == "critical"
        wallet.take(cny("-0.05"), at(second + 1))


def test_doubt_ends_when_the_empty_reading_falls():
    wallet = account("-1")
    for second in (1, 2):
        step(wallet, Usage(miss=9000), second=second)
    wallet.take(cny("-1"), at(3))
    assert wallet.is_doubted
    wallet.take(cny("-1.08"), at(13))
    assert wallet.level(DEFAULTS, at(13)) == "critical"
