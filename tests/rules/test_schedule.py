"""The gaps between tries and the reset hours, for any time and zone."""

from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dsh_gauge.core.tasks.blockers import Balance, Outage, Quota, Rate
from dsh_gauge.core.tasks.decide import decide
from dsh_gauge.core.tasks.schedule import ladder, next_reset, probe_gap
from tests.support.facts import at
from tests.support.tasks import DAY, DAY_CAP, HOUR, TRY, budget, parked, paused, refused, world
from tests.support.zones import local_zone

stated = st.none() | st.integers(-HOUR, DAY).map(at)
paid_blockers = st.sampled_from([Balance(), Outage(billed=True)]) | stated.map(Rate) | stated.map(Quota)


@given(st.integers(0, 200) | st.integers(0, 10**9))
def test_gaps_never_shrink_and_never_pass_their_longest(count):
    assert timedelta(seconds=15) <= ladder(count) <= ladder(count + 1) <= timedelta(minutes=30)
    assert timedelta(seconds=5) <= probe_gap(count) <= probe_gap(count + 1) <= timedelta(minutes=5)


@given(st.lists(paid_blockers, min_size=2, max_size=7))
def test_whatever_a_provider_answers_tries_that_may_cost_money_keep_the_ladders_distance(answers):
    task, second = refused(paused(Rate()), 15, answers[0]), 15
    for answer, least in zip(answers[1:], (60, 300, 1800, 1800, 1800, 1800), strict=False):
        due = (decide(task, world(second)).at - at(0)).total_seconds()
        assert second + least <= due <= second + DAY + 5
        assert decide(task, world(due - 1)) != TRY == decide(task, world(due))
        task, second = refused(task, due, answer), due


@given(paid_blockers | st.just(Outage()), st.integers(0, 2 * DAY))
def test_a_paused_and_a_parked_task_wait_alike(blocker, second):
    assert decide(paused(blocker), world(second)) == decide(parked(blocker), world(second))


@given(
    st.integers(0, 3 * 365 * DAY).map(at),
    st.sets(st.integers(1, 24), min_size=1),
    st.sampled_from(["America/New_York", "Asia/Kolkata", "Australia/Lord_Howe", "America/Santiago"]).map(ZoneInfo),
)
def test_the_next_reset_is_the_first_listed_hour_ahead(after, hours, zone):
    found = next_reset(after, sorted(hours), zone)
    assert timedelta() < found - after <= timedelta(hours=25) and found.tzinfo == UTC
    just_before = found - timedelta(seconds=1)
    assert next_reset(just_before, sorted(hours), zone) == found < next_reset(found, sorted(hours), zone)
    on_the_clock = {found.astimezone(zone).hour, just_before.astimezone(zone).hour + 1}
    assert on_the_clock & (hours | {hour % 24 for hour in hours})


@pytest.mark.parametrize(
    ("after", "hours", "expected"),
    [
        ("2027-03-28T00:30+01:00", [2], "2027-03-28T03:00+02:00"),
        ("2027-03-27T23:00+01:00", [5], "2027-03-28T05:00+02:00"),
        ("2027-10-31T02:00+02:00", [2], "2027-11-01T02:00+01:00"),
        ("2027-01-02T23:59+01:00", [5, 24], "2027-01-03T00:00+01:00"),
    ],
)
def test_reset_hours_follow_daylight_saving(after, hours, expected):
    found = next_reset(datetime.fromisoformat(after), hours, ZoneInfo("Europe/Berlin"))
    assert found == datetime.fromisoformat(expected)


def test_a_changed_zone_moves_the_reset_hours_and_midnight():
    with local_zone("Asia/Shanghai"):
        assert decide(paused(Quota()), world()).at == datetime(2027, 1, 2, 12, 0, 5, tzinfo=UTC)
        assert decide(paused(DAY_CAP), world(budget=budget(5, "day"))).at == datetime(2027, 1, 2, 16, tzinfo=UTC)
