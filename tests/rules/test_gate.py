"""What the gate answers to a step, a subagent's step, a title and a compaction."""

from decimal import Decimal

import pytest

from dsh_gauge.core.failures.failure import Failure
from dsh_gauge.core.tasks import lifecycle
from dsh_gauge.core.tasks.blockers import Balance, Cap, Outage, Peak, Rate
from dsh_gauge.core.tasks.decisions import Checking, Fail, Go, Held, NeedsMoney, Trying, Until
from dsh_gauge.core.tasks.facts import Memo
from dsh_gauge.core.tasks.gate import Block, ReadFirst, admit
from tests.support.facts import at
from tests.support.tasks import (
    HOME,
    ROOT,
    SCRIPT,
    SUB,
    TRY,
    asked,
    budget,
    call,
    held,
    parked,
    paused,
    payer,
    running,
    settings,
    trying,
    world,
)


def critical(second=0, **fields):
    return world(second, payer("critical", polled_at=0), **fields)


def handoff_step(number, **fields):
    """A step of a root session that has been told `critical` in each step before it."""
    return call(step=number, memo=Memo(1, number - 1, "critical", "a", used=number - 1, hands_off=True), **fields)


@pytest.mark.parametrize("level", ["ok", "low", "unknown"])
@pytest.mark.parametrize("step", [call(prompted=True), call(SUB), handoff_step(9), call(purpose="title")])
def test_every_call_goes_while_nothing_is_wrong(step, level):
    assert admit(step, running(), world(0, payer(level))) == Go()


def test_at_critical_a_root_session_has_four_steps_and_the_fifth_is_paused():
    assert [admit(handoff_step(number), running(), critical()) for number in (1, 2, 3, 4)] == [Go()] * 4
    assert admit(handoff_step(5, again=True), running(), critical()) == Block(Balance("guard"))


def test_at_critical_a_subagent_is_paused_at_once():
    assert admit(call(SUB, again=True), running(), critical()) == Block(Balance("subagents"))


def test_the_root_session_writes_its_handoff_while_its_subagents_wait():
    task = paused(Balance("subagents"))
    assert admit(handoff_step(2), task, critical()) == Go()
    assert admit(call(SUB), task, critical()) == NeedsMoney()
    assert admit(handoff_step(5), task, critical()) == Block(Balance("guard"))
    assert admit(handoff_step(2), held(task), critical()) == Held("user")
    assert admit(handoff_step(2), asked(task, lift=True), critical()) == TRY


@pytest.mark.parametrize("cause", ["handoff", "subagents"])
def test_after_a_handoff_an_automatic_turn_waits_at_the_gate(cause):
    assert admit(call(turn=2), parked(Balance(cause)), critical()) == NeedsMoney()


@pytest.mark.parametrize("step", [handoff_step(5), call(SUB)])
def test_no_work_is_stopped_on_an_old_reading_and_a_slow_read_lets_nothing_through(step):
    assert admit(step, running(), critical()) == ReadFirst()
    assert admit(step, running(), critical(reading_live=True)) == Checking()


def test_a_typed_prompt_is_judged_on_a_live_read_before_it_is_told_critical():
    assert admit(call(prompted=True), running(), critical()) == ReadFirst()
    assert admit(call(prompted=True, again=True), running(), critical(reading_live=True)) == Checking()
    assert admit(call(prompted=True, again=True), running(), critical()) == Go()


def test_a_step_that_is_only_sent_again_or_is_within_its_handoff_waits_for_no_read():
    assert admit(call(prompted=True, memo=Memo(1, 1)), running(), critical()) == Go()
    assert admit(call(prompted=True, failure=Failure("down")), running(), critical()) == Go()
    assert admit(handoff_step(2), running(), critical(600, reading_live=True)) == Go()


def test_a_turn_begins_with_a_live_read_if_the_critical_reading_is_over_a_minute_old():
    assert admit(call(), running(), critical(60)) == Go()
    assert admit(call(), running(), critical(61)) == ReadFirst()
    assert admit(call(), running(), world(0, payer("critical"))) == ReadFirst()


def test_no_guard_stops_a_task_that_the_user_has_lifted_or_that_was_never_warned():
    assert admit(handoff_step(9), running(lifted=True), critical()) == Go()
    assert admit(handoff_step(9), running(), critical(rules=settings(guard=False))) == Go()
    assert admit(call(SUB, prompted=True), running(), critical(rules=settings(snapshots="off"))) == Go()


def test_a_held_task_pauses_at_its_next_call_and_asks_for_no_read():
    assert admit(call(prompted=True), held(running()), critical()) == Held("user")
    assert admit(call(SUB), held(running()), world()) == Held("user")
    assert admit(call(), held(trying(paused(Rate()), 15)), world(15)) == Held("user")


def test_a_waiting_task_sends_only_its_try():
    task = paused(Rate())
    assert admit(call(again=True), task, world(14)) == Until(at(15), "retry")
    assert admit(call(again=True), task, world(15)) == TRY
    assert admit(call(), trying(task, 15), world(15)) == Go()
    assert admit(call(SUB), trying(task, 15), world(15)) == Trying(at(75))


def test_at_critical_a_subagent_leaves_the_try_to_the_root_session():
    step, task = call(SUB, again=True), paused(Outage())
    assert admit(step, task, critical(5, root_is_paused=True)) == NeedsMoney()
    assert admit(step, parked(Outage()), critical(5)) == NeedsMoney()
    assert admit(step, lifecycle.begin_answer(trying(task, 5), ROOT, HOME), critical(5)) == NeedsMoney()
    assert admit(step, task, critical(5)) == Block(Balance("subagents"))
    assert admit(handoff_step(5, again=True), task, critical(5, root_is_paused=True)) == Block(Balance("guard"))


@pytest.mark.parametrize("scope", ["task", "day"])
@pytest.mark.parametrize("session", [ROOT, SUB])
def test_a_call_is_admitted_only_if_its_likely_cost_fits_the_cap(session, scope):
    assert admit(call(session), running(), world(budget=budget(4, scope))) == Go()
    assert admit(call(session), running(), world(budget=budget("4.01", scope))) == Block(Cap(scope, Decimal(5), "CNY"))


def test_a_cap_holds_against_a_lift_a_try_and_snapshots_that_are_off():
    full = world(15, rules=settings(snapshots="off"), budget=budget(5))
    for task in (running(lifted=True), paused(Rate()), trying(paused(Rate()), 15)):
        assert admit(call(), task, full).blocker.kind == "cap"


def test_a_call_near_a_cap_first_sees_what_the_calls_in_flight_have_cost():
    assert admit(call(), running(), world(budget=budget(2, in_flight=3))) == Checking()


def test_a_call_at_peak_prices_begins_a_wait_if_the_user_wants_that():
    assert admit(call(), running(), world(peak_ends_at=at(9))) == Block(Peak())


def test_a_subagent_of_a_script_that_has_ended_fails_rather_than_waits():
    task = parked(Rate(), place=SCRIPT)
    assert admit(call(SUB), task, world(rules=settings(scripts="wait"))) == Fail()


def test_a_title_or_compaction_is_refused_wherever_a_step_would_wait():
    title = call(purpose="title")
    assert admit(title, paused(Rate()), world(15)) == Fail()
    assert admit(title, trying(paused(Rate()), 15, SUB), world(15)) == Fail()
    assert admit(title, held(trying(paused(Rate()), 15)), world(15)) == Fail()
    assert admit(title, running(), world(budget=budget(5))) == Fail()
    assert admit(handoff_step(5, purpose="compaction"), running(), critical()) == Fail()


def test_a_compaction_goes_wherever_its_step_would_go():
    compaction, task = call(purpose="compaction"), trying(paused(Rate()), 15, SUB)
    assert admit(compaction, trying(paused(Rate()), 15), world(15)) == Go()
    assert admit(compaction, lifecycle.begin_answer(task, SUB, HOME), world(15)) == Go()
    assert admit(compaction, paused(Balance("subagents")), critical()) == Go()


def test_a_compaction_that_the_user_asked_for_is_kept_only_from_the_money_of_a_stopped_task():
    compaction, task = call(turn=0, purpose="compaction"), parked(Balance("handoff"))
    assert admit(compaction, task, critical()) == Fail()
    assert admit(compaction, task, critical(rules=settings(guard=False))) == Go()
    assert admit(compaction, running(), critical()) == Go()
    assert admit(compaction, held(task), world(budget=budget(5))) == Go()
