"""Each task's cost against the stand-in's bill, in the real Harness."""

import json
from decimal import Decimal

import pytest

from dsh_gauge.demo.harness import wait_for
from dsh_gauge.demo.provider import Call, Page, Say
from tests.support.stack import snapshots
from tests.support.stories import billed, charge, subagent


def spend(stack):
    stack.gauge.refresh()
    return {row["session"]: row for row in json.loads(stack.gauge.run("history", "--json"))["spend_by_task"]}


def test_subagents_titles_compactions_and_calls_made_while_the_app_was_down_are_all_counted(own):
    charge(own.start())
    own.subagent_script = lambda request: Call() if len(own.paid(request.session)) < 3 else Say()
    session = own.session(subagent("Lexer"), subagent("Parser"), *[Call("glob", {"pattern": "x" * 9000})] * 4)
    own.harness.turn(session, "work")
    wait_for(lambda: str(own.requests(session)[-1].texts).count("finished and will do no further work") == 2)
    own.harness.do("idle", session)
    own.harness.do("command", session, line="/compact")
    assert len(own.provider.side_requests) == 2
    first_bill = billed(own)

    own.gauge.stop(kill=True)
    unseen = own.session(*[Call()] * 70)
    own.harness.turn(unseen, "work")
    own.harness.stop()
    assert len(list(own.gauge.home.outbox.iterdir())) < 10
    found = spend(own.start())
    assert Decimal(found[session]["amount"]) == first_bill
    assert Decimal(found[unseen]["amount"]) == billed(own) - first_bill == Decimal("7.2")
    assert spend(own.gauge.restart() and own) == found


def test_a_script_and_a_route_with_no_price_are_counted_too(own):
    charge(own.start())
    other = own.session(Call(), route="glm")
    own.harness.turn(other, "work")
    own.harness.do("pick", other, provider="deepseek-official", model="deepseek-flash")
    assert own.harness.run_headless("work").returncode == 0
    found = spend(own)
    [in_tokens] = json.loads(own.gauge.run("history", "--json"))["tokens_by_task"]
    assert (in_tokens["session"], in_tokens["tokens"]) == (other, 3 * 15)
    assert own.gauge.session(other, "finished").tokens == 45 and "· 45 tokens" in own.gauge.run("status")
    [script] = found.values()
    assert Decimal(script["amount"]) == billed(own) > 0


@pytest.mark.parametrize("times", ["0.5", "3"])
def test_the_real_price_is_learned_from_the_readings(own, times):
    charge(own.start(), times=times)
    steps = [lambda _: own.gauge.refresh() and Call()] * int(3 / (Decimal("0.1") * Decimal(times)))
    session = own.session(*steps)
    own.harness.turn(session, "work")
    assert abs(Decimal(spend(own)[session]["amount"]) / billed(own) - 1) <= Decimal("0.1")


def test_the_model_reads_the_stop_line_that_is_in_force(own):
    charge(own.start(), {"input_tokens": 2000, "cache_read_input_tokens": 500_000, "output_tokens": 20_000})
    own.set_balance("2.50")
    session = own.prompt(own.session(*[Call()] * 40))
    own.gauge.task(session, wait="top_up")
    [account] = own.gauge.refresh().accounts
    told = snapshots(own.requests(session)[-1].texts)
    [critical] = [text for text in told if "level: critical" in text]
    assert any("level: low" in text for text in told) and "Stopping early" in critical
    assert account.estimate.stop_at > Decimal("0.5") and f"critical at ¥{account.estimate.stop_at:.4f}"[:-2] in critical
    assert own.provider.balance > 0 and "above your threshold" in own.gauge.run("status")


def test_a_reading_of_zero_does_not_stop_an_account_that_keeps_answering(own):
    row = {"currency": "CNY", "total_balance": "0.00"}
    own.provider.pages["/user/balance"] = Page(200, {"is_available": False, "balance_infos": [row]})
    session = own.start().session(*[Call()] * 9, Say("Done"))
    own.harness.turn(session, "work")
    assert len(own.requests(session)) == 10 and not own.gauge.refresh().tasks
    assert "The reading does not match" in own.gauge.run("status")
