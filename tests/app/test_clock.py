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


def skip_to(skip, weekday, hour):
    """To the next such hour in UTC, on a day that is no holiday in China."""
    now = datetime.now(UTC)
    moment = now.replace(hour=hour, minute=10) + timedelta(days=(weekday - now.weekday()) % 7 + 7)
    skip(seconds=(moment - now).total_seconds())
    return moment


def test_work_waits_for_the_end_of_peak_prices_unless_the_user_resumes_that_task(gauge, provider, skip):
    gauge.home.prices.write_text("[deepseek.peak]\nholidays = []\n")
    gauge.run("config", "set", "limits.off_peak_only", "on")
    moment = skip_to(skip, weekday=1, hour=2)
    harness = deepseek_harness(gauge, provider)
    assert [harness.step(session)["verdict"] for session in "ab"] == ["pause", "pause"]
    assert gauge.task("a", kind="peak").resume_at == moment.replace(hour=4, minute=0, second=0, microsecond=0)
    gauge.call("resume")
    assert harness.step("a", again=True)["verdict"] == "pause"
    gauge.call("resume", "a")
    assert [harness.step(session, again=True)["verdict"] for session in "ab"] == ["go", "pause"]
    skip(hours=2)
    assert harness.step("b", again=True)["verdict"] == "go"


def test_the_days_cap_ends_at_midnight_and_a_tasks_does_not(gauge, provider, skip):
    gauge.home.config.write_text("[limits]\nday = { CNY = 1 }\ntask = { CNY = 2 }\n")
    harness = deepseek_harness(gauge, provider)
    for session, tokens in (("small", 50_000), ("large", 500_000)):
        harness.report(session)
        harness.reply(session, usage={"output": tokens})
    assert [harness.step(session)["verdict"] for session in ("small", "large")] == ["pause", "pause"]
    skip(days=1)
    assert [harness.step(session, again=True)["verdict"] for session in ("small", "large")] == ["go", "pause"]
    assert gauge.task("large").wait == "capped"


def test_an_outage_is_tried_at_once_after_a_sleep_and_moves_a_task_only_after_two_minutes(gauge, provider, skip):
    gauge.run("config", "set", "resume.fallback", "other/model")
    harness = deepseek_harness(gauge, provider)
    harness.ask("catalogue", windows={"other": {"model": 100_000}})
    assert harness.step(failure={"message": "fetch failed"})["verdict"] == "pause"
    for skipped in (100, 30):
        assert not harness.moves
        skip(seconds=skipped)
        wait_for(lambda: harness.step(again=True)["verdict"] == "go")
        harness.step(failure={"message": "fetch failed"})

    def is_moved():
        if harness.step(again=True)["verdict"] == "go":  # The jump of the clock is taken for a sleep.
            harness.step(failure={"message": "fetch failed"})
        return harness.moves

    assert wait_for(is_moved, step=0.2)[0]["to"] == {"route": "other", "model": "model"}
