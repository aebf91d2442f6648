"""Unbilled spend, and learning the real price from the readings."""

from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dsh_gauge.core.accounts.account import Account, AccountRecord
from dsh_gauge.core.accounts.billing import MAX_CALLS, MAX_MOVES
from dsh_gauge.core.accounts.prices import Usage
from dsh_gauge.core.base.money import CENT, ZERO
from dsh_gauge.core.providers.readings import funds
from tests.bench import simulation
from tests.bench.simulation import World
from tests.rules.wallets import A_FEN_A_TOKEN, account, call
from tests.support.facts import at, cny

UNEVEN_FEN = (12, 30, 9, 55, 14, 21, 10, 80, 17, 25, 11, 40)


class Wallet:
    """An account, with the cost that has been booked for it."""

    def __init__(self, total):
        self.account, self.total, self.booked = account(total), Decimal(total), Decimal(0)
        self.meter = self.account.meter

    def spend(self, fen, second):
        self.booked += self.account.take_call(call(Usage(output=fen), second), A_FEN_A_TOKEN)

    def read(self, second, fall=0):
        self.total -= Decimal(fall)
        self.booked += sum(amount for _, amount in self.account.take(cny(self.total), at(second)))

    def work(self, factor, start=0, others=lambda number: 0):
        """Twelve calls worth ¥3.24 at the table's price, each shown by the next reading."""
        for number, fen in enumerate(UNEVEN_FEN):
            self.spend(fen, start + 10 * number + 5)
            self.read(start + 10 * number + 10, Decimal(fen) / 100 * Decimal(factor) + Decimal(others(number)))


def test_spend_stays_unbilled_until_a_reading_shows_it_or_for_half_an_hour():
    wallet = Wallet("2.00")
    wallet.spend(60, 1)
    wallet.read(10, "0.25")
    wallet.read(1790)
    assert wallet.meter.unseen == Decimal("0.35")
    wallet.read(1810)
    assert (wallet.meter.unseen, wallet.booked) == (0, Decimal("0.60"))


def test_a_call_that_is_reported_after_the_reading_that_showed_it_is_not_unbilled():
    wallet = Wallet("10")
    wallet.read(60, "0.60")
    wallet.spend(60, 30)
    assert (wallet.meter.unseen, wallet.meter.any_running) == (0, False)


@pytest.mark.parametrize("factor", ["0.5", "1", "3", "10"])
def test_the_readings_correct_what_was_booked(factor):
    wallet = Wallet("50")
    wallet.work(factor)
    assert (wallet.booked, wallet.meter.unseen) == (Decimal("3.24") * Decimal(factor), 0)


@pytest.mark.parametrize("factor", ["0.5", "3"])
def test_a_burst_that_one_reading_shows_is_corrected_once_the_reading_rests(factor):
    wallet = Wallet("50")
    for number in range(20):
        wallet.spend(20, 1 + number / 10)
    wallet.read(3, 4 * Decimal(factor))
    wallet.read(6)
    assert wallet.booked == 4 * Decimal(factor)


@pytest.mark.parametrize("factor", [1, 3])
def test_the_rounding_of_a_dollar_wallet_is_not_taken_for_a_price(factor):
    wallet, total, factors = Account(AccountRecord("a", "deepseek", "")), Decimal("9.996"), []
    for number in range(200):
        shown = total.quantize(CENT)
        wallet.take(funds([("USD", shown, ZERO, shown)]), at(10 * number))
        factors.append(wallet.meter.factor)
        usage = Usage(output=UNEVEN_FEN[number % 12])
        wallet.take_call(call(usage, 10 * number + 5), A_FEN_A_TOKEN.times(CENT))
        total -= A_FEN_A_TOKEN.of(usage) / 100 * factor
    assert set(factors) == {1} if factor == 1 else abs(factors[-1] / factor - 1) < Decimal("0.05")


def test_the_rest_of_a_bill_that_comes_late_brings_the_tables_price_back():
    wallet = Wallet("50")
    wallet.work("0.7")
    wallet.read(1500, Decimal("3.24") * Decimal("0.3"))
    assert wallet.booked == Decimal("3.24")


@pytest.mark.parametrize("others", [lambda n: "0.3", lambda n: "0.4" if n % 3 else 0], ids=["steady", "often"])
def test_another_programs_spend_is_not_taken_for_a_price(others):
    wallet = Wallet("50")
    wallet.work(1, others=others)
    assert wallet.booked == Decimal("3.24")


@pytest.mark.parametrize("factor", ["0.7", "1", "3"])
@pytest.mark.parametrize("when", [0, 4, 6, 7, 11])
def test_the_price_is_learned_beside_one_foreign_charge(factor, when):
    wallet = Wallet("50")
    wallet.work(factor, others=lambda number: 5 * (number == when))
    assert wallet.booked == Decimal("3.24") * Decimal(factor)


def test_a_key_that_was_spent_on_while_we_were_idle_raises_no_price():
    wallet = Wallet("50")
    for second in (300, 600):
        wallet.read(second, "0.5")
    wallet.work(2, start=600)
    assert wallet.meter.factor == 1


def test_a_top_up_in_mid_work_teaches_nothing_and_leaves_nothing_unbilled():
    wallet = Wallet("50")
    wallet.work(3, others=lambda number: -20 * (number == 6))
    assert (wallet.booked, wallet.meter.unseen) == (Decimal("9.72"), 0)


def test_a_new_price_leaves_last_months_costs_alone():
    wallet = Wallet("50")
    wallet.work(1)
    wallet.read(30 * 86400)
    wallet.work(2, start=30 * 86400)
    assert wallet.booked == Decimal("3.24") * 3


def test_a_model_with_no_price_teaches_none_and_takes_its_pace_from_the_readings():
    wallet = Wallet("10")
    wallet.meter.step("s", at(1))
    wallet.spend(10, 1)
    assert wallet.account.take_call(call(Usage(miss=300), 11), None) is None
    wallet.read(11, "1")
    assert (wallet.meter.factor, wallet.meter.per_step, wallet.meter.per_hour(at(11))) == (1, Decimal("0.5"), 180)


def test_billed_calls_stay_billed_in_long_work_beside_a_model_with_no_price():
    wallet = Wallet("50")
    wallet.account.take_call(call(Usage(miss=300), 1), None)
    for start in range(0, 720, 120):
        wallet.work(1, start)
    assert wallet.meter.unseen == 0


def test_unbilled_spend_survives_a_clock_that_is_set_back():
    wallet = Wallet("50")
    wallet.work(1)
    wallet.spend(70, 200)
    wallet.account.rewind(at(-5000))
    assert wallet.meter.unseen == Decimal("0.70")
    wallet.read(-4990, "0.70")
    assert (wallet.meter.unseen, wallet.booked) == (0, Decimal("3.94"))


def test_what_is_remembered_is_bounded():
    wallet = Wallet("5000")
    for number in range(2 * MAX_CALLS):
        wallet.spend(1, number / 10)
        if number % 100 == 99:
            wallet.read(number / 10, 1)
    billing = wallet.meter.billing
    assert len(billing.calls) <= MAX_CALLS and len(billing.record.moves) <= MAX_MOVES
    assert (wallet.booked, wallet.meter.unseen) == (2 * MAX_CALLS // 100, 0)


@given(
    st.lists(
        st.tuples(st.sampled_from(["call", "late", "read"]), st.integers(0, 500), st.integers(0, 900)), max_size=30
    )
)
def test_whatever_happens_the_books_hold_the_calls_at_the_learned_price(moves):
    wallet, listed, second = Wallet("100"), Decimal(0), 0
    for kind, fen, pause in moves:
        second += pause
        if kind == "read":
            wallet.read(second, Decimal(fen - 100) / 100)
        else:
            wallet.spend(fen, second - pause * 2 * (kind == "late"))
            listed += Decimal(fen) / 100
        assert 0 <= wallet.meter.unseen <= wallet.booked == listed * wallet.meter.factor
    wallet.read(second + 1801)
    assert wallet.meter.unseen == 0


def test_in_the_simulation_nearly_every_handoff_is_paid_for_with_little_unused():
    """The bounds leave room for the chance of a short run. `docs/simulation.md` has the full figures."""
    paid, unused = simulation.handoffs(World(), runs=120, seed="tests")
    assert paid >= 0.9 and unused <= Decimal("1.25")
    assert simulation.handoffs(World(wallet=(10, 12), real_price=(0.5, 3)), runs=20, seed="tests")[0] >= 0.8


@pytest.mark.parametrize(("price", "limit"), [(1, 0.01), (0.5, 0.1), (3, 0.1)])
def test_in_the_simulation_each_tasks_cost_is_near_its_bill(price, limit):
    _, final = simulation.cost_errors(World(real_price=(price, price)), runs=5, seed="tests")
    assert max(final) <= limit


@pytest.mark.parametrize("name", ["shared key", "reading never moves"])
def test_in_the_simulation_no_task_is_stopped_and_started_in_a_loop(name):
    found = simulation.restarts(simulation.RESTART_WORLDS[name], runs=8, seed="tests")
    assert found.total and found.most_unfunded <= 1
