"""Which changes to a task are worth telling."""

from itertools import pairwise

import pytest
from msgspec.structs import replace

from dsh_gauge.core.tasks import lifecycle
from dsh_gauge.core.tasks.blockers import Balance, Outage, Rate
from dsh_gauge.core.tasks.events import Event, events_between
from dsh_gauge.core.tasks.task import Ended
from tests.support.facts import at
from tests.support.tasks import (
    HOME,
    OTHER,
    PAGE,
    ROOT,
    SCRIPT,
    TASK_CAP,
    answered,
    held,
    parked,
    paused,
    refused,
    running,
)


def event(kind, detail="", second=99, route=HOME):
    return Event(at(second), kind, ROOT, PAGE.title, route, detail)


def events(*states):
    return [one for pair in pairwise(states) for one in events_between(*pair, at(99))]


def replied(task):
    return lifecycle.take_reply(task, ROOT, HOME)


def test_a_task_that_never_waits_has_no_events():
    assert events(None, running(), running(typed=1), Ended("finished")) == []
    assert events(None, Ended("stopped")) == []


@pytest.mark.parametrize("before", [None, running()])
def test_a_wait_is_told_with_its_own_time_and_route_and_the_providers_words(before):
    task = paused(Rate(reason="Slow down"), 7, route=OTHER)
    assert events(before, task) == [event("parked_rate", "Slow down", 7, OTHER)]


def test_one_wait_gives_one_event_for_each_kind_of_blocker_however_many_tries_it_takes():
    states = [running(), paused(Outage())]
    for second, blocker in enumerate([Outage(), Balance(), Outage(), Balance()]):
        states.append(refused(states[-1], second, blocker))
    assert [one.kind for one in events(*states)] == ["parked_outage", "parked_balance"]


def test_a_provider_that_answers_one_request_and_refuses_the_next_gives_no_new_events():
    states = [paused(Rate())]
    for second in (15, 30, 45):
        states.append(answered(states[-1], second))
        states.append(lifecycle.block(states[-1], ROOT, HOME, Rate(), at(second + 1)))
    assert events(*states) == []


def test_a_task_counts_as_resumed_once_its_replies_keep_coming():
    first = answered(paused(Rate()), 15)
    assert events(paused(Rate()), first, replied(first)) == []
    assert events(replied(first), replied(replied(first)), Ended("finished")) == [event("resumed")]


def test_a_cap_is_told_every_time_it_is_reached():
    resumed = answered(paused(TASK_CAP), 15)
    assert events(resumed, lifecycle.block(resumed, ROOT, HOME, TASK_CAP, at(16))) == [event("parked_cap", second=16)]


@pytest.mark.parametrize(
    ("before", "ended", "expected"),
    [
        (answered(paused(Rate()), 15), Ended("finished"), event("resumed")),
        (paused(Rate()), Ended("cut_off"), event("resumed")),
        (paused(Rate()), Ended("failed", "Bad key"), event("failed", "Bad key")),
        (parked(Rate()), Ended("finished"), event("continued")),
        *[(held(parked(Rate())), Ended(how), event(how)) for how in ("stopped", "archived", "deleted", "forgotten")],
    ],
)
def test_the_end_of_a_task_that_waited_is_told_with_its_reason(before, ended, expected):
    assert events(before, ended) == [expected]


def test_a_hold_is_told_once_and_a_task_that_finishes_before_it_takes_effect_was_not_resumed():
    assert events(running(), held(running()), held(running()), Ended("finished")) == [event("held_user")]


def test_a_resume_that_failed_is_told_with_its_failure():
    assert events(paused(Rate()), parked(Rate(), hold="failed", failure="Bad key")) == [event("held_failed", "Bad key")]


def test_the_hold_that_comes_with_an_interruption_is_no_event_of_its_own():
    assert events(parked(Rate()), held(parked(Rate()), "interrupted")) == []


def test_typing_into_a_parked_task_is_a_take_over_also_in_a_reopened_session():
    task = parked(Rate(), typed=3)
    assert events(task, replace(task, typed=4)) == [event("taken_over")]
    assert events(task, replace(task, typed=1, opening="next")) == [event("taken_over")]
    assert events(task, task, replace(task, typed=0, opening="next")) == []


def test_typing_into_a_paused_task_or_a_scripts_next_run_is_no_take_over():
    for task in (paused(Rate()), parked(Rate(), place=SCRIPT)):
        assert events(task, replace(task, typed=1)) == []
