"""What is shown of a task that is over, and for how long."""

import pytest
from msgspec.structs import replace

from dsh_gauge.core.tasks.outcomes import Outcome, outcome_of, outlasts
from dsh_gauge.core.tasks.task import Ended
from tests.support.facts import at
from tests.support.tasks import DAY, PAGE, ROOT, running


def outcome(how):
    return outcome_of(running(), Ended(how), at(0))


def test_an_outcome_keeps_when_the_task_began_when_the_user_last_typed_and_when_it_ended():
    ended = Ended("finished", "Ported.")
    assert outcome_of(running(typed_at=at(5)), ended, at(9)) == Outcome(
        ROOT, PAGE.title, ended, at(5), at(0), at(9), opening="stay"
    )
    assert outcome_of(running(), ended, at(9)).attended_at == at(0)
    assert outcome_of(replace(running(), started_at=None), ended, at(9)).started_at == at(9)


@pytest.mark.parametrize("how", ["archived", "deleted"])
def test_a_session_that_has_gone_leaves_nothing_to_show(how):
    assert outcome(how) is None


@pytest.mark.parametrize(("how", "state"), [("finished", "finished"), ("stopped", "stopped"), ("forgotten", "stopped")])
def test_a_task_that_finished_or_was_called_off_is_shown_for_a_day(how, state):
    assert outcome(how).state == state and not outcome(how).needs_user
    assert [outcome(how).is_shown(at(second)) for second in (DAY - 1, DAY)] == [True, False]


@pytest.mark.parametrize(
    ("how", "state"), [("failed", "failed"), ("cut_off", "needs_you"), ("goal_blocked", "needs_you")]
)
def test_a_task_that_failed_or_was_cut_off_needs_the_user_until_they_dismiss_it(how, state):
    assert outcome(how).state == state and outcome(how).needs_user and outcome(how).is_shown(at(30 * DAY))
    dismissed = replace(outcome(how), is_dismissed=True)
    assert not dismissed.needs_user and not dismissed.is_shown(at(DAY))


def test_a_failure_outlasts_later_work_that_goes_well_unless_the_user_or_a_goal_went_on():
    failure, well = outcome_of(running(typed=1), Ended("failed"), at(0)), Ended("finished")
    assert outlasts(failure, running(typed=1), well) and outlasts(failure, running(opening="later"), well)
    assert not outlasts(failure, running(typed=2), well)
    assert not outlasts(failure, running(opening="later", typed=1), well)
    assert not outlasts(failure, running(typed=1, goal="port"), well)
    assert not outlasts(failure, running(typed=1), Ended("cut_off"))
    assert not outlasts(replace(failure, is_dismissed=True), running(typed=1), well)
