"""Caps and the alarm, for any amounts."""

from datetime import date
from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dsh_gauge.core.accounts.prices import Price, Usage
from dsh_gauge.core.tasks.budget import Budget, Room, alarms_rung, worst_cost
from dsh_gauge.core.tasks.standing import Standing, after_report, after_spending
from tests.support.tasks import budget, report

PRICE = Price(hit=Decimal("0.1"), miss=Decimal(1), output=Decimal(2))


def amounts(least, most):
    """Whole cents."""
    return st.integers(least, most).map(lambda cents: Decimal(cents) / 100)


def test_a_call_fits_up_to_the_cap_itself():
    assert budget(4).full_room is None
    assert budget("4.01").full_room.scope == "task"


def test_a_cap_that_is_smaller_than_any_call_still_allows_one():
    tiny = Budget("CNY", (Room("task", Decimal("0.01"), Decimal(0)),), Decimal(1))
    assert tiny.full_room is None and not tiny.is_crowded


def test_either_cap_stops_a_call():
    day, task = Room("day", Decimal(50), Decimal(10)), Room("task", Decimal(5), Decimal(5))
    assert Budget("CNY", (day, task), Decimal(1)).full_room == task


def test_calls_in_flight_count_against_the_cap():
    assert [budget(2, in_flight=amount).is_crowded for amount in (0, 2, "2.01")] == [False, False, True]


@given(amounts(1, 2000), amounts(0, 100), st.lists(st.tuples(amounts(1, 100), st.booleans()), min_size=20, max_size=60))
def test_however_many_calls_run_side_by_side_a_cap_is_passed_by_at_most_one(cap, likely, calls):
    worst, spent, out = Decimal(1), Decimal(0), []
    for cost, one_lands in calls:
        if one_lands and out:
            spent += out.pop(0)
        room = Budget("CNY", (Room("task", cap, spent, worst * len(out)),), likely)
        if room.full_room is None and not room.is_crowded:
            out.append(cost)
        assert spent + sum(out) <= cap + worst


@given(amounts(1, 5000), amounts(0, 2000), amounts(0, 500), st.integers(1, 8), amounts(1, 300))
def test_the_calls_that_tasks_may_make_unasked_are_as_many_as_fit_together(cap, spent, in_flight, sharers, worst):
    rooms = Room("day", cap, spent, in_flight, sharers), Room("task", Decimal(1000), Decimal(0))
    spare, left = Budget("CNY", rooms, worst).spare_calls(worst), max(0, cap - spent - in_flight)
    assert spare * sharers * worst <= left < (spare + 1) * sharers * worst


@given(st.integers(0, 10**6), st.integers(0, 20_000), st.integers(0, 64_000), amounts(0, 500))
def test_no_call_costs_more_than_its_worst(context, new, output, likely):
    assert worst_cost(PRICE, context, likely) >= max(likely, PRICE.of(Usage(miss=context + new, output=output)))


def test_at_its_worst_a_call_misses_the_cache_and_writes_a_very_long_reply():
    assert worst_cost(PRICE, 100_000, Decimal(0)) == Decimal("0.248")


@given(amounts(1, 5000), st.integers(0, 12))
def test_the_alarm_rings_at_its_amount_and_at_each_doubling(alarm, doublings):
    spent = alarm * 2**doublings
    assert (alarms_rung(spent - Decimal("0.001"), alarm), alarms_rung(spent, alarm)) == (doublings, doublings + 1)


@pytest.mark.parametrize(("spent", "alarm"), [(500, 0), (0, 20), (-40, 20)])
def test_an_alarm_that_is_off_or_has_seen_no_spend_is_silent(spent, alarm):
    assert alarms_rung(Decimal(spent), Decimal(alarm)) == 0


@given(st.lists(st.tuples(st.sampled_from("ab"), amounts(1, 500)), min_size=1), st.sampled_from([None, date.min]))
def test_a_tab_adds_up_each_accounts_spend_and_so_does_a_granted_days(calls, granted_on):
    standing = Standing(granted_on=granted_on)
    for account, amount in calls:
        standing = after_spending(standing, account, amount)
    assert standing.tab == {name: sum(amount for account, amount in calls if account == name) for name, _ in calls}
    assert standing.grant_tab == (standing.tab if granted_on else {})


def test_only_a_newly_typed_prompt_renews_a_tasks_cap():
    standing = after_spending(after_report(Standing(), report(typed=2)), "a", Decimal(3))
    assert after_report(standing, report(typed=2, woken=1, picks=1)).tab == {"a": 3}
    assert after_report(standing, report(opening="next")).tab == {"a": 3}
    assert after_report(standing, report(typed=3)).tab == {}
    assert after_report(standing, report(opening="next", typed=1)).tab == {}
