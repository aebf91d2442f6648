"""The life of a task, on a clock that the test moves."""

import time
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dsh_gauge.core.providers.readings import Window, plan
from dsh_gauge.core.service.ledger import Ledger
from dsh_gauge.core.settings import ResumeSettings
from dsh_gauge.core.storage.store import Store
from dsh_gauge.core.tasks.facts import Pending, Place, Prompt, Tail
from dsh_gauge.core.tasks.guard import Memo
from dsh_gauge.core.tasks.lifecycle import Answer, Ask, End
from dsh_gauge.core.tasks.schedule import next_reset
from dsh_gauge.core.tasks.timing import Payer, Scene, arrange
from tests.support.facts import NO_MONEY, T0, THROTTLED, WEEKLY, at, ending

HOUR = 3600


class Bench:
    """A ledger on a real store, and a Harness that answers every resume as the test says."""

    def __init__(self, path):
        self.store = Store.open(path, T0)
        self.payer, self.proven = Payer("a"), {}
        self.restart()

    def restart(self, **settings):
        self.ledger = Ledger(self.store, ResumeSettings(**settings))

    def stop(self, error=NO_MONEY, session="s", second=0, **fields):
        task = self.ledger.tasks.get(session)
        self.ledger.take_endings(
            [ending(error, session, task.turn + 1 if task else 1, at(second), **fields)], at(second)
        )

    def waits(self, second):
        self.ledger.sweep(at(second))
        scene = Scene(lambda _: self.payer, lambda _: None, (), self.proven)
        return arrange(self.ledger.tasks.values(), scene, self.ledger.settings, at(second))

    def send(self, second):
        going = [session for session, wait in self.waits(second).items() if wait.why == "go"]
        for session in going:
            assert self.ledger.prepare(self.ledger.tasks[session], Tail("open"), at(second)) == "send"
        return going

    def attempts(self, error, until, step=5, start=0):
        """The seconds at which resumes go out, if each fails the same way."""
        times = []
        for second in range(start, until, step):
            for session in self.send(second):
                times.append(second)
                self.stop(error, session, second)
        return times


@pytest.fixture
def bench(tmp_path):
    bench = Bench(tmp_path / "state.db")
    yield bench
    bench.store.close()


@pytest.mark.parametrize("error", [THROTTLED, NO_MONEY, "Rate limited; retry in 15s"])
def test_attempts_back_off_by_the_ladder_whatever_the_provider_states(bench, error):
    bench.stop(error)
    assert bench.attempts(error, 4000) == [15, 75, 375, 2175, 3975]


def test_the_count_survives_a_restart_and_a_reply_ends_it(bench):
    bench.stop(THROTTLED)
    bench.attempts(THROTTLED, 100)
    bench.restart()
    assert bench.ledger.tasks["s"].attempts == 2 and bench.attempts(THROTTLED, 400, start=100) == [375]
    bench.send(2175)
    bench.stop("Rate limited; retry in 1s", second=2176, replied=True)
    assert bench.ledger.tasks["s"].attempts == 0
    assert bench.waits(2176)["s"].until == at(2190)


def test_fifty_tasks_on_an_empty_account_cost_one_request_an_attempt(bench):
    for number in range(50):
        bench.stop(session=str(number))
    assert bench.attempts(NO_MONEY, 2200) == [15, 75, 375, 2175]


def test_fifty_tasks_cost_one_request_at_each_reset_hour(bench):
    for number in range(50):
        bench.stop(WEEKLY, str(number))
    assert bench.attempts(WEEKLY, 9 * HOUR, step=60) == [3 * HOUR + 60, 8 * HOUR + 60]


def test_the_rest_follow_a_first_task_that_has_stalled_for_a_minute(bench):
    for session in "abc":
        bench.stop(THROTTLED, session)
    assert [bench.send(second) for second in (15, 74, 75)] == [["a"], [], ["b", "c"]]


def test_a_healthy_reading_after_a_refusal_is_no_top_up_but_a_rise_is(bench):
    bench.stop()
    bench.payer = Payer("a", "ok", rose_at=at(-500), moved_at=at(10))
    assert bench.waits(11)["s"] == ("retry", at(25))
    bench.payer = Payer("a", "critical", rose_at=at(12))
    assert bench.attempts(NO_MONEY, 5000, step=500) == []
    bench.payer = Payer("a", "low", rose_at=at(12))
    assert bench.send(12) == ["s"]


def test_a_reading_from_before_the_stop_says_nothing_about_it(bench):
    bench.stop()
    bench.payer = Payer("a", "ok", polled_at=at(-1))
    assert bench.waits(20)["s"].why == "checking"


def test_a_handoff_needs_no_rise_only_an_account_clear_of_critical(bench):
    bench.stop(None, memo=Memo(1, used=2, parks=True))
    bench.payer = Payer("a", "ok", checking=True)
    assert bench.send(100) == []
    bench.payer = Payer("a", "low")
    assert bench.send(100) == ["s"]


def test_a_stated_reset_is_kept_to_and_one_that_proves_early_falls_to_the_ladder(bench):
    bench.stop(f"{WEEKLY}. Resets in 100s")
    assert bench.attempts(WEEKLY, 500) == [105, 165, 465]


def test_a_reset_that_has_just_passed_is_due_now_not_tomorrow(bench):
    bench.stop(f"{WEEKLY}. Resets at 06:59")
    assert bench.send(0) == ["s"]


def test_a_reset_that_passed_in_a_long_sleep_is_resumed_on_waking(bench):
    bench.stop(f"{WEEKLY}. Resets in 2 hours")
    assert bench.attempts("fetch failed", 100 * HOUR + 100, start=100 * HOUR) == [100 * HOUR, 100 * HOUR + 60]


def test_a_plans_reset_beats_the_reset_hours_and_an_early_refill_beats_both(bench):
    bench.stop(WEEKLY)
    assert bench.waits(0)["s"] == ("hours", at(3 * HOUR + 5))
    bench.ledger.take_plan(bench.ledger.tasks.values(), plan([Window(300, 0, at(5 * HOUR))]), at(1))
    assert bench.waits(1)["s"] == ("reset", at(5 * HOUR + 5))
    bench.ledger.take_plan(list(bench.ledger.tasks.values()), plan([Window(300, 100, None)]), at(50))
    assert bench.send(55) == ["s"]


def test_no_network_yet_is_a_reason_to_try_again_and_not_at_the_next_reset_hour(bench):
    bench.stop(WEEKLY)
    assert bench.attempts("fetch failed", 3 * HOUR + 100, start=3 * HOUR) == [3 * HOUR + 5, 3 * HOUR + 65]


def test_a_resume_that_meets_a_permanent_error_ends_and_is_reported(bench):
    bench.stop(THROTTLED)
    assert bench.attempts("401 Invalid API key", 1000) == [15]
    assert not bench.ledger.tasks and bench.ledger.failed.detail == "401 Invalid API key"


def test_all_errors_parks_anything_as_quota(bench):
    bench.restart(all_errors=True)
    bench.stop("401 Invalid API key")
    assert bench.ledger.tasks["s"].kind == "quota"


def test_a_refusal_during_compaction_is_seen_behind_the_context_error(bench):
    bench.stop("maximum context length exceeded", compaction_error="summary failed: Insufficient Balance")
    assert bench.ledger.tasks["s"].kind == "balance"


def test_at_max_attempts_a_task_is_held_and_its_own_resume_starts_it(bench):
    bench.restart(max_attempts=2)
    bench.stop(THROTTLED)
    assert bench.attempts(THROTTLED, 3000) == [15, 75]
    assert bench.waits(3000)["s"].why == "held_attempts"
    bench.ledger.apply(["s"], Ask("model"), at(3000))
    assert bench.send(3000) == []
    bench.ledger.apply(["s"], Ask("person"), at(3000))
    assert bench.send(3000) == ["s"]


def test_after_72_hours_with_no_stated_reset_a_task_is_held(bench):
    bench.payer = Payer("a", "critical")
    bench.stop()
    bench.stop(f"{WEEKLY}. Resets in 6 days", "stated")
    assert [wait.why for wait in bench.waits(72 * HOUR).values()] == ["top_up", "reset"]
    assert [wait.why for wait in bench.waits(72 * HOUR + 1).values()] == ["held_age", "reset"]


def test_with_resuming_off_only_resume_now_starts_a_task(bench):
    bench.restart(enabled=False)
    bench.stop(THROTTLED)
    assert bench.send(HOUR) == []
    bench.ledger.apply(["s"], Ask("person"), at(HOUR))
    assert bench.send(HOUR) == ["s"]


@pytest.mark.parametrize("error", [THROTTLED, "Rate limited; retry in 15s"])
def test_a_clock_set_back_does_not_strand_a_task(bench, error):
    bench.stop(error)
    assert bench.attempts(error, -86400 + 20, start=-86400) == [-86400 + 15]


def test_a_changed_zone_moves_the_reset_hours(bench, monkeypatch):
    bench.stop(WEEKLY)
    monkeypatch.setenv("TZ", "Asia/Shanghai")
    time.tzset()
    assert bench.waits(1)["s"].until == datetime(2027, 1, 2, 12, 0, 5, tzinfo=UTC)


def test_a_duplicate_or_late_ending_brings_nothing_back(bench):
    bench.ledger.take_endings([ending(turn=4)], T0)
    bench.ledger.apply(["s"], End("forgotten"), T0)
    bench.restart()
    bench.ledger.take_endings([ending(turn=4), ending(turn=3, when=at(9))], at(9))
    assert not bench.ledger.tasks


@pytest.mark.parametrize(("cause", "is_kept"), [("user", False), ("disposed", True), ("hook", True)])
def test_a_shutdown_is_not_the_users_stop(bench, cause, is_kept):
    bench.stop(THROTTLED)
    bench.send(15)
    bench.stop(None, second=16, kind="aborted", cause=cause, replied=False)
    assert [task.state for task in bench.ledger.tasks.values()] == ["waiting"] * is_kept


def test_a_send_that_a_crash_lost_goes_again_with_the_same_id_and_a_delivered_one_does_not(bench):
    bench.stop(THROTTLED)
    before = bench.ledger.tasks["s"].resume_id
    bench.send(15)
    bench.restart()
    task = bench.ledger.tasks["s"]
    assert bench.ledger.prepare(task, Tail("open"), at(20)) == "send"
    assert bench.ledger.prepare(task, Tail("open", delivered=True), at(21)) == "busy"
    assert (task.resume_id, bench.ledger.tasks["s"].attempts) == (before, 1)
    bench.ledger.apply(["s"], Answer(task.turn), at(22))
    assert bench.ledger.tasks["s"].state == "resuming"


def test_a_prompt_that_was_pending_at_the_stop_is_no_take_over(bench):
    bench.stop(pending=(Pending("p", "next-turn", {}),))
    task = bench.ledger.tasks["s"]
    assert bench.ledger.prepare(task, Tail("open", (Prompt("old", 0), Prompt("p", 1)), running=True), T0) == "busy"
    assert bench.ledger.prepare(task, Tail("open", (Prompt("new", 1),)), T0) == "nothing" and not bench.ledger.tasks


def test_a_prompt_whose_own_turn_hit_a_network_fault_is_still_a_take_over(bench):
    bench.stop()
    bench.stop("fetch failed", prompts=(Prompt("new", 1),))
    assert not bench.ledger.tasks


def test_a_scripts_retries_climb_the_ladder(bench):
    for turn in range(3):
        bench.stop(place=Place("headless"), prompts=(Prompt(str(turn), turn),))
    assert bench.ledger.tasks["s"].attempts == 2


@pytest.mark.parametrize("access", ["archived", "deleted"])
def test_a_session_that_has_gone_ends_its_wait(bench, access):
    bench.stop()
    assert bench.ledger.prepare(bench.ledger.tasks["s"], Tail(access), T0) == "nothing" and not bench.ledger.tasks


@pytest.mark.parametrize("place", [Place("sdk"), Place("acp"), Place("mine", one_shot=True)])
def test_a_one_shot_session_is_never_resumed(bench, place):
    bench.stop(THROTTLED, place=place)
    bench.ledger.apply(["s"], Ask("person"), T0)
    assert bench.waits(HOUR)["s"].why == "held_one_shot"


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
    assert next_reset(datetime.fromisoformat(after), hours, ZoneInfo("Europe/Berlin")) == datetime.fromisoformat(
        expected
    )


@given(
    st.integers(0, 3 * 365 * 86400).map(at),
    st.sets(st.integers(1, 24), min_size=1),
    st.sampled_from(["America/New_York", "Asia/Kolkata", "Australia/Lord_Howe", "America/Santiago"]).map(ZoneInfo),
)
def test_the_next_reset_is_the_first_listed_hour_ahead(after, hours, zone):
    found = next_reset(after, sorted(hours), zone)
    assert timedelta() < found - after <= timedelta(hours=25)
    just_before = found - timedelta(seconds=1)
    assert next_reset(just_before, sorted(hours), zone) == found
    on_the_clock = {found.astimezone(zone).hour, just_before.astimezone(zone).hour + 1}
    assert on_the_clock & (hours | {hour % 24 for hour in hours})
