"""How a task changes with failures, replies, holds, picks and the passing of time."""

import msgspec
import pytest
from msgspec.structs import replace

from dsh_gauge.core.settings import ResumeSettings
from dsh_gauge.core.tasks import lifecycle
from dsh_gauge.core.tasks.blockers import Balance, Outage, Peak, Quota, Rate, User
from dsh_gauge.core.tasks.decide import decide
from dsh_gauge.core.tasks.decisions import Go, Held, Until
from dsh_gauge.core.tasks.facts import Subagent
from dsh_gauge.core.tasks.task import Handoff, Task, Trial, Wait
from tests.support.facts import at
from tests.support.tasks import (
    DAY,
    HOME,
    HOUR,
    OTHER,
    ROOT,
    SCRIPT,
    SUB,
    TASK_CAP,
    TRY,
    answered,
    asked,
    held,
    parked,
    paused,
    prompt,
    refused,
    running,
    trying,
    with_wait,
    world,
)

HELPER = Subagent("Write the tests", SUB)


def aged(task, second, plan_reset=None, **settings):
    return lifecycle.let_time_pass(task, ResumeSettings(**settings), plan_reset, at(second))


def test_a_failure_begins_a_wait_on_its_route():
    assert paused(Rate(), 7).waits == {HOME: Wait(HOME, Rate(), at(7), at(7), ("rate",))}


def test_one_wait_lasts_through_all_its_tries_whatever_they_meet():
    task = refused(refused(paused(Outage()), 5, Rate()), 20, Outage())
    kinds = "outage", "rate"
    expected = Wait(HOME, Outage(), at(0), at(20), kinds, tries=1, probes=1, tried_at=at(20), try_failed=True)
    assert task.waits == {HOME: expected}
    assert lifecycle.block(task, SUB, HOME, Outage(), at(20)) == task


def test_a_new_failure_uses_up_a_request_to_go_at_once():
    task = with_wait(asked(paused(Rate())), hurried=True)
    assert lifecycle.block(task, ROOT, HOME, Rate(), at(0)) == paused(Rate())
    assert trying(task, 1) == with_wait(paused(Rate()), trial=Trial(ROOT, at(1)))


def test_a_task_with_its_counts_survives_being_stored():
    task = trying(refused(parked(Quota(at(9), reason="Used up"), stranded=(prompt("p"),)), 15), 75)
    assert msgspec.json.decode(msgspec.json.encode(task), type=Task) == task


@pytest.mark.parametrize("blocker", [TASK_CAP, Peak(), User()])
def test_going_on_after_our_own_stop_counts_as_no_try(blocker):
    assert trying(paused(blocker), 9) == with_wait(paused(blocker), trial=Trial(ROOT, at(9)))


def test_a_call_that_was_out_before_the_try_settles_nothing():
    task = trying(paused(Rate()), 15)
    assert lifecycle.block(task, SUB, HOME, Outage(), at(16)) == task
    assert lifecycle.begin_answer(task, SUB, HOME) == task
    assert lifecycle.take_reply(task, SUB, HOME) == task


def test_after_a_handoff_the_task_waits_for_money_whatever_becomes_of_its_subagents_calls():
    task = parked(Balance("handoff"))
    assert lifecycle.block(task, SUB, HOME, Outage(), at(9)) == task
    assert lifecycle.block(task, ROOT, HOME, Outage(), at(9)).waits[HOME].blocker == Outage()
    assert lifecycle.block(trying(task, 9, SUB), SUB, HOME, Outage(), at(9)).waits[HOME].trial is None
    task = lifecycle.block(trying(paused(Balance("subagents")), 1, SUB), ROOT, HOME, Balance("handoff"), at(2))
    assert (task.waits[HOME].blocker, task.waits[HOME].trial) == (Balance("handoff"), None)


def test_a_reply_that_was_no_try_ends_no_wait():
    for task in (paused(Rate()), running()):
        assert lifecycle.take_reply(lifecycle.begin_answer(task, ROOT, HOME), ROOT, HOME) == task


def test_once_the_try_is_answered_any_call_of_the_task_ends_or_renews_the_wait():
    task = lifecycle.begin_answer(trying(paused(Rate()), 15), ROOT, HOME)
    assert lifecycle.take_reply(task, SUB, HOME).waits == {}
    assert lifecycle.block(task, SUB, HOME, Rate(), at(16)).waits[HOME].trial is None


def test_the_start_of_a_reply_proves_nothing_where_replies_are_cut_short():
    task = trying(paused(Outage(billed=True)), 15)
    assert lifecycle.begin_answer(task, ROOT, HOME) == task
    assert lifecycle.take_reply(task, ROOT, HOME).waits == {}


def test_a_reply_ends_only_the_wait_on_its_own_route():
    task = lifecycle.block(paused(Rate()), SUB, OTHER, Quota(), at(1))
    assert list(answered(task, 15).waits) == [OTHER]


def test_replies_on_another_route_say_nothing_about_a_wait_that_has_just_ended():
    task = answered(paused(Rate()), 15)
    assert lifecycle.take_reply(task, SUB, OTHER) == task


@pytest.mark.parametrize(("replies", "since"), [(1, 0), (2, 0), (3, 99)])
def test_a_provider_that_answers_once_or_twice_and_then_refuses_has_not_ended_the_wait(replies, since):
    task = answered(refused(paused(Outage()), 5), 20)
    for _ in range(replies - 1):
        task = lifecycle.take_reply(task, ROOT, HOME)
    task = lifecycle.block(task, ROOT, HOME, Outage(), at(99))
    assert task.waits[HOME] == Wait(HOME, Outage(), at(since), at(99), ("outage",))
    assert task.recent_wait is None


@pytest.mark.parametrize(("route", "blocker"), [(OTHER, Rate()), (HOME, TASK_CAP)])
def test_a_cap_or_a_stop_on_another_route_is_always_a_new_wait(route, blocker):
    before = answered(paused(Rate()), 15)
    task = lifecycle.block(before, ROOT, route, blocker, at(16))
    assert (task.waits[route].since, task.recent_wait) == (at(16), before.recent_wait)


def test_a_parked_task_is_still_woken_when_its_subagents_try_gets_through():
    task = lifecycle.take_reply(trying(refused(parked(Rate()), 15), 75, SUB), SUB, HOME)
    assert task.parked and task.waits[HOME].tries == 0
    assert decide(task, world(76)) == Go()


def test_dead_subagents_and_an_old_handoff_are_kept_until_the_root_session_has_read_of_them():
    notes = {"dead": (HELPER,), "handoff": Handoff("GOAL.md")}
    assert lifecycle.take_reply(running(**notes), ROOT, HOME) == running()
    assert lifecycle.take_reply(running(**notes), SUB, HOME) == running(**notes)
    assert lifecycle.take_reply(parked(Rate(), **notes), ROOT, HOME) == parked(Rate(), **notes)
    writing = running(handoff=Handoff("GOAL.md", under_way=True))
    assert lifecycle.take_reply(writing, ROOT, HOME) == writing


def test_hold_makes_a_running_task_wait_and_resume_leaves_no_trace_of_that():
    task = held(running(), second=7)
    assert task.waits == {HOME: Wait(HOME, User(), at(7), at(7), ("user",))}
    assert asked(task) == running()


def test_a_hold_outlives_the_turn_and_resume_then_wakes_the_task():
    task = lifecycle.park(held(running()))
    assert decide(task, world(DAY)) == Held("user")
    assert decide(asked(task), world()) == TRY


def test_a_task_that_is_held_during_its_try_still_waits_for_resume_after_the_reply():
    task = lifecycle.take_reply(held(trying(paused(Rate()), 15)), ROOT, HOME)
    assert task.waits[HOME].blocker == User() and decide(task, world(16)) == Held("user")
    assert decide(asked(task), world(16)) == Go()


def test_resume_reaches_the_waits_of_subagents_too():
    task = asked(lifecycle.block(held(running()), SUB, OTHER, Rate(), at(0)))
    assert decide(task, world(route=OTHER)) == TRY


def test_hold_takes_back_an_earlier_resume_now():
    assert held(asked(parked(Rate()))) == replace(parked(Rate()), hold="user")


@pytest.mark.parametrize("holder", ["user", "attempts", "age", "interrupted", "failed", "fork"])
def test_the_user_ends_any_hold_and_a_model_ends_none(holder):
    task = held(parked(Rate(), failure="Invalid API key"), holder)
    assert asked(task, "model") == task
    for by in ("person", "prompt"):
        assert asked(task, by) == with_wait(parked(Rate()), asked_by=by)


def test_a_models_request_does_not_replace_the_users():
    assert asked(asked(paused(Rate())), "model").waits[HOME].asked_by == "person"
    assert asked(asked(paused(Rate()), "model")).waits[HOME].asked_by == "person"


def test_asking_during_a_try_queues_no_second_one():
    task = trying(paused(Rate()), 15)
    assert asked(task) == task


def test_a_lift_is_only_for_a_wait_for_money_and_lasts_until_the_money_really_ends():
    assert not asked(paused(Rate()), lift=True).lifted
    assert not asked(paused(Balance("guard"))).lifted
    lifted = asked(paused(Balance("guard")), lift=True)
    assert asked(lifted, "prompt").lifted and refused(lifted, 1, Outage()).lifted
    assert refused(lifted, 1, Balance()).lifted is False


def test_a_scripts_task_is_left_to_its_script():
    task = parked(Rate(), place=SCRIPT)
    assert decide(task, world(HOUR)) == Held("one_shot")
    assert asked(task) == held(task) == task
    assert asked(task, "prompt").hold is None


def test_at_max_attempts_a_task_is_held_and_its_own_resume_begins_the_count_anew():
    once = refused(parked(Rate()), 15)
    twice = refused(once, 75)
    assert aged(once, 80, max_attempts=2) == once
    assert aged(once, 80, max_attempts=1).hold == "attempts"
    assert aged(twice, 80) == twice
    task = aged(twice, 80, max_attempts=2)
    assert task == replace(twice, hold="attempts")
    assert asked(task, second=90).waits[HOME].tries == 0
    assert asked(held(twice), second=90).waits[HOME].tries == 2


def test_after_72_hours_a_task_is_held_and_resume_gives_it_72_more():
    task = parked(Balance())
    assert aged(task, 72 * HOUR) == task
    old = aged(task, 72 * HOUR + 1, plan_reset=at(9 * DAY))
    assert old == replace(task, hold="age")
    again = refused(asked(old, second=80 * HOUR), 80 * HOUR)
    assert [aged(again, hours * HOUR).hold for hours in (152, 153)] == [None, "age"]


def test_time_takes_nothing_from_a_task_that_runs_is_held_is_asked_for_or_is_trying():
    task = parked(Rate())
    for unchanged in (running(), held(task), asked(task), trying(task, 15)):
        assert aged(unchanged, 9 * DAY, max_attempts=1) == unchanged


@pytest.mark.parametrize(("stated", "of_plan"), [(at(6 * DAY), None), (None, at(6 * DAY))])
def test_a_known_reset_earns_one_try_however_late_and_the_72_hours_count_from_it(stated, of_plan):
    task = parked(Quota(stated))
    for untried in (task, refused(task, DAY), with_wait(refused(task, 6 * DAY), hurried=True)):
        assert aged(untried, 30 * DAY, of_plan).hold is None
    assert [aged(refused(task, 6 * DAY), second, of_plan).hold for second in (9 * DAY, 9 * DAY + 1)] == [None, "age"]


@pytest.mark.parametrize(
    ("blocker", "expected"),
    [(Rate(), Until(at(15 - DAY), "retry")), (Rate(at(40)), Until(at(40 - DAY), "reset"))],
)
def test_a_clock_set_back_makes_no_wait_longer(blocker, expected):
    assert decide(aged(parked(blocker), -DAY), world(-DAY)) == expected


def test_a_clock_set_back_leaves_nothing_that_has_happened_in_the_future():
    wait = aged(trying(paused(Outage(billed=True)), 15), -DAY).waits[HOME]
    assert {wait.since, wait.stopped_at, wait.tried_at, wait.trial.at} == {at(-DAY)}


def test_picking_another_model_moves_the_wait_to_its_route_and_tries_that_at_once():
    task = trying(refused(refused(paused(Outage()), 5, Rate()), 20), 80)
    moved = lifecycle.move(task, HOME, OTHER)
    assert moved.waits == {OTHER: Wait(OTHER, Rate(), at(0), at(20), ("outage", "rate"), hurried=True)}
    assert decide(moved, world(81, route=OTHER)) == TRY
    assert lifecycle.move(running(), HOME, OTHER) == running()


def test_the_reset_that_one_provider_stated_does_not_hold_for_the_next():
    task = trying(lifecycle.move(paused(Quota(at(4 * DAY))), HOME, OTHER), 1, route=OTHER)
    task = lifecycle.block(task, ROOT, OTHER, Quota(), at(1))
    assert decide(task, world(1, route=OTHER)) == Until(at(3 * HOUR + 5), "hours")


def test_a_wait_that_was_only_for_subagents_is_deserted_once_they_have_gone():
    def is_deserted(task, route):
        return lifecycle.is_deserted(task, task.waits[route])

    assert is_deserted(paused(Rate(), route=OTHER), OTHER)
    assert is_deserted(paused(Balance("subagents")), HOME)
    assert is_deserted(lifecycle.block(parked(Rate()), SUB, OTHER, Rate(), at(1)), OTHER)
    assert not is_deserted(paused(Rate()), HOME)
    assert not is_deserted(paused(Rate(), route=OTHER, subagents=(HELPER,)), OTHER)
    assert not is_deserted(held(paused(Rate(), route=OTHER)), OTHER)
    assert not is_deserted(parked(Rate(), route=OTHER), OTHER)


def test_a_wait_is_not_deserted_while_the_root_session_makes_its_try():
    task = paused(Balance("subagents"))
    assert not lifecycle.is_deserted(trying(task, 9), trying(task, 9).waits[HOME])
    assert lifecycle.is_deserted(trying(task, 9, SUB), trying(task, 9, SUB).waits[HOME])


def test_a_tasks_main_wait_is_its_root_sessions_or_else_the_oldest():
    task = lifecycle.block(paused(Rate(), 5, route=OTHER), SUB, "kimi", Quota(), at(1))
    assert task.main_wait.route == "kimi"
    assert lifecycle.block(task, ROOT, HOME, Rate(), at(9)).main_wait.route == HOME
    assert running().main_wait is None
