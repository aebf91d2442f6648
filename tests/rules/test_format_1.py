"""Tasks and outbox entries that version 0.1 stored go on as they would have."""

import json

import msgspec
import pytest

from dsh_gauge.core.settings import ResumeSettings
from dsh_gauge.core.storage.format_1 import read_ending, read_task
from dsh_gauge.core.tasks.blockers import Balance, Interrupted, Outage, Quota, Rate
from dsh_gauge.core.tasks.decide import decide
from dsh_gauge.core.tasks.decisions import Go, Held, NeedsMoney, Until
from dsh_gauge.core.tasks.facts import Subagent
from dsh_gauge.core.tasks.reports import absorb
from tests.support.facts import NO_MONEY, THROTTLED, WEEKLY, at
from tests.support.tasks import DAY, HOME, HOUR, TRY, asked, payer, prompt, world

PLACE = {"profile": "web", "pid": 7, "route": HOME, "title": "Port the parser", "cwd": "/projects/parser"}
QUEUED = [{"id": "p", "target": "next-turn", "message": {"text": "p"}}]
TYPED = [{"type": "prompt", "id": "new", "after_turn": 3}]
RESUMING = {"state": "resuming", "attempts": 1, "attempted_at": at(15), "sent_at": at(15)}


def old_task(kind="rate", cause="refusal", **fields):
    usual = {"session": "s", "turn": 3, "place": PLACE, "reason": "Why", "since": at(-9), "parked_at": at(0)}
    return read_task(msgspec.json.encode(usual | {"kind": kind, "cause": cause} | fields).decode())


def old_ending(kind="error", error=None, **fields):
    usual = {"type": "ending", "version": 1, "session": "s", "turn": 4, "at": at(20), "place": PLACE, "kind": kind}
    return read_ending(msgspec.json.encode(usual | {"failure": error and {"message": error}} | fields))


def after(ending, task=None):
    return absorb(task, ending, ResumeSettings())


def test_an_old_task_is_parked_with_all_that_it_knew():
    task = old_task(goal="goal", pending=QUEUED, dead=["Write the tests"], steps_used=2)
    assert (task.session, task.turn, task.place.title, task.parked) == ("s", 3, "Port the parser", True)
    assert (task.goal, task.stranded, task.dead) == ("goal", (prompt("p"),), (Subagent("Write the tests"),))
    wait = task.waits[HOME]
    assert (wait.blocker, wait.since, wait.stopped_at, wait.kinds) == (Rate(reason="Why"), at(-9), at(0), ("rate",))


@pytest.mark.parametrize(
    ("fields", "decision"),
    [
        ({}, Until(at(15), "retry")),
        ({"reset_at": at(40)}, Until(at(40), "reset")),
        ({"attempts": 2, "attempted_at": at(-1), "reset_at": at(1)}, Until(at(299), "retry")),
        ({"kind": "quota"}, Until(at(3 * HOUR + 5), "hours")),
        ({"kind": "quota", "window_reset_at": at(DAY)}, Until(at(DAY + 5), "reset")),
        ({"kind": "quota", "window_reset_at": at(DAY), "reset_at": at(HOUR)}, Until(at(HOUR + 5), "reset")),
        ({"kind": "quota", "cut_short": True}, TRY),
        ({"kind": "quota", "asked_by": "person"}, TRY),
        ({"kind": "quota", "sent_at": at(-5)}, Until(at(3 * HOUR + 5), "hours")),
    ],
)
def test_an_old_task_that_waits_is_due_when_it_was(fields, decision):
    assert decide(old_task(**fields), world()) == decision


def test_an_old_try_that_failed_still_speaks_for_its_line():
    assert old_task(failed_at=at(0)).waits[HOME].try_failed and not old_task().waits[HOME].try_failed


@pytest.mark.parametrize(("cause", "file"), [("refusal", None), ("handoff", "GOAL.md"), ("guard", "GOAL.md")])
def test_an_old_task_that_waits_for_money_resumes_after_a_top_up(cause, file):
    task = old_task("balance", cause)
    assert task.waits[HOME].blocker == Balance(cause, reason="Why") and (task.handoff and task.handoff.file) == file
    assert decide(task, world(9, payer("critical"))) == NeedsMoney()
    assert decide(task, world(9, payer("ok", rose_at=9))) == TRY


def test_an_old_task_that_was_resuming_is_sent_again_as_the_same_try():
    task = old_task(**RESUMING, asked_by="person")
    assert decide(task, world(16)) == Go(is_try=False)
    assert (task.waits[HOME].tries, task.waits[HOME].asked_by) == (1, None)


@pytest.mark.parametrize("holder", ["user", "attempts", "age", "one_shot"])
def test_an_old_task_that_was_held_stays_held_until_its_own_resume(holder):
    task = old_task(state="held", held_by=holder)
    assert decide(task, world(DAY)) == Held(holder)
    assert decide(asked(task), world(DAY)) == (Held(holder) if holder == "one_shot" else TRY)


@pytest.mark.parametrize(
    ("ending", "blocker"),
    [
        (old_ending(error=NO_MONEY), Balance(reason=NO_MONEY)),
        (old_ending(error=WEEKLY), Quota(reason=WEEKLY)),
        (old_ending(error=THROTTLED), Rate(reason=THROTTLED)),
        (old_ending(error="fetch failed"), Outage(reason="fetch failed")),
        (old_ending(error="maximum context length exceeded", compaction_error=NO_MONEY), Balance(reason=NO_MONEY)),
        (old_ending("completed", replied=True, memo={"parks": True}), Balance("handoff")),
        (old_ending(error="Stopped", memo={"parks": True, "stopped": True}), Balance("guard")),
        (old_ending("imported", "Some error"), Quota(reason="Some error")),
        (old_ending("aborted", cause="disposed"), Interrupted()),
    ],
)
def test_an_old_ending_that_was_a_stop_parks_its_task(ending, blocker):
    task = after(ending)
    assert task.parked and (task.waits[HOME].blocker, task.waits[HOME].stopped_at) == (blocker, at(20))


def test_an_old_ending_brings_its_queue_its_goal_its_dead_and_its_count():
    task = after(old_ending(error=THROTTLED, pending=QUEUED, goal="goal", dead=["Helper"], attempts=2))
    assert (task.turn, task.pending, task.goal, task.dead) == (4, (prompt("p"),), "goal", (Subagent("Helper"),))
    assert task.waits[HOME].tries == 2


@pytest.mark.parametrize(
    ("ending", "outcome"),
    [
        (old_ending("completed", replied=True), "finished"),
        (old_ending("completed", replied=True, prompts=TYPED), "finished"),
        (old_ending("max-tokens", replied=True), "cut_off"),
        (old_ending("aborted", cause="user"), "stopped"),
    ],
)
def test_an_old_ending_of_finished_or_stopped_work_ends_its_task(ending, outcome):
    assert after(ending).outcome == after(ending, old_task(**RESUMING, pending=QUEUED)).outcome == outcome


def test_an_old_resume_that_was_refused_keeps_its_prompts_and_climbs_the_ladder():
    task = after(old_ending(error=THROTTLED), old_task(**RESUMING, pending=QUEUED))
    assert task.stranded == (prompt("p"),) and decide(task, world(20)) == Until(at(80), "retry")


def test_an_old_take_over_that_failed_for_good_is_held_with_its_prompts():
    task = after(old_ending(error="401 Invalid API key", prompts=TYPED), old_task(pending=QUEUED))
    assert (task.hold, task.stranded) == ("failed", (prompt("p"),))


def test_an_old_ending_that_is_read_twice_is_the_same_report_and_another_is_not():
    first = old_ending()
    assert old_ending() == first and first.order > 0
    assert len({one.opening for one in (first, old_ending(turn=5), old_ending(session="t"), old_ending(at=at(9)))}) == 4


@pytest.mark.parametrize("body", ["", "{", "[]", json.dumps({"session": "s"})])
def test_a_damaged_entry_is_refused(body):
    with pytest.raises(msgspec.DecodeError):
        read_task(body)
    with pytest.raises(msgspec.DecodeError):
        read_ending(body.encode())
