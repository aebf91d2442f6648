"""What people do around a wait: they type, stop, hold, fork and pick another model."""

from decimal import Decimal

import pytest

from dsh_gauge.demo.harness import wait_for
from dsh_gauge.demo.provider import Call, Say
from tests.support.stack import snapshots
from tests.support.stories import GOAL, PASSED, STUBBORN, WEEKLY, Slow, drain, subagent, typing


def waiting(stack):
    return [task.session for task in stack.gauge.refresh().tasks]


def test_a_prompt_typed_just_after_a_top_up_is_not_told_critical_and_no_wake_follows(stack):
    session = stack.park()
    stack.provider.balance = Decimal(20)
    stack.harness.turn(session, "go on")
    stack.finished(session)
    stack.settle(session)
    _, request = stack.requests(session)
    [snapshot] = snapshots(request.new_texts)
    assert "go on" in request.new_texts and "level: ok. ¥20.00 left" in snapshot and PASSED in snapshot
    assert not stack.resumes(session)
    stack.gauge.told(session, "parked_balance", "taken_over", "resumed")


def test_a_prompt_in_a_fresh_session_is_judged_on_a_live_read(stack):
    stack.set_balance("0.20")
    stack.provider.balance = Decimal(20)
    session = stack.session()
    stack.harness.turn(session, "work")
    [request] = stack.requests(session)
    assert "level: ok" in snapshots(request.new_texts)[0] and stack.gauge.events(session) == []


@pytest.mark.parametrize("mode", ["queue", "steer"])
def test_a_prompt_typed_into_a_parked_task_waits_and_then_goes_first_in_place_of_the_wake(stack, mode):
    session = stack.session(typing(stack, "then add tests", then=drain(stack, Call())), Say("Please top up"))
    stack.harness.turn(session, "work")
    stack.gauge.task(session, paused=False)
    stack.prompt(session, "Never mind, drop this task", mode=mode)
    stack.gauge.task(session, paused=True, wait="top_up")
    assert len(stack.requests(session)) == 2 and stack.harness.do("queue", session) == ["then add tests"]
    stack.set_balance("20")
    stack.finished(session)
    typed, queued = stack.requests(session)[2:]
    assert "Never mind, drop this task" in typed.new_texts and "then add tests" not in typed.texts
    assert "then add tests" in queued.new_texts and not stack.resumes(session)


def test_a_prompt_typed_into_a_parked_task_arms_its_goal_again(stack):
    session = stack.session(drain(stack, GOAL), Say("Please top up"))
    stack.harness.turn(session, "work")
    stack.gauge.task(session, paused=False)
    stack.prompt(session, "ok, topping up")
    stack.gauge.task(session, paused=True, wait="top_up")
    stack.set_balance("20")
    wait_for(lambda: stack.harness.do("goal", session)["phase"] != "active")
    assert stack.harness.do("goal", session)["roundsStarted"] == 2


def test_a_prompt_typed_into_a_paused_task_causes_a_try_and_is_read_by_the_next_step(stack):
    session = stack.prompt(stack.session(WEEKLY, Call(), Say()))
    stack.gauge.task(session, wait="hours")
    stack.harness.turn(session, "use the small grammar")
    assert ["use the small grammar" in request.new_texts for request in stack.requests(session)] == [False, False, True]
    assert len(stack.endings(session)) == 1


def test_stop_ends_a_pause_and_keeps_the_queue(stack):
    session = stack.prompt(stack.session(typing(stack, "then add tests", then=WEEKLY)))
    stack.gauge.task(session, wait="hours")
    stack.harness.do("cancel", session)
    stack.finished(session)
    assert "No task is waiting" in stack.gauge.run("resume")
    assert len(stack.requests(session)) == 1 and stack.harness.do("queue", session) == ["then add tests"]
    stack.gauge.told(session, "parked_quota", "stopped")


@pytest.mark.parametrize("how", ["stop", "forget"])
@pytest.mark.parametrize("parent", ["idle", "paused"])
def test_ending_a_task_ends_its_paused_subagents_and_their_end_starts_nothing(stack, parent, how):
    stack.subagent_script = lambda _: WEEKLY
    last = (lambda _: stack.gauge.task(session) and Call()) if parent == "paused" else Say("Waiting for it")
    first_reply = Slow(WEEKLY)
    stack.subagent_script = first_reply
    session = stack.session(
        subagent("Lexer"), lambda request: first_reply.answer() or (last(request) if callable(last) else last)
    )
    stack.prompt(session)
    stack.gauge.task(session, wait="hours")
    if parent == "idle":
        stack.harness.do("idle", session)
    stack.settle(session)
    stack.harness.do("cancel", session) if how == "stop" else stack.gauge.run("forget", session)
    stack.heard_from_subagent(session)
    stack.settle(session)
    assert not waiting(stack) and len(stack.provider.requests) == 3
    stack.harness.turn(session, "What happened?")
    assert "was stopped before it finished" in str(stack.requests(session)[-1].texts)


def test_stopping_an_idle_parked_session_changes_nothing(stack):
    session = stack.park()
    stack.harness.do("cancel", session)
    stack.set_balance("10")
    stack.finished(session)
    assert len(stack.resumes(session)) == 1


def test_stopping_a_woken_turn_wins(stack):
    slow = Slow()
    session = stack.park(slow)
    stack.set_balance("10")
    slow.reached()
    stack.harness.do("cancel", session)
    stack.gauge.gone(session)
    slow.answer()
    stack.gauge.told(session, "parked_balance", "stopped")


def test_archiving_ends_the_wait(stack):
    session = stack.park()
    stack.harness.do("archive", session)
    stack.gauge.told(session, "parked_balance", "archived")


@pytest.mark.parametrize("wait", ["pause", "park"])
def test_a_held_task_starts_only_by_its_own_resume(stack, wait):
    held, other = getattr(stack, wait)(), getattr(stack, wait)()
    stack.gauge.run("hold", held)
    stack.set_balance("10")
    stack.finished(other)
    assert "No task is waiting" in stack.gauge.run("resume")
    assert stack.gauge.task(held).state == "held" and len(stack.requests(held)) == 1
    stack.gauge.run("resume", held)
    stack.finished(held)
    assert len(stack.requests(held)) == 2


def test_running_tasks_are_held_at_their_next_call_and_go_on_in_place(stack):
    slow = Slow(Call())
    session = stack.prompt(stack.session(slow, Say()))
    slow.reached()
    assert "Held 1 task" in stack.gauge.run("hold", "--all")
    slow.answer()
    wait_for(lambda: "assistant/attempt" in str(stack.harness.do("events", session)))
    assert stack.gauge.task(session, kind="user", state="held", paused=True) and len(stack.requests(session)) == 1
    stack.gauge.run("resume", "--all")
    stack.finished(session)
    assert len(stack.requests(session)) == 2 and stack.endings(session) == [{"kind": "completed"}]


def test_a_hold_lasts_when_the_app_is_killed_before_the_next_call(own):
    slow = Slow(Call())
    session = own.start().prompt(own.session(slow, Say()))
    slow.reached()
    own.gauge.run("hold", session)
    own.gauge.stop(kill=True)
    slow.answer()
    wait_for(lambda: "assistant/attempt" in str(own.harness.do("events", session)))
    assert own.gauge.start().task(session, state="held") and len(own.requests(session)) == 1
    own.connected().gauge.run("resume", session)
    own.finished(session)
    assert len(own.requests(session)) == 2


@pytest.mark.parametrize("wait", ["pause", "park"])
def test_picking_another_model_moves_the_wait_to_its_route(stack, wait):
    session = getattr(stack, wait)()
    stack.replies[""] = [Call(), Say()]
    stack.harness.do("pick", session, provider="glm", model="glm-5")
    stack.finished(session)
    assert len(stack.requests(session)) == 1 and len(stack.other.requests) == 2
    assert "Port the parser" in stack.other.requests[0].texts
    assert (PASSED in str(stack.other.requests[0].new_texts)) == (wait == "park")


def test_paused_subagents_follow_the_model_that_the_user_picks(stack):
    stack.subagent_script = lambda _: WEEKLY
    session = stack.prompt(stack.session(subagent("Lexer"), WEEKLY))
    stack.gauge.task(session, wait="hours")
    stack.settle(session)
    stack.harness.do("pick", session, provider="glm", model="glm-5")
    stack.heard_from_subagent(session)
    assert any("Do: Lexer" in str(request.new_texts) for request in stack.other.requests)
    assert not stack.provider.requests[1:] or all(request.refused for request in stack.provider.requests[1:])


def test_working_in_a_fork_holds_the_original(stack):
    session = stack.park()
    fork = stack.harness.do("fork", session)
    stack.provider.balance = Decimal(10)
    stack.gauge.run("config", "set", "resume.enabled", "off")
    stack.harness.turn(fork, "go on here")
    stack.gauge.run("config", "set", "resume.enabled", "on")
    stack.gauge.task(session, wait="held_fork")
    stack.settle(session)
    assert len(stack.requests(session)) == 1 and len(stack.requests(fork)) == 1


def test_resume_now_lifts_the_guard_only_for_the_task_that_it_is_typed_in(stack):
    typed_in, other = stack.park(*STUBBORN, Call(), Say()), stack.park()
    assert "name it" in stack.gauge.run("resume") and len(stack.provider.requests) == 2
    stack.harness.do("command", typed_in, line="/quota-resume now")
    stack.finished(typed_in)
    lifted = stack.requests(typed_in)[1:]
    assert len(lifted) == 6 and "lifts critical for this task" in snapshots(lifted[0].new_texts)[0]
    assert stack.gauge.task(other, wait="top_up") and len(stack.requests(other)) == 1


def test_a_model_lifts_nothing_and_starts_nothing_while_resuming_is_off(stack):
    parked = stack.park()
    ask = Call("quota_autoresume", {"action": "resume_now", "sessionId": parked})
    stack.replies[""] = [ask, Say(), ask, Say()]
    helper = stack.harness.create("session-helper", "glm", "glm-5")
    stack.harness.turn(helper, "resume it")
    stack.gauge.task(parked, wait="top_up")
    stack.gauge.run("config", "set", "resume.enabled", "off")
    stack.set_balance("20")
    stack.harness.turn(helper, "resume it")
    assert "switched automatic resuming off" in stack.other.requests[-1].new_texts[0]
    stack.settle(parked)
    assert stack.gauge.task(parked, wait="manual") and len(stack.requests(parked)) == 1


def test_a_model_cannot_end_a_task_unless_the_user_has_typed(stack):
    parked = stack.park()
    stack.replies[""] = [Call("quota_autoresume", {"action": "forget", "sessionId": parked}), Say()]
    helper = stack.harness.create("session-tidy", "glm", "glm-5")
    stack.harness.do("remind", helper, text="Tidy up")
    stack.harness.do("idle", helper)
    assert "Only the user" in stack.other.requests[-1].new_texts[0] and waiting(stack) == [parked]
