"""The work for one task does not grow with the others. It is counted in calls of Python functions, and not timed."""

import asyncio
import statistics
import sys
import threading
from decimal import Decimal

import pytest

from dsh_gauge.core.service.gatekeeper import Gatekeeper
from dsh_gauge.core.service.instance import open_app
from dsh_gauge.core.service.worlds import Worlds
from dsh_gauge.core.settings.file import change_settings
from dsh_gauge.demo.harness import wait_for
from tests.support.facts import NO_MONEY
from tests.support.wire import deepseek_harness

FEW, MANY = 10, 80


@pytest.fixture
def harness(gauge, provider):
    """Connected to an app that runs in this process, with an empty wallet and a cap."""
    provider.balance = Decimal(0)
    change_settings(gauge.home.config, {"limits.day.CNY": "1000"})
    with open_app(gauge.home) as app:
        thread = threading.Thread(target=asyncio.run, args=(app.run(),))
        thread.start()
        wait_for(gauge.home.endpoint.exists)
        yield deepseek_harness(gauge, provider)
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


def test_after_a_top_up_one_call_tries_and_the_rest_follow_at_no_greater_cost(gauge, provider, harness, monkeypatch):
    pause(harness, range(MANY))
    counts = count_work(monkeypatch, Gatekeeper, "ask")
    ask_again(harness, MANY)
    while_empty = statistics.median(counts)
    provider.balance = Decimal(500)
    gauge.refresh()
    counts.clear()
    assert ask_again(harness, MANY) == ["go"] + ["pause"] * (MANY - 1)
    harness.reply("0")
    gauge.task(str(MANY - 1), wait="resuming")
    assert set(ask_again(harness, MANY)) == {"go"}
    assert statistics.median(counts) < 5 * while_empty


def test_sharing_out_too_little_money_costs_the_same_for_each_task(gauge, provider, harness, monkeypatch):
    counts, for_each = count_work(monkeypatch, Worlds, "rulings"), []
    for numbers in (range(FEW), range(FEW, MANY)):
        pause(harness, numbers)
        provider.balance = Decimal("0.08") * numbers.stop
        waits = [task.wait for task in gauge.refresh().tasks]
        assert 0.2 < waits.count("top_up") / len(waits) < 0.8
        for_each.append(counts[-1] / numbers.stop)
    assert for_each[1] < 1.2 * for_each[0]
