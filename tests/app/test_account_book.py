"""Booking calls: totals, history, what the faces are given, and what survives a restart."""

import csv
import io
import sqlite3
from contextlib import closing
from decimal import Decimal
from pathlib import Path

import pytest

from dsh_gauge.core.accounts.prices import Usage
from dsh_gauge.core.base.home import Home
from dsh_gauge.core.base.language import words_for
from dsh_gauge.core.base.money import ZERO
from dsh_gauge.core.providers.readings import Plan, Window, funds
from dsh_gauge.core.service.account_report import account_status
from dsh_gauge.core.service.state import State
from dsh_gauge.core.storage import history
from dsh_gauge.core.storage.store import Store
from dsh_gauge.core.views.account_phrases import AccountPhrases
from dsh_gauge.tray.history_text import as_tables, to_csv
from tests.rules.wallets import call
from tests.support.facts import T0, at, cny

ONE_YUAN = Usage(output=250_000)


class Books:
    """The app's state on a real file, with one wallet of ¥50."""

    def __init__(self, folder):
        self.home = Home(folder)
        self.home.create()
        self._open()

    def _open(self):
        self.store = Store.open(self.home.database, T0)
        self.state = State(self.home, self.store)
        self.state.load_files()
        self.book = self.state.accounts
        self.wallet = self.book.ensure("a", "deepseek", "", None)

    def restart(self):
        """As after a kill: nothing more is written."""
        self.store.close()
        self._open()

    def read(self, total, second):
        self.book.take_reading(self.wallet, cny(total), at(second))

    def history(self):
        self.book.write_spend()
        return history.read(self.store.db, at(-86400 * 9))

    def phrases(self, second, language="en"):
        return AccountPhrases(words_for(language), account_status(self.state, self.wallet, at(second)))


@pytest.fixture
def books(tmp_path):
    made = Books(tmp_path)
    made.read("50", 0)
    yield made
    made.store.close()


def test_subagents_titles_and_late_calls_are_booked_to_their_task_and_their_day(books):
    book, wallet = books.book, books.wallet
    assert book.spent_by("s", "CNY") == 0
    assert book.take_call(wallet, call(ONE_YUAN, 1)) == 1
    book.take_call(wallet, call(ONE_YUAN, 2, "child", "s"))
    book.take_call(wallet, call(ONE_YUAN, 3, is_step=False))
    book.take_call(wallet, call(ONE_YUAN, -86400))  # A holiday, so there is no peak.
    book.take_call(wallet, call(ONE_YUAN, 4, "other"))
    for _ in range(2):
        totals = books.book.spent_by("s", "CNY"), books.book.spent_today_in("CNY", at(5))
        assert (*totals, books.book.spent_by("other", "CNY")) == (4, 4, 1)
        assert [(task.session, task.steps) for task in books.history().spend_by_task] == [("s", 3), ("other", 1)]
        books.restart()


def test_plans_unpriced_models_and_routes_with_no_account_are_counted_in_tokens(books):
    book, usage = books.book, Usage(1000, 200, 30)
    plan = book.ensure("b", "zhipu", "", None)
    assert book.take_call(plan, call(usage, 1, model="glm-5")) is None
    book.take_reading(plan, Plan((Window(300, 50, None),)), at(2))
    assert book.take_call(plan, call(usage, 3, model="glm-5")) is None
    assert book.take_call(books.wallet, call(usage, 4, model="my-own-model")) is None
    assert book.take_call(None, call(usage, 5)) is None
    found = books.history()
    assert found.tokens_by_task == (history.TaskTokens("s", "Port the parser", 4920, 4),)
    assert not found.spend_by_task and book.spent_today_in("CNY", at(5)) == 0
    _, days, _, tokens = as_tables(found, words_for("en"))
    assert days.rows[0][1:] == tokens.rows[0][1:] == ("4,920 tokens", "4 steps")
    rows = csv.DictReader(io.StringIO(to_csv(found).decode("utf-8-sig")))
    assert [(row["type"], row["tokens"], row["currency"]) for row in rows] == [
        ("day", "4920", ""),
        ("task", "4920", ""),
    ]


def test_unbilled_spend_and_its_later_correction_survive_restarts(books):
    books.book.take_call(books.wallet, call(ONE_YUAN, 1))
    books.book.write_spend()
    books.restart()
    assert books.wallet.meter.unseen == 1 == books.book.spent_by("s", "CNY")
    books.read("47", 60)
    assert books.book.spent_by("s", "CNY") == books.book.spent_today_in("CNY", at(60)) == 3
    books.restart()
    books.read("47", 70)
    assert (books.book.spent_by("s", "CNY"), books.wallet.meter.unseen) == (3, 0)
    assert books.book.price(books.wallet, "deepseek-flash", at(70)).of(ONE_YUAN) == 3
    assert "3 times the listed prices" in books.phrases(70).learned_price()


def test_a_corrected_table_is_not_multiplied_by_what_was_learned_before(books):
    books.book.take_call(books.wallet, call(ONE_YUAN, 1))
    books.read("47", 10)
    books.home.prices.write_text("[deepseek.models.deepseek-flash]\nCNY = {hit = 0.06, miss = 3, output = 12}\n")
    books.state.load_files()
    assert books.book.take_call(books.wallet, call(ONE_YUAN, 20)) == 3 == books.wallet.meter.unseen
    books.read("44", 30)
    assert (books.book.spent_by("s", "CNY"), books.wallet.meter.unseen) == (6, 0)


def test_spent_today_and_unbilled_spend_survive_a_new_primary_currency(books):
    books.book.take_call(books.wallet, call(Usage(output=1_800_000), 1))
    both = funds([("CNY", ZERO, ZERO, Decimal(50)), ("USD", ZERO, ZERO, Decimal(100))])
    books.book.take_reading(books.wallet, both, at(2))
    status = account_status(books.state, books.wallet, at(2))
    assert (status.currency, status.estimate.spent_today, status.estimate.unseen) == ("USD", 1, 1)


def test_the_status_gives_the_lines_in_force_while_an_early_stop_holds(books):
    books.read("2.42", 1)
    books.wallet.meter.step("s", at(2))
    books.book.take_call(books.wallet, call(Usage(hit=500_000), 2, model="deepseek-v4-pro"))
    assert books.wallet.level_for_step(books.state.settings.balance, at(2)) == "critical"
    books.book.save(books.wallet)
    books.restart()
    estimate = account_status(books.state, books.wallet, at(3)).estimate
    assert Decimal("2.42") < estimate.stop_at < estimate.low_at
    assert all(f"¥{estimate.stop_at}" in books.phrases(3, code).raised_lines() for code in ("en", "zh"))


def test_a_doubted_reading_is_said_until_a_refusal(books):
    books.read("0", 1)
    for second in (2, 3):
        books.book.take_call(books.wallet, call(Usage(miss=9000), second))
    books.read("0", 4)
    books.restart()
    assert "does not match" in books.phrases(5).doubt()
    books.wallet.take_refusal()
    assert books.phrases(5).doubt() == ""


def test_the_spend_of_format_1_is_kept(tmp_path):
    home = Home(tmp_path)
    home.create()
    with closing(sqlite3.connect(home.database)) as db:
        db.executescript((Path(__file__).parent / "format_1" / "state.sql").read_text("utf-8"))
    with closing(Store.open(home.database, T0)) as store:
        assert State(home, store).accounts.spent_by("session-stored", "CNY") == Decimal("0.00003")


def test_stops_that_are_minutes_apart_stay_apart_on_a_young_chart(books):
    with books.store.writing() as db:
        history.add_entries(db, [history.Entry(at(second), "parked_balance", "a") for second in (60, 180, 300)])
    assert len(history.marks(books.store.db, "a", [], at(-365 * 86400), at(600))) == 3
