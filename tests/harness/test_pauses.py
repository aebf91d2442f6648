"""Waiting in place after a failure, in a real Harness that keeps running."""

import json
import threading
import time
from datetime import UTC, datetime, timedelta

import pytest

from dsh_gauge.demo.harness import wait_for
from dsh_gauge.demo.provider import Call, Fault, Page, Say, refusal
from tests.support.stories import BAD_KEY, DOWN, GOAL, NO_MONEY, WEEKLY, Slow, plan_page, run_dry, subagent, typing

PORTAL = "<!DOCTYPE html><html><head><title>Hotel Wi-Fi</title></head><body>Accept the terms</body></html>"


def test_a_refused_call_pauses_and_a_top_up_alone_repeats_it(stack):
    session = stack.pause()
    [task] = json.loads(stack.gauge.run("status", "--json"))["tasks"]
    assert task | {"session": session, "route": "deepseek-official", "kind": "balance", "state": "waiting"} == task
    assert (task["reason"], task["resume_at"], task["attempts"], task["command"]) == (
        "Insufficient Balance",
        None,
        0,
        None,
    )
    stack.provider.balance = 10
    stack.finished(session)
    refused, repeated = stack.requests(session)
    assert refused.body["messages"] == repeated.body["messages"]
    assert stack.endings(session) == [{"kind": "completed"}] and not stack.resumes(session)
    stack.gauge.told(session, "parked_balance", "resumed")


@pytest.mark.parametrize(
    "fault",
    [
        DOWN,
        Fault("reset"),
        Fault("cut"),
        Page(502, "<html><h1>Bad Gateway</h1></html>"),
        Page(200, PORTAL, {"Content-Type": "text/html"}),
        Page(403, PORTAL, {"Content-Type": "text/html"}),
        Page(511, PORTAL, {"Content-Type": "text/html"}),
    ],
)
@pytest.mark.parametrize("route", ["deepseek-official", "glm"])
def test_every_kind_of_outage_pauses(stack, route, fault):
    session = stack.prompt(stack.session(fault, route=route))
    assert stack.gauge.task(session, paused=True).kind == "outage"
    stack.gauge.call("resume")
    stack.finished(session)
    assert stack.endings(session) == [{"kind": "completed"}]


def test_an_outage_is_tried_again_by_itself_and_is_not_all_good(stack):
    session = stack.prompt(stack.session(DOWN))
    task = stack.gauge.task(session, wait="retry")
    assert task.resume_at - task.parked_at == timedelta(seconds=5)
    assert stack.gauge.run("status").startswith("The provider cannot be reached · 1 task waiting")
    stack.finished(session)
    assert len(stack.requests(session)) == 2


def test_a_try_that_was_billed_waits_for_the_ladder(stack):
    session = stack.prompt(stack.session(Fault("cut")))
    task = stack.gauge.task(session, wait="retry")
    assert task.resume_at - task.parked_at == timedelta(seconds=15)


def test_a_try_costs_one_request_however_many_tasks_and_subagents_wait(stack):
    released = threading.Event()
    stack.subagent_script = lambda _: released.wait(60) and (stack.provider.outage or Say())
    parent = stack.session(subagent("Lexer"), subagent("Parser"), Say("Waiting for them"))
    stack.harness.turn(parent, "work")
    wait_for(lambda: len(stack.subagent_requests()) == 2)
    stack.provider.outage = DOWN
    released.set()
    sessions = [parent, *(stack.prompt(stack.session()) for _ in range(3))]
    wait_for(lambda: len(stack.gauge.status().tasks) == 4)
    wait_for(lambda: [task.attempts for task in stack.gauge.status().tasks if task.wait == "retry"].count(1) == 1)
    stack.settle(parent)
    assert len(stack.provider.requests) == 3 + 2 + 3 + 1
    stack.provider.outage = None
    for session in sessions:
        stack.finished(session)
    wait_for(lambda: str(stack.requests(parent)[-1].texts).count("finished and will do no further work") == 2)
    assert len([request for request in stack.subagent_requests() if not request.refused]) == 2


def test_many_clicks_on_resume_send_one_request_and_the_task_is_resuming_until_the_reply(stack):
    slow = Slow()
    session = stack.pause(slow)
    stack.provider.balance = 10
    clicks = [threading.Thread(target=stack.gauge.call, args=("resume",)) for _ in range(13)]
    for click in clicks:
        click.start()
    slow.reached()
    stack.gauge.run("resume", session)
    assert stack.gauge.task(session).state == "resuming"
    slow.answer()
    stack.finished(session)
    assert len(stack.requests(session)) == 2


def test_a_provider_that_answers_every_other_call_is_one_wait(stack):
    session = stack.prompt(stack.session(NO_MONEY, Call(), NO_MONEY, Call(), NO_MONEY, Say()))
    for refusals in (1, 3, 5):
        wait_for(lambda refusals=refusals: len(stack.requests(session)) == refusals)
        stack.gauge.task(session, wait="retry")
        stack.gauge.call("resume")
    stack.finished(session)
    stack.gauge.told(session, "parked_balance", "resumed")


def test_an_auth_error_fails_the_turn_at_once(stack):
    session = stack.session(refusal(401, "Authentication Fails, Your api key: ****cdef is invalid"))
    stack.harness.turn(session, "work")
    assert stack.endings(session)[0]["kind"] == "error" and not stack.gauge.refresh().tasks


def test_a_try_that_fails_for_good_is_held_as_failed_with_its_prompts(stack):
    session = stack.prompt(stack.session(typing(stack, "then add tests", then=WEEKLY), BAD_KEY))
    stack.gauge.task(session, wait="hours")
    stack.gauge.run("resume")
    task = stack.gauge.task(session, wait="held_failed")
    assert (task.state, task.reason) == ("held", "Invalid API key")
    assert stack.gauge.run("status").startswith("A task failed")
    assert stack.harness.do("queue", session) == ["then add tests"]
    stack.gauge.run("resume", session)
    stack.finished(session)
    assert ["then add tests" in request.new_texts for request in stack.paid(session)] == [False, True]


def test_a_stated_reset_ends_the_pause_on_a_route_with_no_account(stack):
    reset = datetime.now(UTC).replace(microsecond=0) + timedelta(seconds=2)
    beijing = f"{reset + timedelta(hours=8):%Y-%m-%d %H:%M:%S}"
    session = stack.prompt(
        stack.session(refusal(429, f"已达到 5 小时的使用上限。您的限额将在 {beijing} 重置。"), route="glm")
    )
    task = stack.gauge.task(session)
    assert (task.kind, task.resume_at) == ("quota", reset + timedelta(seconds=5))
    stack.finished(session)
    assert stack.other.requests[-1].at >= task.resume_at.timestamp()


def test_the_plans_own_reset_is_used_when_the_error_states_none(stack):
    reset = int(time.time()) + 4
    stack.other.pages = plan_page(100, reset * 1000)
    stack.gauge.run("config", "set", "routes.glm.provider", "zhipu")
    session = stack.prompt(stack.session(refusal(403, "You've reached your usage limit for this cycle."), route="glm"))
    assert stack.gauge.task(session, wait="reset").resume_at.timestamp() == reset + 5
    stack.finished(session)
    assert len(stack.other.requests) == 2


def test_a_plan_that_is_seen_to_refill_beats_a_stated_reset(stack):
    stack.other.pages = plan_page(100)
    stack.gauge.run("config", "set", "routes.glm.provider", "zhipu")
    stack.gauge.refresh()
    session = stack.prompt(stack.session(refusal(429, "Weekly limit reached. Resets in 4 days"), route="glm"))
    stack.gauge.task(session, wait="reset")
    stack.other.pages = plan_page(20)
    stack.gauge.refresh()
    stack.finished(session)


def test_a_goal_and_queued_prompts_go_on_in_order_after_a_pause(stack):
    session = stack.prompt(stack.session(GOAL, typing(stack, "drop me", "then add tests", then=run_dry(stack))))
    stack.gauge.task(session, paused=True)
    assert stack.harness.do("goal", session)["activation"] == "armed"
    stack.harness.do("edit_queue", session)
    stack.set_balance("10")
    wait_for(lambda: stack.harness.do("goal", session)["phase"] != "active")
    texts = stack.requests(session)[-1].texts
    assert [texts.count(text) for text in ("drop me", "then add tests")] == [0, 1]
    assert "then add tests" not in stack.paid(session)[1].texts and not stack.resumes(session)
    assert stack.harness.do("goal", session)["roundsStarted"] == 2


def test_a_refused_subagent_goes_on_in_place_and_its_parent_never_hears_of_it(stack):
    started = Slow(Call())
    stack.subagent_script = lambda request: (
        started(request) if len(stack.subagent_requests()) == 1 else Say("Lexer done")
    )
    session = stack.session(subagent("Lexer tests"), Say("Waiting for it"))
    stack.harness.turn(session, "work")
    started.reached()
    stack.provider.balance = 0
    started.answer()
    assert stack.gauge.task(session, paused=True).kind == "balance"
    stack.set_balance("10")
    stack.heard_from_subagent(session)
    told = " ".join(stack.requests(session)[-1].new_texts)
    assert "Lexer done" in told and "failed" not in told and not stack.resumes(session)


def test_a_subagent_that_waits_on_another_route_does_not_hold_up_its_parent(stack):
    stack.subagent_script = child = Slow(WEEKLY)
    session = stack.session(subagent("Lexer"), Say("Waiting for it"))
    stack.harness.turn(session, "work")
    child.reached()
    stack.harness.do("pick", session, provider="glm", model="glm-5")
    child.answer()
    stack.gauge.task(session, route="deepseek-official", kind="quota")
    stack.replies[""] = [Call(), Say()]
    stack.harness.do("remind", session, text="Meanwhile, tidy up")
    stack.harness.do("idle", session)
    assert len(stack.other.requests) == 2 and stack.gauge.task(session, wait="hours")
    stack.subagent_script = lambda _: Say("Lexer done")
    stack.gauge.run("resume")
    stack.heard_from_subagent(session)
    assert "Lexer done" in str(stack.other.requests[-1].new_texts)
