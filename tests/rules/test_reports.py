"""What the plugin's reports, and its silence, make of a task."""

from datetime import UTC, datetime

import msgspec
import pytest
from msgspec.structs import replace

from dsh_gauge.core.accounts.prices import Usage
from dsh_gauge.core.failures.failure import Failure
from dsh_gauge.core.settings import ResumeSettings
from dsh_gauge.core.tasks import lifecycle
from dsh_gauge.core.tasks.blockers import UNCOUNTED, Balance, Interrupted, Outage, Quota, Rate
from dsh_gauge.core.tasks.decide import decide
from dsh_gauge.core.tasks.decisions import Held, Until
from dsh_gauge.core.tasks.facts import Context, Ending, Memo, Place, Question, Report, Spent, Subagent
from dsh_gauge.core.tasks.reports import absorb, lose
from dsh_gauge.core.tasks.task import Ended, Handoff, Task, Wait
from tests.support.facts import NO_MONEY, THROTTLED, WEEKLY, at
from tests.support.tasks import (
    DAY,
    HOME,
    OTHER,
    PAGE,
    ROOT,
    SCRIPT,
    SUB,
    TRY,
    answered,
    asked,
    error,
    held,
    parked,
    paused,
    prompt,
    refused,
    report,
    running,
    trying,
    world,
)

DONE, STOP, SHUTDOWN = Ending("completed", replied=True), Ending("aborted", "user"), Ending("aborted", "disposed")
HANDS_OFF, BAD_KEY = Memo(hands_off=True), "401 Invalid API key"
HELPER, P, Q = Subagent("Write the tests", SUB), prompt("p"), prompt("q")
ASK, AUTO = ResumeSettings(), ResumeSettings(interrupted="auto")


def told(task, second=0, rules=ASK, **fields):
    return absorb(task, report(second, **fields), rules)


def woken(task, second=15):
    return told(trying(task, second), second, woken=task.woken + 1)


def blockers(task):
    return {route: wait.blocker for route, wait in task.waits.items()}


def test_a_task_is_known_from_the_start_of_its_turn():
    facts = {"goal": "goal", "pending": (P,), "subagents": (HELPER,), "contexts": (Context(HOME, "flash", 9),)}
    expected = Task(ROOT, PAGE, at(3), turn=2, opening="stay", in_turn=True, busy=True, **facts)
    assert told(None, 3, turn=2, **facts) == expected
    assert told(expected, 4, turn=2, **facts) == expected


def test_a_report_that_knows_less_takes_nothing_away():
    task = running(goal="goal", contexts=(Context(HOME, "flash", 9),))
    assert told(task, place=replace(PAGE, route="", model="", title=""), turn=0) == task


def test_texts_from_a_session_are_kept_short_and_on_one_line():
    long = "a\n" + "b " * 20 + "字" * 5000
    question, subagents = Question("approval", long, at(0)), (Subagent(long),) * 30
    task = told(None, place=replace(PAGE, title=long, cwd=long), subagents=subagents, question=question)
    last_words = told(task, ending=replace(DONE, last_words=long)).detail
    texts = task.place.title, task.subagents[0].name, task.question.text, last_words
    assert [len(text) for text in texts] == [200, 80, 200, 200] and "\n" not in "".join(texts)
    assert (len(task.place.cwd), len(task.subagents)) == (4096, 20)
    assert told(task).question is None


@pytest.mark.parametrize("year", [1969, 3000])
def test_a_report_or_a_call_from_an_impossible_time_is_refused(year):
    with pytest.raises(ValueError, match=r"^not a time"):
        Report(ROOT, datetime(year, 6, 1, tzinfo=UTC), PAGE)
    with pytest.raises(ValueError, match=r"^not a time"):
        Spent(1, datetime(year, 6, 1, tzinfo=UTC), PAGE, ROOT, ROOT, Usage())


def test_a_report_from_a_machine_whose_clock_was_never_set_is_taken():
    data = b'{"session": "s", "at": "1970-01-01T00:00:09Z", "place": {}}'
    assert msgspec.json.decode(data, type=Report) == Report("s", datetime(1970, 1, 1, 0, 0, 9, tzinfo=UTC), Place())


@pytest.mark.parametrize(
    ("ending", "ended"),
    [
        (replace(DONE, last_words="Ported."), Ended("finished", "Ported.")),
        (Ending("max-tokens", replied=True), Ended("cut_off")),
        (STOP, Ended("stopped")),
        (Ending("aborted", "hook"), Ended("stopped")),
        (error(BAD_KEY), Ended("failed", BAD_KEY)),
        (Ending("error"), Ended("failed")),
        (error("Session budget exceeded", foreign=True), Ended("failed", "Session budget exceeded")),
    ],
)
def test_a_task_that_never_waited_ends_as_its_last_turn_did(ending, ended):
    assert told(running(), ending=ending) == ended


def test_a_task_lasts_as_long_as_its_subagents_work():
    task = told(running(), ending=error(BAD_KEY), busy=True, subagents=(HELPER,))
    assert task.busy and not task.in_turn
    assert told(task, busy=False, in_turn=False) == Ended("failed", BAD_KEY)
    assert told(None, busy=False, in_turn=False) == Ended("finished")


@pytest.mark.parametrize(
    ("ending", "blocker"),
    [
        (error(NO_MONEY), Balance(reason=NO_MONEY)),
        (error(WEEKLY), Quota(reason=WEEKLY)),
        (error(f"{WEEKLY}. Resets in 100s"), Quota(at(107), reason=f"{WEEKLY}. Resets in 100s")),
        (error("Rate limited; retry in 15s"), Rate(at(22), reason="Rate limited; retry in 15s")),
        (error("fetch failed"), Outage(reason="fetch failed")),
        (error("fetch failed", billed=True), Outage(True, reason="fetch failed")),
        (Ending("imported", failure=Failure(BAD_KEY)), Quota(reason=BAD_KEY)),
        (Ending("imported", failure=Failure(NO_MONEY)), Balance(reason=NO_MONEY)),
        (Ending("abandoned"), Balance("guard")),
        (Ending("abandoned", uncounted=True), UNCOUNTED),
    ],
)
def test_a_turn_that_dies_of_something_that_passes_parks_its_task(ending, blocker):
    task = told(running(), 7, ending=ending, pending=(P,), goal="goal", dead=(HELPER,))
    assert task.waits == {HOME: Wait(HOME, blocker, at(7), at(7), (blocker.kind,))}
    assert (task.parked, task.hold, task.pending, task.goal, task.dead) == (True, None, (P,), "goal", (HELPER,))


@pytest.mark.parametrize("rules", [ResumeSettings(all_errors=True), ResumeSettings(patterns=("Invalid API",))])
def test_the_user_can_have_other_errors_waited_out_as_a_quota(rules):
    assert blockers(told(running(), rules=rules, ending=error(BAD_KEY))) == {HOME: Quota(reason=BAD_KEY)}


def test_a_refusal_during_compaction_is_seen_behind_the_context_error():
    too_long = error("maximum context length exceeded", compaction_error=NO_MONEY)
    assert blockers(told(running(), ending=too_long)) == {HOME: Balance(reason=NO_MONEY)}
    cut_off = error("maximum context length exceeded", compaction_error="fetch failed")
    assert blockers(told(running(), ending=cut_off)) == {HOME: Outage(reason="fetch failed")}
    throttled = error(THROTTLED, compaction_error=NO_MONEY)
    assert blockers(told(running(), ending=throttled)) == {HOME: Rate(reason=THROTTLED)}


@pytest.mark.parametrize("ending", [DONE, error(THROTTLED), error(BAD_KEY)])
def test_a_turn_that_was_told_to_hand_off_waits_for_money_however_it_ends(ending):
    task = told(running(), ending=ending, memo=HANDS_OFF)
    assert task.parked and blockers(task) == {HOME: Balance("handoff")}


def test_a_handoff_that_the_provider_refuses_counts_as_a_refusal():
    assert blockers(told(running(), ending=error(NO_MONEY), memo=HANDS_OFF)) == {HOME: Balance(reason=NO_MONEY)}


def test_a_reply_to_the_root_session_does_not_end_the_wait_of_its_subagents():
    task = told(paused(Balance("subagents")), ending=DONE, busy=True, subagents=(HELPER,))
    assert blockers(task) == {HOME: Balance("subagents")} and not task.parked


def test_a_pause_that_could_not_last_becomes_a_parked_task_with_the_same_wait():
    before = refused(paused(Rate()), 15)
    task = told(before, 70, ending=Ending("abandoned"))
    assert task.parked and task.waits == before.waits


def test_a_try_that_was_granted_but_never_made_is_made_at_its_next_chance():
    wait = told(trying(paused(Outage()), 5), 6, ending=Ending("abandoned")).waits[HOME]
    assert (wait.trial, wait.hurried) == (None, True)
    assert told(trying(paused(Outage()), 5, SUB), 6, ending=Ending("abandoned")).waits[HOME].trial.session == SUB


def test_a_wake_that_is_refused_parks_the_task_again_one_rung_higher():
    task = told(woken(parked(Rate())), 16, woken=1, ending=error(THROTTLED))
    assert task.parked and decide(task, world(16)) == Until(at(76), "retry")


def test_a_reply_that_the_app_missed_still_sets_the_ladder_back():
    task = told(woken(parked(Rate())), 16, woken=1, ending=error(THROTTLED, replied=True))
    assert decide(task, world(16)) == Until(at(31), "retry")


def test_the_tries_of_an_older_plugin_are_carried_over():
    assert decide(told(None, ending=error(THROTTLED), attempts=2), world()) == Until(at(300), "retry")


def test_a_woken_task_is_in_a_turn_again_and_ends_when_its_work_does():
    task = woken(parked(Rate()))
    assert not task.is_parked and task.waits[HOME].asked_by is None and task.typed_at is None
    assert told(task, woken=1, ending=DONE) == Ended("finished")
    assert told(task, woken=1, ending=Ending("max-tokens", replied=True)) == Ended("cut_off")


def test_a_wake_ends_a_wait_that_was_only_for_subagents_that_have_died():
    task = parked(Rate(), route=OTHER)
    assert told(task, woken=1).waits == {}
    assert list(told(task, woken=1, subagents=(HELPER,)).waits) == [OTHER]


@pytest.mark.parametrize("ending", [DONE, error(BAD_KEY)])
def test_a_reminder_that_runs_in_a_parked_session_does_not_end_its_task(ending):
    before = parked(Balance("handoff"))
    task = told(before, turn=2, ending=ending)
    assert (task.parked, task.hold, task.waits) == (True, None, before.waits)


def test_a_reply_in_a_held_tasks_turn_ends_no_hold():
    assert decide(told(held(running()), ending=DONE, busy=True), world()) == Held("user")
    assert told(held(running()), ending=DONE, busy=True).waits == held(running()).waits


@pytest.mark.parametrize("task", [paused(Rate()), parked(Balance("handoff")), held(running(stranded=(P,)))])
def test_the_users_stop_always_wins(task):
    assert told(task, ending=STOP, memo=HANDS_OFF, busy=True) == Ended("stopped")


@pytest.mark.parametrize(
    ("ending", "failure"),
    [(error(BAD_KEY), BAD_KEY), (error("Oops", foreign=True), "Oops"), (Ending("aborted", "hook"), "")],
)
def test_a_resume_that_fails_for_good_is_held_as_failed_with_its_prompts(ending, failure):
    for before in (woken(parked(Rate())), answered(paused(Rate()), 15), asked(paused(Rate()))):
        task = told(before, woken=before.woken, ending=ending, pending=(P,))
        assert (task.parked, task.failure, task.pending, task.recent_wait) == (True, failure, (P,), None)
        assert (task.waits[HOME].trial, task.waits[HOME].asked_by) == (None, None)
        assert decide(task, world(DAY)) == Held("failed")
        assert decide(asked(task), world(20)) == TRY


def test_a_script_whose_resume_fails_for_good_has_nothing_left_to_wait_for():
    assert told(paused(Rate(), place=SCRIPT), place=SCRIPT, ending=error(BAD_KEY)) == Ended("failed", BAD_KEY)


@pytest.mark.parametrize("before", [paused(Quota()), parked(Quota()), held(parked(Quota()))])
def test_a_typed_prompt_causes_a_try_at_once_and_replaces_the_wake(before):
    task = told(before, 5, typed=1)
    assert not task.is_parked and not task.lifted and task.typed_at == at(5)
    assert task.waits[HOME].asked_by == "prompt" and decide(task, world(5)) == TRY


def test_a_prompt_that_is_typed_into_a_running_session_also_tries_for_its_subagents():
    assert decide(told(paused(Quota(), route=OTHER), typed=1), world(route=OTHER)) == TRY


def test_a_wake_that_was_already_reported_does_not_count_again():
    task = told(woken(parked(Rate())), 16, woken=1, ending=error(THROTTLED))
    assert told(task, 17, woken=1, busy=False, in_turn=False).parked


def test_a_prompt_that_was_queued_before_the_stop_is_no_take_over():
    task = parked(Balance(), typed=2, woken=1, pending=(P,))
    assert told(task, typed=2, woken=1, pending=(P,), busy=False, in_turn=False) == task


def test_the_first_prompt_or_wake_in_a_reopened_session_counts():
    task = parked(Rate(), typed=5, woken=5)
    assert not told(task, opening="next", typed=1).parked
    assert not told(task, opening="next", woken=1).parked
    assert told(task, opening="next", busy=False, in_turn=False) == parked(Rate(), opening="next")


def test_typing_into_a_task_that_was_held_for_its_age_gives_it_new_patience():
    assert told(held(parked(Rate()), "age"), 4 * DAY, typed=1).waits[HOME].since == at(4 * DAY)


@pytest.mark.parametrize(("route", "model"), [(OTHER, "flash"), (HOME, "pro")])
def test_picking_another_model_moves_the_wait(route, model):
    task = told(parked(Quota()), place=replace(PAGE, route=route, model=model), busy=False, in_turn=False)
    assert list(task.waits) == [route] and decide(task, world(route=route)) == TRY


def test_learning_the_name_of_the_model_is_no_pick():
    assert told(paused(Quota(), place=replace(PAGE, model=""))) == paused(Quota())


def test_a_scripts_own_retries_climb_the_ladder():
    task = None
    for run in range(3):
        task = told(task, run, place=SCRIPT, opening=f"run {run}", typed=1, ending=error(NO_MONEY))
    wait = task.waits[HOME]
    assert (task.hold, wait.tries, wait.tried_at, wait.since) == ("one_shot", 2, at(2), at(2))


@pytest.mark.parametrize("ending", [SHUTDOWN, Ending("interrupted")])
def test_a_harness_that_ends_in_mid_turn_holds_the_task_for_one_click_or_resumes_it_if_so_set(ending):
    task = told(running(), 7, ending=ending, pending=(P,), subagents=(HELPER,), busy=True)
    assert task.waits == {HOME: Wait(HOME, Interrupted(), at(7), at(7), ("interrupted",))}
    assert (task.parked, task.busy, task.pending, task.dead, task.subagents) == (True, False, (P,), (HELPER,), ())
    assert decide(task, world(DAY)) == Held("interrupted")
    assert decide(told(running(), 7, AUTO, ending=ending), world(7)) == TRY


def test_a_shutdown_is_not_the_users_stop_so_a_paused_task_is_parked_with_its_wait():
    task = told(paused(Quota()), 7, ending=SHUTDOWN)
    assert (task.parked, task.hold, task.waits) == (True, None, paused(Quota()).waits)
    assert told(held(running()), rules=AUTO, ending=SHUTDOWN).hold == "user"


def test_a_try_that_a_shutdown_cut_off_is_made_again_without_waiting_for_the_next_reset():
    task = told(trying(asked(paused(Quota())), 1), 2, ending=SHUTDOWN)
    assert task.waits[HOME].trial is None and decide(task, world(2)) == TRY


def test_a_shutdown_ends_a_lift_and_the_memory_of_an_earlier_wait():
    task = told(answered(asked(paused(Balance("guard")), lift=True), 1), 2, ending=SHUTDOWN)
    assert (task.lifted, task.recent_wait, task.hold) == (False, None, "interrupted")


def test_a_shutdown_in_the_middle_of_a_handoff_leaves_a_task_that_waits_for_money():
    writing = Handoff("GOAL.md", under_way=True)
    task = told(running(handoff=writing), 7, ending=SHUTDOWN)
    assert task.waits == {HOME: Wait(HOME, Balance("handoff"), at(7), at(7), ("balance",))} and task.hold is None
    assert blockers(told(paused(Outage(), handoff=writing), ending=SHUTDOWN)) == {HOME: Outage()}
    assert told(running(handoff=Handoff("GOAL.md")), ending=SHUTDOWN).hold == "interrupted"


def test_a_subagents_wait_stands_for_the_task_only_if_the_root_session_was_not_working():
    assert blockers(told(paused(Rate(), route=OTHER), ending=SHUTDOWN)) == {HOME: Interrupted()}
    assert blockers(lose(paused(Rate(), route=OTHER, in_turn=False), ASK, at(9))) == {OTHER: Rate()}
    assert blockers(told(parked(Rate(), route=OTHER), ending=SHUTDOWN)) == {OTHER: Rate()}


def test_a_task_whose_harness_is_killed_counts_as_parked_and_is_so_once_it_is_reopened():
    task = lose(running(pending=(P,), subagents=(HELPER,)), ASK, at(9))
    assert task.is_parked and task.hold == "interrupted" and task.waits[HOME].since == at(9)
    task = told(task, opening="next", busy=False, in_turn=False)
    assert (task.parked, task.missing, task.hold) == (True, False, "interrupted")
    assert (task.stranded, task.dead) == ((P,), (HELPER,))


def test_a_harness_that_restarts_while_the_app_is_away_still_leaves_an_interrupted_task():
    task = told(running(), 9, opening="next", busy=False, in_turn=False)
    assert (task.parked, task.hold, task.waits[HOME].since) == (True, "interrupted", at(9))


@pytest.mark.parametrize("rules", [ASK, AUTO])
@pytest.mark.parametrize("task", [running(), paused(Rate()), held(running())])
def test_a_harness_that_was_only_out_of_touch_finds_its_task_as_it_was(task, rules):
    task = replace(task, subagents=(HELPER,), dead=(Subagent("Earlier"),))
    assert told(lose(task, rules, at(9)), 10, subagents=(HELPER,)) == task


def test_a_task_that_the_user_holds_while_its_harness_is_out_of_touch_still_waits_for_resume():
    assert told(held(lose(running(), ASK, at(9))), 10) == held(running(), second=10)


def test_the_resume_of_an_interrupted_task_is_still_a_resume_after_its_harness_was_out_of_touch():
    task = told(lose(woken(parked(Interrupted())), ASK, at(20)), 21, woken=1)
    assert (blockers(task), task.hold) == ({HOME: Interrupted()}, None)
    assert told(task, woken=1, ending=error(BAD_KEY)).hold == "failed"


def test_an_interrupted_task_stays_held_when_its_harness_is_out_of_touch_and_comes_back():
    before = replace(told(running(), ending=SHUTDOWN), busy=True)
    task = told(lose(before, ASK, at(9)), 10, in_turn=False)
    assert (task.hold, task.waits) == ("interrupted", before.waits)


def test_a_script_that_is_ended_stays_ended_unless_it_was_waiting():
    assert lose(running(place=SCRIPT), AUTO, at(9)) == Ended("stopped")
    task = lose(trying(paused(Rate(), place=SCRIPT), 15), AUTO, at(16))
    assert (task.parked, task.missing, task.hold) == (True, False, "one_shot")
    task = lose(paused(Rate(), route=OTHER, place=SCRIPT), ASK, at(16))
    assert (task.hold, task.main_wait.since) == ("one_shot", at(16))


def test_prompts_that_a_restart_took_from_the_queue_are_kept_in_order_until_they_are_back():
    task = told(parked(Rate(), stranded=(P,), pending=(Q,)), opening="next", busy=False)
    assert task.stranded == (P, Q)
    assert told(task, opening="next", busy=False, pending=(P,)).stranded == (Q,)
    assert told(task, opening="next", busy=False, restored=True).stranded == ()


def test_a_take_over_does_not_lose_the_prompts_that_a_shutdown_cleared():
    task = told(parked(Rate(), pending=(P,)), 9, opening="next", typed=1, ending=DONE)
    assert (task.parked, task.stranded, task.hold) == (True, (P,), "interrupted")
    assert task.waits[HOME].since == at(9)


def test_a_task_that_was_kept_only_for_its_prompts_ends_if_they_prove_to_have_been_read():
    kept = told(parked(Rate(), pending=(P,)), opening="next", typed=1, ending=DONE)
    idle = {"opening": "next", "typed": 1, "restored": True, "busy": False, "in_turn": False}
    assert told(kept, **idle) == Ended("finished")
    for news in ({"pending": (P,)}, {"busy": True}, {"restored": False}):
        assert told(kept, **(idle | news)).parked
    assert told(replace(kept, stranded=()), **idle).parked
    assert told(replace(kept, typed=0), **(idle | {"typed": 0})).parked
    assert told(lifecycle.block(kept, ROOT, HOME, Rate(), at(1)), **idle).parked


def test_each_dead_subagent_is_named_once_and_twenty_at_most():
    crowd = tuple(Subagent(str(number)) for number in range(20))
    task = running(dead=(HELPER, crowd[0]))
    assert told(task, ending=error(NO_MONEY), dead=crowd).dead == (HELPER, *crowd[:19])
    assert told(task, ending=SHUTDOWN, subagents=crowd).dead == (HELPER, *crowd[:19])


def test_work_whose_goal_is_blocked_is_not_finished():
    idle = report(in_turn=False, busy=False, goal_block="Out of rounds.")
    assert absorb(running(), idle, ResumeSettings()) == Ended("goal_blocked", "Out of rounds.")


def test_halting_the_goal_of_a_parked_task_holds_it():
    task = absorb(parked(Balance("handoff")), report(5, ending=Ending("goal_halted")), ResumeSettings())
    assert (task.hold, task.parked, task.main_wait.blocker) == ("user", True, Balance("handoff"))


def test_a_turn_that_fails_with_prompts_behind_it_is_held_with_them():
    failed = report(5, ending=error("Invalid API key"), pending=(prompt("next"),))
    task = absorb(running(), failed, ResumeSettings())
    assert (task.hold, task.failure, task.pending) == ("failed", "Invalid API key", (prompt("next"),))
    assert (task.main_wait.route, task.main_wait.since, task.main_wait.stopped_at) == (HOME, at(5), at(5))


def test_a_prompt_that_is_typed_during_a_wait_is_unread_until_the_model_replies():
    task = absorb(paused(Balance()), report(5, typed=1), ResumeSettings())
    assert task.has_unread_prompt and not answered(task, 6).has_unread_prompt
    assert not absorb(running(), report(5, typed=1), ResumeSettings()).has_unread_prompt
