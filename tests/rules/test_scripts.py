"""Which waits a one-shot profile pauses for, by `resume.scripts`."""

import pytest
from msgspec.structs import replace

from dsh_gauge.core.tasks.blockers import Balance, Outage, Quota, Rate
from dsh_gauge.core.tasks.decide import decide
from dsh_gauge.core.tasks.decisions import Checking, Fail, Go, Held, InLine, Trying, Until
from dsh_gauge.core.tasks.world import Line
from tests.support.facts import at
from tests.support.tasks import (
    OTHER,
    PAGE,
    SCRIPT,
    TASK_CAP,
    TRY,
    asked,
    budget,
    held,
    paused,
    payer,
    refused,
    running,
    settings,
    trying,
    world,
)

BLOCKERS = [Balance(), Quota(), Rate(), Outage(), TASK_CAP]


def script(blocker):
    return paused(blocker, place=SCRIPT)


def under(policy, second=0, account=None, **fields):
    return world(second, account, rules=settings(scripts=policy), budget=budget(5), **fields)


@pytest.mark.parametrize(
    "place", [SCRIPT, replace(PAGE, profile="sdk"), replace(PAGE, profile="acp"), replace(PAGE, one_shot=True)]
)
@pytest.mark.parametrize("blocker", [Balance(), Quota(at(9)), TASK_CAP])
def test_by_default_a_script_fails_for_money_quota_and_caps(place, blocker):
    assert decide(paused(blocker, place=place), world(budget=budget(5))) == Fail()


def test_a_brief_pause_lasts_through_outages_and_throttling_for_15_minutes_at_most():
    assert decide(script(Rate(at(900))), under("brief")) == Until(at(900), "reset")
    assert decide(script(Rate(at(901))), under("brief")) == Fail()
    assert decide(refused(script(Outage()), 880), under("brief", 880)) == Until(at(895), "retry")
    assert decide(refused(script(Outage()), 890), under("brief", 890)) == Fail()


def test_time_in_line_counts_towards_a_brief_pause():
    line = Line(first="another")
    assert decide(script(Outage()), under("brief", 900, line=line)) == InLine(at(960))
    assert decide(script(Outage()), under("brief", 901, line=line)) == Fail()


def test_a_brief_pause_does_not_wait_for_a_click_that_nobody_knows_is_needed():
    assert decide(script(Outage()), world(rules=settings(enabled=False))) == Fail()
    assert decide(held(script(Outage()), "attempts"), under("brief")) == Fail()


def test_the_users_own_hold_pauses_a_script_unless_scripts_never_pause():
    for task in (held(running(place=SCRIPT)), held(script(Quota())), held(paused(Rate(), route=OTHER, place=SCRIPT))):
        assert decide(task, under("brief")) == Held("user")
        assert decide(task, under("fail")) == Fail()


@pytest.mark.parametrize("blocker", BLOCKERS)
def test_with_wait_a_script_pauses_like_any_session_and_with_fail_it_never_does(blocker):
    assert decide(script(blocker), under("wait")) == decide(paused(blocker), under("wait")) != Fail()
    assert decide(script(blocker), under("fail")) == Fail()


def test_a_script_that_never_pauses_still_goes_and_sits_out_its_own_try_or_read():
    assert decide(running(place=SCRIPT), under("fail")) == Go()
    assert decide(script(Rate()), under("fail", 15)) == TRY
    assert decide(trying(script(Rate()), 15), under("fail", 15)) == Trying(at(75))
    assert decide(asked(script(Balance()), "prompt"), under("fail", reading_live=True)) == Checking()
    assert decide(script(Balance()), under("fail", account=payer(unread=True))) == Fail()
