"""The work for one task does not grow with the others. It is counted in calls of Python functions, and not timed."""

import asyncio
import statistics
import sys
import threading
from contextlib import closing
from decimal import Decimal

import pytest

from dsh_gauge.core.service.app import App
from dsh_gauge.core.service.gatekeeper import Gatekeeper
from dsh_gauge.core.service.instance import open_app
from dsh_gauge.core.settings.file import change_settings
from dsh_gauge.demo.harness import wait_for
from dsh_gauge.demo.provider import StandIn
from tests.support.facts import NO_MONEY
from tests.support.wire import ScriptedHarness

FEW, MANY = 10, 80


@pytest.fixture
def harness(gauge, provider):
    """Connected to an app that runs in this process, with an empty wallet, a cap, and a fallback that is empty too."""
    provider.balance = Decimal(0)
    change_settings(gauge.home.config, {"limits.day.CNY": "1000", "resume.fallback": "spare/deepseek-flash"})
    with open_app(gauge.home) as app, closing(StandIn("0")) as spare:
        thread = threading.Thread(target=asyncio.run, args=(app.run(),))
        thread.start()
        wait_for(gauge.home.endpoint.exists)
        origin = "https://api.deepseek.com"
        harness = ScriptedHarness(gauge.home, {"deepseek-official": (origin, provider), "spare": (origin, spare)})
        harness.ask("catalogue", windows={"spare": {"deepseek-flash": 1_000_000}})
        gauge.refresh()
        yield harness
        gauge.call("quit")
        thread.join()


def count_work(monkeypatch, owner, name):
    """Returns a list that gets the number of function calls in each call of the method."""
    counts, method = [], getattr(owner, name)

    def counted(*arguments):
        calls = []
        sys.setprofile(lambda _frame, event, _: event == "call" and calls.append(event))
        try:
            return method(*arguments)
        finally:
            sys.setprofile(None)
            counts.append(len(calls))

    monkeypatch.setattr(owner, name, counted)
    return counts


def pause(harness, numbers):
    for number in numbers:
        harness.report(
            str(number), contexts=[{"route": "deepseek-official", "model": "deepseek-flash", "tokens": 9000}]
        )
        assert harness.step(str(number), failure={"message": NO_MONEY})["verdict"] == "pause"


def ask_again(harness, count):
    return [harness.step(str(number), again=True)["verdict"] for number in range(count)]


def test_a_paused_call_costs_the_same_however_many_wait(gauge, harness, monkeypatch):
    counts, usual = count_work(monkeypatch, Gatekeeper, "ask"), []
    for numbers in (range(FEW), range(FEW, MANY)):
        pause(harness, numbers)
        counts.clear()
        assert set(ask_again(harness, numbers.stop)) == {"pause"}
        usual.append(statistics.median(counts))
    assert usual[1] < 1.2 * usual[0]


def test_after_a_top_up_one_call_tries_and_the_rest_follow_without_a_look_at_all(gauge, provider, harness, monkeypatch):
    counts = count_work(monkeypatch, Gatekeeper, "ask")
    pause(harness, range(1))
    ask_again(harness, 1)
    alone = counts[-1]
    pause(harness, range(1, MANY))
    provider.balance = Decimal(500)
    gauge.refresh()
    counts.clear()
    assert ask_again(harness, MANY) == ["go"] + ["pause"] * (MANY - 1)
    harness.reply("0")
    gauge.task(str(MANY - 1), wait="resuming")
    assert set(ask_again(harness, MANY)) == {"go"}
    assert statistics.median(counts) < 5 * alone


@pytest.mark.parametrize(("money_for_each", "share_left_waiting"), [("0", (1, 1)), ("0.08", (0.2, 0.8))])
def test_a_tick_costs_no_more_for_each_task_when_there_are_more(
    gauge, provider, harness, monkeypatch, money_for_each, share_left_waiting
):
    counts, for_each = count_work(monkeypatch, App, "_tick"), []
    least, most = share_left_waiting
    for numbers in (range(FEW), range(FEW, MANY)):
        pause(harness, numbers)
        provider.balance = Decimal(money_for_each) * numbers.stop
        waits = [task.wait for task in gauge.refresh().tasks]
        assert least <= waits.count("top_up") / len(waits) <= most
        counts.clear()
        gauge.call("looked")
        for_each.append(wait_for(lambda: counts)[0] / numbers.stop)
    assert for_each[1] < for_each[0]
