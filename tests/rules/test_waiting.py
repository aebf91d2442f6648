"""How long a task waits for each kind of blocker."""

from decimal import Decimal

import pytest

from dsh_gauge.core.tasks import lifecycle
from dsh_gauge.core.tasks.blockers import Balance, Interrupted, Outage, Peak, Quota, Rate
from dsh_gauge.core.tasks.decide import decide
from dsh_gauge.core.tasks.decisions import Capped, Checking, Go, Held, Hindered, Manual, NeedsMoney, Trying, Until
from dsh_gauge.core.tasks.world import Line
from tests.support.facts import at
from tests.support.tasks import (
    DAY,
    DAY_CAP,
    HOME,
    HOUR,
    OTHER,
    ROOT,
    SUB,
    TASK_CAP,
    TRY,
    answered,
    asked,
    budget,
    held,
    parked,
    paused,
    payer,
    refused,
    running,
    settings,
    trying,
    with_wait,
    world,
)


def times_of_tries(task, count, blocker=None):
    """The seconds at which tries go out, if each of them fails."""
    times = [0]
    for _ in range(count):
        second = (decide(task, world(times[-1])).at - at(0)).total_seconds()
        assert decide(task, world(second)) == TRY
        task = refused(task, second, blocker)
        times.append(second)
    return times[1:]


def test_a_task_with_no_wait_on_the_route_goes():
    assert decide(running(), world()) == Go()
    assert decide(paused(Rate(), route=OTHER), world()) == Go()


@pytest.mark.parametrize("stopped", [paused, parked])
@pytest.mark.parametrize("blocker", [Rate(), Rate(at(15)), Balance(), Outage(billed=True)])
def test_tries_back_off_by_the_ladder_whatever_the_provider_states(stopped, blocker):
    assert times_of_tries(stopped(blocker), 5) == [15, 75, 375, 2175, 3975]


def test_an_outage_is_tried_after_5_15_and_30_seconds_then_each_minute_for_an_hour_then_every_five():
    times = times_of_tries(paused(Outage()), 80)
    gaps = {earlier: later - earlier for earlier, later in zip([0, *times], times, strict=False)}
    assert list(gaps.values())[:3] == [5, 15, 30]
    assert all(50 <= gap <= 60 for second, gap in gaps.items() if 50 <= second < HOUR)
    assert {gap for second, gap in gaps.items() if second > HOUR + 120} == {300}


def test_an_outage_is_tried_as_soon_as_the_machine_wakes_and_its_gaps_begin_anew():
    task = lifecycle.wake_up(refused(refused(paused(Outage()), 5), 20))
    assert decide(task, world(21)) == TRY
    assert not task.waits[HOME].try_failed
    assert decide(refused(task, 21), world(21)) == Until(at(36), "retry")


@pytest.mark.parametrize("blocker", [Rate(), Outage(billed=True), Quota()])
def test_waking_the_machine_hurries_no_try_that_may_cost_money(blocker):
    assert lifecycle.wake_up(paused(blocker)) == paused(blocker)


def test_the_ladder_does_not_hold_back_a_try_that_costs_nothing():
    assert decide(refused(paused(Rate()), 15, Outage()), world(15)) == Until(at(20), "retry")


def test_throttling_waits_for_the_stated_delay():
    assert decide(paused(Rate(at(40))), world(39)) == Until(at(40), "reset")
    assert decide(paused(Rate(at(40))), world(40)) == TRY
    assert decide(refused(paused(Rate()), 15, Rate(at(75))), world(15)) == Until(at(75), "reset")
    assert decide(refused(paused(Rate()), 15, Rate(at(16))), world(15)) == Until(at(75), "retry")


def test_a_reply_sets_the_ladder_back_to_its_start():
    task = answered(refused(refused(paused(Rate()), 15), 75), 375)
    assert decide(lifecycle.block(task, ROOT, HOME, Rate(), at(400)), world(400)) == Until(at(415), "retry")


def test_a_provider_that_answers_once_and_then_refuses_is_not_tried_in_a_loop():
    task = lifecycle.block(answered(paused(Rate()), 15), ROOT, HOME, Rate(at(17)), at(16))
    assert decide(task, world(17)) == Until(at(30), "retry")


def test_a_stated_reset_is_kept_to_and_one_that_proves_early_falls_to_the_ladder():
    assert decide(paused(Quota(at(100))), world()) == Until(at(105), "reset")
    assert times_of_tries(paused(Quota(at(100))), 3, Quota()) == [105, 165, 465]


def test_throttling_hands_its_delay_on_to_no_quota():
    task = refused(paused(Rate(at(20))), 20, Quota())
    assert decide(task, world(20)) == Until(at(3 * HOUR + 5), "hours")


def test_a_new_stated_reset_replaces_the_old_one():
    assert decide(refused(paused(Quota(at(100))), 105, Quota(at(900))), world(105)) == Until(at(905), "reset")


@pytest.mark.parametrize("now", [0, 100 * HOUR])
def test_a_reset_that_has_passed_is_due_now_and_not_tomorrow(now):
    assert decide(parked(Quota(at(-60))), world(now)) == TRY


def test_a_stated_reset_beats_the_plans_and_the_plans_beats_the_reset_hours():
    plan = payer(usable_at=5 * HOUR)
    assert decide(paused(Quota()), world()) == Until(at(3 * HOUR + 5), "hours")
    assert decide(paused(Quota()), world(rules=settings(reset_hours=(8,)))) == Until(at(HOUR + 5), "hours")
    assert decide(paused(Quota()), world(0, plan)) == Until(at(5 * HOUR + 5), "reset")
    assert decide(paused(Quota(at(HOUR))), world(0, plan)) == Until(at(HOUR + 5), "reset")


def test_a_plan_that_is_seen_to_refill_ends_the_wait_before_its_stated_reset():
    task = paused(Quota(at(4 * DAY)))
    assert decide(task, world(50, payer(rose_at=50))) == TRY
    assert decide(task, world(50, payer(rose_at=0))) == Until(at(4 * DAY + 5), "reset")
    assert decide(refused(task, 50), world(60, payer(rose_at=60))) == Until(at(110), "retry")


def test_a_plan_that_reads_full_after_the_stop_earns_one_early_try():
    task, full, reset = paused(Quota(at(4 * DAY))), payer(is_full=True, polled_at=1), Until(at(4 * DAY + 5), "reset")
    assert decide(task, world(1, full)) == Until(at(15), "retry")
    assert decide(refused(task, 15), world(20, payer(is_full=True, polled_at=20))) == reset
    assert decide(task, world(20, full, line=Line(failed_at=at(15)))) == reset
    assert decide(paused(Quota(at(10))), world(1, full)) == Until(at(15), "reset")
    for no_proof in (payer(is_full=True, polled_at=0), payer(is_full=True), payer(polled_at=1)):
        assert decide(task, world(1, no_proof)) == reset


def test_no_network_at_a_reset_is_a_reason_to_try_again_soon():
    task = refused(paused(Quota()), 3 * HOUR + 5, Outage())
    assert decide(task, world(3 * HOUR + 5)) == Until(at(3 * HOUR + 10), "retry")


@pytest.mark.parametrize("cause", ["refusal", "handoff", "guard", "subagents"])
def test_nothing_is_tried_while_the_wallet_is_critical(cause):
    for account in (payer("critical", polled_at=-1), payer("critical", polled_at=9, rose_at=9)):
        assert decide(parked(Balance(cause)), world(DAY, account)) == NeedsMoney()


@pytest.mark.parametrize("cause", ["handoff", "guard", "subagents"])
@pytest.mark.parametrize("level", ["low", "ok"])
def test_our_own_stop_needs_no_rise_but_only_a_wallet_clear_of_critical(cause, level):
    assert decide(parked(Balance(cause)), world(0, payer(level, polled_at=0))) == TRY


def test_after_a_handoff_a_wallet_that_cannot_be_read_is_tried_by_the_ladder():
    assert times_of_tries(parked(Balance("handoff")), 3) == [15, 75, 375]


def test_money_that_would_only_pay_for_another_handoff_ends_no_wait():
    little = world(9, payer("low", rose_at=9), shortfall=Decimal(2))
    assert decide(parked(Balance("handoff")), little) == NeedsMoney(Decimal(2))


def test_a_reading_from_before_the_stop_says_nothing_about_it():
    assert decide(paused(Balance()), world(20, payer("ok", polled_at=-1))) == Checking()
    assert decide(paused(Balance()), world(20, payer("critical", unread=True))) == Checking()


def test_a_healthy_reading_after_a_refusal_is_no_top_up_but_a_rise_is():
    task = paused(Balance())
    assert decide(task, world(1, payer("ok"))) == Until(at(15), "retry")
    assert decide(task, world(11, payer("ok", rose_at=-500, moved_at=10))) == Until(at(25), "retry")
    assert decide(task, world(12, payer("low", rose_at=12))) == TRY


def test_a_reading_that_keeps_falling_puts_a_try_off_only_for_as_long_as_readings_lag():
    assert decide(paused(Balance()), world(160, payer("ok", moved_at=160))) == Until(at(165), "retry")


def test_a_top_up_skips_the_ladder_once():
    task = refused(refused(paused(Balance()), 15), 75)
    assert decide(task, world(80, payer("ok", rose_at=80))) == TRY
    assert decide(refused(task, 80), world(81, payer("ok", rose_at=80))) == Until(at(1880), "retry")


def test_a_tasks_cap_waits_for_the_user_and_a_days_cap_for_midnight():
    assert decide(paused(TASK_CAP), world(DAY, payer("ok", rose_at=9), budget=budget(5))) == Capped()
    assert decide(paused(DAY_CAP), world(budget=budget(5, "day"))) == Until(at(17 * HOUR), "midnight")


@pytest.mark.parametrize("room", [None, budget(4)])
def test_a_cap_that_is_raised_or_turned_off_ends_the_wait_at_once(room):
    assert decide(refused(paused(Rate()), 15, TASK_CAP), world(15, budget=room)) == TRY


def test_work_that_is_kept_off_the_peak_goes_on_when_the_peak_ends():
    assert decide(paused(Peak()), world(peak_ends_at=at(HOUR))) == Until(at(HOUR), "off_peak")
    assert decide(paused(Peak()), world()) == TRY


def test_an_interrupted_task_that_is_not_held_goes_at_once():
    assert decide(parked(Interrupted()), world()) == TRY


@pytest.mark.parametrize("by", ["user", "attempts", "age", "interrupted", "failed", "fork"])
def test_a_held_task_does_not_go_when_it_is_due(by):
    assert decide(held(parked(Rate()), by), world(DAY)) == Held(by)


def test_with_resuming_off_only_resume_now_starts_a_task():
    off = world(HOUR, rules=settings(enabled=False))
    assert decide(parked(Rate()), off) == Manual()
    assert decide(asked(parked(Rate())), off) == TRY


def test_a_models_earlier_request_starts_nothing_once_resuming_is_off():
    assert decide(asked(parked(Rate()), "model"), world(rules=settings(enabled=False))) == Manual()


@pytest.mark.parametrize("by", ["person", "prompt", "model"])
@pytest.mark.parametrize("blocker", [Rate(at(DAY)), Quota(at(DAY)), Outage(), Balance()])
def test_asking_skips_the_waiting_and_counts_as_no_try(blocker, by):
    task = asked(paused(blocker), by)
    assert decide(task, world()) == TRY
    after = refused(task, 0).waits[HOME]
    assert (after.tries, after.probes, after.tried_at, after.asked_by) == (0, 0, None, None)


@pytest.mark.parametrize("by", ["person", "prompt", "model"])
def test_asking_alone_gets_past_neither_the_guard_nor_a_cap_nor_the_peak(by):
    assert decide(asked(parked(Balance("handoff")), by), world(0, payer("critical"))) == NeedsMoney()
    assert decide(asked(paused(TASK_CAP), by), world(budget=budget(5))) == Capped()
    assert decide(asked(paused(Peak()), by), world(peak_ends_at=at(1))) == Until(at(1), "off_peak")
    assert decide(asked(paused(TASK_CAP), by), world(budget=budget(0))) == TRY


def test_resume_now_on_the_task_itself_gets_past_the_guard():
    task = asked(parked(Balance("guard")), lift=True)
    assert decide(task, world(0, payer("critical"), reading_live=True)) == TRY


@pytest.mark.parametrize("rules", [settings(guard=False), settings(snapshots="off")])
def test_with_the_guard_off_a_person_may_go_on_at_critical(rules):
    assert decide(asked(parked(Balance("handoff"))), world(0, payer("critical"), rules=rules)) == TRY


def test_a_person_may_try_a_wallet_that_looks_too_poor_but_a_model_may_not():
    task, empty, little = paused(Balance()), world(0, payer("critical")), world(0, payer("low"), shortfall=Decimal(2))
    assert [decide(asked(task, "prompt"), poor) for poor in (empty, little)] == [TRY, TRY]
    assert [decide(asked(task, "model"), poor) for poor in (empty, little)] == [NeedsMoney(), NeedsMoney(Decimal(2))]


def test_someone_who_asks_is_judged_on_a_live_read():
    task = asked(parked(Balance("handoff")), "prompt")
    assert decide(task, world(0, payer("critical"), reading_live=True)) == Checking()
    assert decide(task, world(0, payer(unread=True))) == Checking()
    assert decide(task, world(0, payer("ok", unread=True, polled_at=0))) == TRY


def test_a_request_that_was_declined_leaves_the_task_waiting_as_before():
    task = parked(Balance("handoff"))
    assert lifecycle.decline(asked(task), HOME) == task


def test_a_task_that_is_due_names_what_hinders_it_and_whether_it_is_thought_ready():
    def closed(account):
        return world(20, account, obstacle="closed")

    assert decide(parked(Rate()), closed(payer())) == Hindered("closed", is_ready=True)
    assert decide(parked(Balance()), closed(payer("ok"))) == Hindered("closed", is_ready=True)
    assert decide(parked(Balance()), closed(payer())) == Hindered("closed", is_ready=False)
    assert decide(asked(parked(Rate())), closed(payer())) == Hindered("closed")


def test_an_older_resumer_hinders_only_what_we_would_start_by_ourselves():
    assert decide(parked(Rate()), world(20, obstacle="rival")) == Hindered("rival", is_ready=True)
    assert decide(asked(parked(Rate())), world(20, obstacle="rival")) == TRY


def test_the_rest_of_a_task_waits_for_its_try_unless_that_stalls_for_a_minute():
    task = trying(paused(Rate()), 15)
    assert decide(task, world(74)) == Trying(at(75))
    assert decide(task, world(75)) == TRY
    assert decide(task, world(75, obstacle="working")) == Trying(at(75))
    assert decide(trying(parked(Rate()), 15, SUB), world(16)) == Trying(at(75))


def test_the_rest_of_a_task_follows_as_soon_as_its_try_is_answered():
    task = lifecycle.begin_answer(trying(paused(Outage()), 5), ROOT, HOME)
    assert decide(task, world(6)) == Go()


def test_a_wake_that_a_crash_lost_goes_again_and_counts_as_no_further_try():
    task = trying(parked(Rate()), 15)
    assert decide(task, world(16)) == Go(is_try=False)
    assert decide(task, world(16, obstacle="closed")) == Hindered("closed")


@pytest.mark.parametrize("blocker", [Rate(at(DAY)), Quota(at(DAY)), Outage(), Balance()])
@pytest.mark.parametrize("level", ["unknown", "ok"])
def test_a_wait_that_is_hurried_is_tried_at_once(blocker, level):
    assert decide(with_wait(paused(blocker), hurried=True), world(0, payer(level))) == TRY
