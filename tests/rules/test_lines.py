"""Tasks that wait on one account stand in line, so that a try costs one request however many they are."""

import pytest
from msgspec.structs import replace

from dsh_gauge.core.tasks import lifecycle
from dsh_gauge.core.tasks.blockers import Balance, Interrupted, Outage, Peak, Quota, Rate, User
from dsh_gauge.core.tasks.decide import decide
from dsh_gauge.core.tasks.decisions import Held, InLine, Trying, Until
from dsh_gauge.core.tasks.lines import with_lines
from dsh_gauge.core.tasks.world import Payer
from tests.support.facts import at
from tests.support.tasks import HOME, HOUR, TASK_CAP, TRY, held, paused, payer, refused, trying, world


def many(blocker, names="abc"):
    return [paused(blocker, session=name) for name in names]


def decisions(tasks, second, account=None, proofs=None):
    cases = with_lines([(task, world(second, account)) for task in tasks], proofs or {})
    return [decide(task, its_world) for task, its_world in cases]


def requests(tasks, count):
    """When each try goes out and whose it is, if all of them fail."""
    sent, second = [], 0
    for _ in range(count):
        while TRY not in (decided := decisions(tasks, second)):
            second = min((decision.at - at(0)).total_seconds() for decision in decided)
        [first] = [index for index, decision in enumerate(decided) if decision == TRY]
        tasks[first] = refused(tasks[first], second)
        sent.append((second, tasks[first].session))
    return sent


@pytest.mark.parametrize(
    ("blocker", "times"),
    [(Balance(), [15, 75, 375, 2175]), (Outage(), [5, 20, 50]), (Quota(), [3 * HOUR + 5, 8 * HOUR + 5])],
)
def test_fifty_tasks_on_one_account_cost_no_more_requests_than_one_task(blocker, times):
    tasks = many(blocker, map(str, range(50)))
    assert [second for second, _ in requests(tasks, len(times))] == times


@pytest.mark.parametrize("blocker", [Rate(), Outage()])
def test_tasks_take_turns_so_that_one_faulty_request_keeps_no_other_waiting(blocker):
    assert [session for _, session in requests(many(blocker), 4)] == ["a", "b", "c", "a"]


def test_the_task_that_has_waited_longest_goes_first():
    tasks = [paused(Rate(), 1, session="a"), paused(Rate(), 0, session="b")]
    assert decisions(tasks, 20) == [InLine(at(80)), TRY]


def test_a_held_task_keeps_no_place_in_the_line():
    a, b = many(Rate(), "ab")
    assert decisions([held(a), b], 15) == [Held("user"), TRY]


def test_the_next_task_goes_once_the_first_has_stalled_for_a_minute():
    a, b = many(Rate(), "ab")
    assert decisions([trying(a, 15), b], 74) == [Trying(at(75)), InLine(at(75))]
    assert decisions([trying(a, 15), b], 75)[1] == TRY


def test_a_try_that_is_being_answered_keeps_nobody_back():
    a, b = many(Rate(), "ab")
    assert decisions([lifecycle.begin_answer(trying(a, 15), "a", HOME), b], 16)[1] == TRY


def test_all_follow_a_try_that_got_through_while_that_is_fresh_news():
    tasks = many(Rate())
    assert decisions(tasks, 75, proofs={("a", "rate"): at(16)}) == [TRY] * 3
    assert decisions(tasks, 15, proofs={("a", "rate"): at(0)}) == [TRY] * 3
    assert decisions(tasks, 76, proofs={("a", "rate"): at(16)}).count(TRY) == 1
    assert decisions(tasks, 16, proofs={("a", "rate"): at(-1)}).count(TRY) == 1


def test_a_try_that_got_through_outweighs_earlier_failures_but_not_later_ones():
    a, b, c = many(Rate())
    tasks = [refused(a, 15), b, c]
    assert decisions(tasks, 21, proofs={("a", "rate"): at(15)})[1:] == [TRY, TRY]
    assert decisions(tasks, 21, proofs={("a", "rate"): at(14)})[1:] == [Until(at(75), "retry")] * 2


def test_a_top_up_opens_the_line_unless_a_try_has_failed_since():
    a, b = many(Balance(), "ab")
    assert decisions([refused(a, 15), b], 20, payer("ok", rose_at=20))[1] == TRY
    assert decisions([refused(a, 15), b], 20, payer("ok", rose_at=10))[1] == Until(at(75), "retry")


def test_a_throttled_task_that_fails_after_a_reset_hour_does_not_put_off_a_quota_task():
    tasks = [refused(paused(Rate(), session="a"), 3 * HOUR + 1), paused(Quota(), session="b")]
    assert decisions(tasks, 3 * HOUR + 5)[1] == TRY


def test_tasks_on_different_accounts_do_not_wait_for_each_other():
    cases = [(task, replace(world(15), payer=Payer(task.session))) for task in many(Rate())]
    assert [decide(*case) for case in with_lines(cases, {})] == [TRY] * 3


@pytest.mark.parametrize("blocker", [Interrupted(), TASK_CAP, Peak(), User()])
def test_a_stop_that_says_nothing_about_the_account_forms_no_line(blocker):
    assert decisions(many(blocker), 0) == [TRY] * 3
