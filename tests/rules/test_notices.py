"""What the user is told, and how often."""

from decimal import Decimal

import pytest

from dsh_gauge.core.providers.readings import Window
from dsh_gauge.core.tasks.events import Event
from dsh_gauge.core.views.notice_board import NoticeBoard
from dsh_gauge.core.views.status import LimitsStatus
from tests.support.facts import T0, account_view, at, phrases, session_view, status, task_view

OK, LOW, EMPTY = account_view(), account_view("low", "1.20"), account_view("critical", "0.18")
STOPPED = task_view(account="a")


class User:
    """Sees each status for ten seconds."""

    def __init__(self, first=None):
        self.board, self.second = NoticeBoard(first or status(OK)), 0

    def told(self, now, **events):
        for kind, sessions in events.items():
            for session in sessions:
                self.board.hear(Event(T0, kind, session, "Port the parser", "route"))
        self.second += 10
        assert self.board.review(now, phrases(now=at(self.second))) == []
        return self.board.review(now, phrases(now=at(self.second + 2)))

    def titles(self, now, **events):
        return [notice.title for notice in self.told(now, **events)]


def test_a_level_is_told_once_and_unknown_re_arms_nothing():
    flaky, user = account_view("unknown", "0.18", known_level="critical", stale=True), User()
    story = [LOW, LOW, EMPTY, flaky, EMPTY, flaky, EMPTY, OK, LOW]
    told = [title for account in story for title in user.titles(status(account))]
    assert told == ["DeepSeek is running low", "Out of money", "DeepSeek is running low"]


def test_an_account_that_fell_while_idle_is_told_when_it_is_used():
    user = User()
    assert user.titles(status(account_view("low", "1.20", in_use=False))) == []
    assert user.titles(status(LOW)) == ["DeepSeek is running low"]


def test_a_start_by_the_harness_retells_no_wait_but_tells_one_that_was_still_brief():
    tasks = [task_view("told"), task_view("ready", wait="ready"), task_view("young")]
    user = User()
    user.board = NoticeBoard(status(tasks=[*tasks[:2], task_view("young", brief=True)]), retells_waits=False)
    assert [(notice.title, notice.session) for notice in user.told(status(tasks=tasks))] == [
        ("A task is waiting", "young")
    ]
    assert user.titles(status(tasks=tasks[1:]), resumed=["told"]) == ["Task resumed"]


def test_a_failed_poll_a_brief_wait_and_the_users_own_hold_are_not_told():
    tasks = [task_view(brief=True), task_view("h", state="held", wait="held_user")]
    user = User()
    assert user.titles(status(account_view(stale=True), tasks=tasks), parked_rate=["s"], held_user=["h"]) == []
    assert user.titles(status(OK), resumed=["s"]) == []


def test_a_night_of_tries_gives_one_notice_when_it_has_lasted_and_one_when_it_ends():
    user = User()
    assert user.titles(status(tasks=[task_view(brief=True)]), parked_outage=["s"]) == []
    night = [task_view(wait=wait) for wait in ("retry", "resuming") * 50]
    assert [title for task in night for title in user.titles(status(tasks=[task]))] == ["A task is waiting"]
    assert user.told(status(), resumed=["s"]) == [("Task resumed", "Port the parser", "s")]


def test_news_of_many_tasks_is_told_in_groups():
    names, user = [str(number) for number in range(30)], User()
    [notice] = user.told(status(tasks=map(task_view, names)), parked_balance=names)
    assert notice == (
        "30 tasks are waiting",
        "Port the parser · Out of money · goes on after top-up; " * 3 + "and 27 more…",
        "0",
    )
    changed = status(tasks=[task_view("0", wait="ready"), task_view("1", state="held", wait="held_age")])
    assert user.titles(changed, held_age=["1"], resumed=names[2:]) == [
        "A task is ready, but the Harness is closed",
        "Task held",
        "28 tasks resumed",
    ]
    assert user.titles(changed) == []


def test_a_failed_resume_and_an_interruption_are_told_as_such():
    failed = task_view("f", state="held", wait="held_failed", reason="Invalid API key")
    cut = task_view("i", state="held", wait="held_interrupted")
    first, second = User().told(status(tasks=[failed, cut]), held_failed=["f"], parked_interrupted=["i"])
    assert first == ("A task could not be resumed", "Port the parser · Invalid API key", "f")
    assert second.title == "A task was interrupted"


def test_tasks_that_wait_at_a_start_are_news_but_held_ones_are_not():
    first = status(EMPTY, tasks=[task_view(), task_view("h", state="held", wait="held_age")])
    assert User(first).titles(first) == ["A task is waiting"]


def test_an_empty_wallet_and_the_task_that_it_stops_are_one_notice():
    user = User()
    assert user.told(status(EMPTY, tasks=[STOPPED]), parked_balance=["s"]) == [
        ("Out of money", "DeepSeek ¥0.18 left; Port the parser · goes on after top-up", "s")
    ]
    assert user.titles(status(EMPTY, tasks=[STOPPED])) == []
    assert user.titles(status(OK), resumed=["s"]) == ["Task resumed"]


def test_a_used_up_plan_and_the_task_that_it_stops_are_one_notice():
    plan = account_view("critical", None, name="GLM", currency=None, windows=(Window(300, 0, None),))
    task = task_view(account="a", kind="quota", wait="reset", why="at the reset, 08:12")
    [notice] = User().told(status(plan, tasks=[task]), parked_quota=["s"])
    assert notice.title == "The GLM plan is used up" and notice.body.endswith("goes on at the reset, 08:12")


def test_a_task_that_hands_off_after_the_wallet_was_told_is_not_told_again():
    user = User()
    assert user.titles(status(EMPTY, sessions=[session_view()])) == ["Out of money"]
    assert user.titles(status(EMPTY, sessions=[session_view()])) == []
    assert user.titles(status(EMPTY, tasks=[STOPPED]), parked_balance=["s"]) == []
    assert user.titles(status(OK), resumed=["s"]) == ["Task resumed"]


def test_a_reading_that_comes_after_the_refusal_was_told_is_not_told_again():
    user = User()
    assert user.titles(status(OK, tasks=[STOPPED]), parked_balance=["s"]) == ["A task is waiting"]
    assert user.titles(status(EMPTY, tasks=[STOPPED])) == []


def test_a_later_wait_on_a_wallet_that_is_still_empty_is_told():
    user, later = User(), task_view("later", account="a")
    assert user.titles(status(EMPTY, tasks=[STOPPED]), parked_balance=["s"]) == ["Out of money"]
    assert user.titles(status(EMPTY, tasks=[STOPPED, later]), parked_balance=["later"]) == ["A task is waiting"]
    assert user.titles(status(EMPTY, tasks=[later], sessions=[session_view()]), resumed=["s"]) == ["Task resumed"]
    assert user.titles(status(EMPTY, tasks=[STOPPED, later]), parked_balance=["s"]) == ["A task is waiting"]


@pytest.mark.parametrize(("account", "kind"), [("b", "balance"), ("a", "rate")])
def test_an_empty_wallet_does_not_speak_for_a_wait_that_has_another_cause(account, kind):
    now = status(EMPTY, tasks=[task_view(account=account, kind=kind)])
    assert User().titles(now, **{f"parked_{kind}": ["s"]}) == ["Out of money", "A task is waiting"]


def test_an_early_stop_is_told_with_its_reason():
    [notice] = User().told(status(account_view("critical", "1.20", stopped_early=True)))
    assert "¥1.20 left" in notice.body and "needed to pay for the handoff" in notice.body


@pytest.mark.parametrize(
    ("state", "title"), [("finished", "Task finished"), ("failed", "A task failed"), ("needs_you", "A task needs you")]
)
def test_the_fate_of_a_task_is_told_once_and_only_to_a_user_who_is_away(state, title):
    user = User()
    assert user.told(status(sessions=[session_view(state=state, is_unattended=False)])) == []
    away = status(sessions=[session_view(state=state, detail="Which port?")])
    assert user.told(away) == [(title, "Port the parser · Which port?", "s")]
    assert user.told(away) == []


def test_a_task_that_the_user_stopped_and_one_that_ended_before_the_start_are_not_told():
    first = status(sessions=[session_view("old", "failed")])
    assert User(first).told(status(sessions=[*first.sessions, session_view(state="stopped")])) == []


def test_a_task_that_ends_as_soon_as_it_goes_on_is_one_notice():
    user = User()
    assert user.titles(status(tasks=[task_view()]), parked_balance=["s"]) == ["A task is waiting"]
    done = status(sessions=[session_view(state="finished", is_unattended=False)])
    assert user.titles(done, resumed=["s"]) == ["Task resumed and finished"]


def test_a_resume_is_not_told_after_the_task_has_stopped_again():
    user, capped = User(), status(tasks=[task_view(kind="cap", wait="capped")])
    assert user.titles(capped, parked_cap=["s"]) == user.titles(capped, resumed=["s"], parked_cap=["s"])


def test_a_cap_and_a_move_are_told_as_such():
    user, capped = User(), task_view(kind="cap", wait="capped", reason="It has reached its cap of ¥5.00")
    [notice] = user.told(status(tasks=[capped]), parked_cap=["s"])
    assert notice.title == "A task has reached a spending cap" and "¥5.00" in notice.body
    assert user.titles(status(), moved=["s"]) == ["A task has moved to another route"]


def test_each_ring_of_the_alarm_is_told_once_and_names_the_dearest_task():
    user, running = User(), [session_view("cheap", cost=Decimal(1)), session_view("dear", cost=Decimal(50))]
    rung = [status(sessions=running, limits=LimitsStatus(spent_today=Decimal(51), alarms=n)) for n in (1, 1, 2)]
    [first], none, [_] = map(user.told, rung)
    assert (first.title, first.session, none) == ("¥51.00 spent today", "dear", [])
