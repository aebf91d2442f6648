"""Spending caps, the alarm and peak hours, in the real Harness."""

import json
import signal
import time
from decimal import Decimal

import pytest

from dsh_gauge.demo.harness import wait_for
from dsh_gauge.demo.provider import Call, Say
from tests.support.stories import DIME, billed, charge, subagent, typing

CALL = Decimal("0.10")
LOOP = [Call()] * 200


def cap(stack, scope, amount):
    charge(stack)
    stack.gauge.run("config", "set", f"limits.{scope}.CNY", amount)
    stack.gauge.refresh()


def capped(stack, session):
    task = stack.gauge.task(session, kind="cap", state="waiting")
    time.sleep(0.3)  # Calls that were out may still land.
    stack.settle(session)
    return task


@pytest.mark.parametrize("scope", ["task", "day"])
def test_eight_subagents_at_once_pass_a_cap_by_one_call_at_most_and_lose_no_work(own, scope):
    def child(request):
        time.sleep(0.3)
        if len(own.paid(request.session)) == 1:  # They are dearer than anything that the task has seen.
            own.provider.usage = DIME | {"output_tokens": 49_000}
        return Call() if len(own.paid(request.session)) < 3 else Say("Part done")

    cap(own.start(), scope, "3")
    own.subagent_script = child
    session = own.prompt(own.session(*(subagent(f"Part {number}") for number in range(8))))
    capped(own, session)
    assert 2 < billed(own) <= 3 + 2 * CALL
    own.gauge.run("config", "set", f"limits.{scope}.CNY", "0")
    wait_for(lambda: str(own.requests(session)[-1].texts).count("Part done") == 8)
    assert len(own.subagent_requests()) == 24 and not own.resumes(session)


def test_only_the_user_renews_a_tasks_cap_and_then_by_one_caps_worth(stack):
    cap(stack, "task", "0.5")
    stack.gauge.run("config", "set", "balance.snapshots", "off")
    beg = Call("quota_autoresume", {"action": "resume_now"})
    session = stack.prompt(stack.session(beg, Call("quota_autoresume", {"action": "forget"}), *LOOP))
    task = capped(stack, session)
    assert (task.wait, task.reason, billed(stack)) == ("capped", "It has reached its cap of ¥0.50", 5 * CALL)
    assert stack.gauge.run("status").startswith("A spending cap is reached")

    stack.set_balance("500")
    stack.replies[""] = [beg, Say()]
    stack.harness.turn(stack.harness.create("session-beggar", "glm", "glm-5"), "resume it")
    assert "name it" in stack.gauge.run("resume")
    assert capped(stack, session) and billed(stack) == 5 * CALL

    stack.gauge.run("resume", session)
    wait_for(lambda: billed(stack) == 10 * CALL)
    assert capped(stack, session) and billed(stack) == 10 * CALL
    stack.prompt(session, "carry on")
    wait_for(lambda: billed(stack) == 15 * CALL)
    assert capped(stack, session) and billed(stack) == 15 * CALL


def test_automatic_turns_share_one_cap(stack):
    cap(stack, "task", "0.4")
    session = stack.session()
    stack.harness.turn(session, "work")
    for _ in range(2):
        stack.harness.do("remind", session, text="again")
        stack.harness.do("idle", session)
    stack.harness.do("remind", session, text="again")
    assert capped(stack, session) and billed(stack) == 4 * CALL


def test_the_days_cap_stops_every_task_and_resume_now_grants_one_task_one_more(own):
    cap(own.start(), "day", "0.6")
    first = own.prompt(own.session(*LOOP))
    assert capped(own, first).wait == "midnight" and billed(own) == 6 * CALL
    second = own.prompt(own.session(*LOOP))
    assert capped(own, second) and billed(own) == 6 * CALL
    said = own.gauge.run("status")
    assert "Cap: ¥0.60 a day, ¥0.60 spent" in said and "No cap can count glm" in said
    own.gauge.run("resume", second)
    wait_for(lambda: len(own.paid(second)) == 6)
    assert capped(own, second) and billed(own) == 12 * CALL and len(own.paid(first)) == 5


@pytest.mark.parametrize("mishap", ["app killed", "app frozen", "Harness killed"])
def test_a_cap_holds_across_restarts(own, mishap):
    def strike(_):
        if mishap == "app killed":
            own.gauge.stop(kill=True)
        elif mishap == "app frozen":
            own.gauge.process.send_signal(signal.SIGSTOP)
        return Call()

    cap(own.start(), "task", "1")
    session = own.prompt(own.session(Call(), Call(), strike, *LOOP))
    wait_for(lambda: "DSH_GAUGE_WAIT" in str(own.harness.do("events", session)[-2:]) and len(own.paid(session)) > 2)
    if mishap == "app frozen":
        own.gauge.process.send_signal(signal.SIGCONT)
    capped(own.start(), session)
    if mishap == "Harness killed":
        own.gauge.stop(kill=True)
        own.harness.stop(kill=True)
        own.start().gauge.task(session, kind="cap", paused=False)
    assert capped(own, session) and billed(own) == 10 * CALL


def test_a_task_that_waits_at_a_cap_keeps_its_queue_over_a_restart_and_goes_on_when_it_is_raised(own):
    cap(own.start(), "task", "0.3")
    session = own.prompt(own.session(typing(own, "then add tests", then=Call()), Call(), Call()))
    capped(own, session)
    own.restart_harness().gauge.task(session, kind="cap", paused=False)
    own.gauge.run("config", "set", "limits.task.CNY", "5")
    wait_for(lambda: "then add tests" in own.requests(session)[-1].new_texts)


def test_the_alarm_stops_nothing_but_ends_all_good(own):
    cap(own.start(), "alarm", "0.3")
    seen = []
    session = own.session(*[Call()] * 5, lambda _: seen.append(own.gauge.run("status")) or Say())
    own.harness.turn(session, "work")
    assert seen[0].startswith("¥0.60 spent today") and "Port the parser · Running · ¥0.60" in seen[0]
    assert json.loads(own.gauge.run("status", "--json"))["limits"]["alarms"] == 2
    assert "Spending alarm" in own.gauge.run("history")


def test_a_restart_of_the_app_buys_no_call_at_a_cap(own):
    cap(own.start(), "task", "0.35")
    session = own.prompt(own.session(*LOOP))
    capped(own, session)
    spent = billed(own)
    own.gauge.restart()
    capped(own.connected(), session)
    assert billed(own) == spent


def test_with_a_cap_set_no_work_begins_on_a_wallet_while_the_app_is_stopped(own):
    cap(own.start(), "task", "1")
    own.settle(session := own.session(*LOOP))
    own.gauge.stop()
    own.prompt(session)
    wait_for(lambda: "assistant/attempt" in str(own.harness.do("events", session)))
    own.harness.turn(own.session(route="glm"), "work on the plan")
    assert not own.requests(session) and len(own.other.requests) == 1
    capped(own.start(), session)
    assert billed(own) <= 1 + CALL


def test_a_day_cap_that_is_raised_after_a_grant_holds_as_it_is_set(own):
    cap(own.start(), "day", "0.5")
    session = own.prompt(own.session(*LOOP))
    capped(own, session)
    own.gauge.run("resume", session)
    wait_for(lambda: billed(own) >= 1)
    capped(own, session)
    own.gauge.run("config", "set", "limits.day", "¥1.50")
    wait_for(lambda: billed(own) >= Decimal("1.4"))
    assert "¥1.50" in capped(own, session).reason and billed(own) <= Decimal("1.5")
