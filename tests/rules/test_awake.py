"""The machine stays awake while a task runs or is due within six hours."""

import pytest

from dsh_gauge.core.tasks.awake import needs_machine
from dsh_gauge.core.tasks.blockers import Balance
from dsh_gauge.core.tasks.decisions import Capped, Checking, Held, Hindered, Manual, NeedsMoney, Until
from tests.support.facts import at
from tests.support.tasks import HOME, HOUR, TRY, paused, running


def stays_awake(decision, second=0):
    task = paused(Balance())
    return needs_machine([task], [(task.waits[HOME], decision)], at(second))


def test_a_running_task_keeps_the_machine_awake():
    assert needs_machine([running()], [], at(0))
    assert not needs_machine([running(busy=False)], [], at(0))
    assert not needs_machine([], [], at(0))


@pytest.mark.parametrize("decision", [Until(at(6 * HOUR), "reset"), TRY, Checking(), Hindered("busy")])
def test_a_task_that_is_due_within_six_hours_keeps_it_awake(decision):
    assert stays_awake(decision)


@pytest.mark.parametrize(
    "decision", [Until(at(6 * HOUR + 1), "reset"), Held("user"), Manual(), Capped(), Hindered("closed")]
)
def test_a_task_that_is_due_later_or_needs_the_user_at_the_machine_lets_it_sleep(decision):
    assert not stays_awake(decision)


def test_a_top_up_is_hoped_for_during_six_hours():
    assert [stays_awake(NeedsMoney(), second) for second in (6 * HOUR, 6 * HOUR + 1)] == [True, False]
