"""The whole app on a wall clock that the test moves, as a sleep does."""

import asyncio
import threading
from datetime import UTC, datetime, timedelta
from decimal import Decimal

import pytest

from dsh_gauge.core.service.instance import open_app
from dsh_gauge.demo.harness import wait_for
from dsh_gauge.demo.provider import Page
from tests.support.facts import WEEKLY
from tests.support.wire import deepseek_harness, park


@pytest.fixture
def skip(gauge):
    """Runs the app, and returns a function that moves its clock."""
    skipped = []
    with open_app(gauge.home, lambda: datetime.now(UTC) + sum(skipped, timedelta())) as app:
        thread = threading.Thread(target=asyncio.run, args=(app.run(),))
        thread.start()
        wait_for(gauge.home.endpoint.exists)
        yield lambda **span: skipped.append(timedelta(**span))
        gauge.call("quit")
        thread.join()


def test_a_wall_clock_gap_is_a_wake_that_reads_again_and_resumes_what_is_due(gauge, provider, skip):
    harness = deepseek_harness(gauge, provider)
    park(gauge, "s", error=f"{WEEKLY}. Resets in 5 hours")
    gauge.task("s", wait="reset")
    provider.balance = Decimal(7)
    skip(hours=8)
    assert wait_for(lambda: harness.wakes) == ["s"]
    wait_for(lambda: gauge.status().accounts[0].total == 7)


def test_critical_on_an_old_reading_is_checked_before_it_is_told(gauge, provider, skip):
    provider.balance = Decimal(0)
    harness = deepseek_harness(gauge, provider)
    provider.balance = Decimal(20)
    skip(minutes=4)
    assert harness.step()["verdict"] == "check"
    wait_for(lambda: gauge.status().accounts[0].level == "ok")
    assert "level: ok" in harness.step(again=True)["snapshot"]


def test_a_task_with_slow_steps_is_still_told_critical(gauge, provider, skip):
    provider.balance = Decimal("0.20")
    harness, memo = deepseek_harness(gauge, provider), None
    for _ in range(4):
        memo = harness.step(memo=memo)["memo"]
        skip(minutes=4)
    assert harness.step(memo=memo)["verdict"] == "check"


def test_after_ten_minutes_of_failures_unknown_is_said_once_a_turn(gauge, provider, skip):
    harness = deepseek_harness(gauge, provider)
    provider.pages["/user/balance"] = Page(500, "")
    assert gauge.refresh().accounts[0].level == "ok"
    skip(minutes=10)
    [account] = gauge.refresh().accounts
    assert (account.level, str(account.total)) == ("unknown", "42.50")
    first = harness.step()
    assert "level: unknown. The provider answered HTTP 500" in first["snapshot"]
    assert "snapshot" not in harness.step(memo=first["memo"])


def test_a_clock_set_back_does_not_stop_the_polling(gauge, provider, skip):
    deepseek_harness(gauge, provider)
    provider.balance = Decimal(7)
    skip(days=-1)
    wait_for(lambda: gauge.status().accounts[0].total == 7)
    assert not gauge.status().accounts[0].stale
