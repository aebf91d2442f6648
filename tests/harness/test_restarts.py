"""The app or the Harness stops, freezes or is killed."""

import json
import shutil
import signal
import time

import pytest

from dsh_gauge.demo.harness import wait_for
from dsh_gauge.demo.provider import Call, Say, refusal
from tests.support.stack import snapshots
from tests.support.stories import DOWN, GOAL, STUBBORN, WEEKLY, Slow, run_dry, subagent, typing, wake_text


def test_with_the_app_frozen_or_stopped_the_harness_works_on_with_the_same_tools_and_policy(own):
    own.start()
    session = own.session(Say(), Call(), Call(), Say(), Call("check_balance", {}), Say())
    own.harness.turn(session, "running")
    own.gauge.process.send_signal(signal.SIGSTOP)
    own.harness.turn(session, "frozen")
    own.gauge.stop(kill=True)
    own.harness.turn(session, "stopped")
    assert own.harness.do("command", session, line="/balance")["kind"] == "error"
    own.start().harness.turn(session, "running again")
    requests = own.requests(session)
    assert [len(snapshots(request.new_texts)) for request in requests] == [1, 0, 0, 0, 0, 0, 1]
    assert "not running" in requests[5].new_texts[0]
    assert len({json.dumps([request.body["tools"], request.body.get("system")]) for request in requests}) == 1


def test_turns_that_fail_while_the_app_is_frozen_are_all_parked(own):
    sessions = [own.start().session() for _ in range(3)]
    own.provider.balance = 0
    own.gauge.process.send_signal(signal.SIGSTOP)
    for session in sessions:
        own.harness.turn(session, "work")
    own.gauge.process.send_signal(signal.SIGCONT)
    wait_for(lambda: [task.session for task in own.gauge.status().tasks if not task.paused] == sessions)
    own.set_balance("10")
    for session in sessions:
        own.finished(session)
        assert len(own.paid(session)) == 1


def test_a_pause_outlasts_a_restart_of_the_app(own):
    session = own.start().pause()
    own.gauge.stop(kill=True)
    assert "Port the parser · when dsh-gauge runs" in own.gauge.run("status")
    own.start().gauge.task(session, wait="top_up", paused=True)
    own.set_balance("10")
    own.finished(session)
    assert len(own.requests(session)) == 2 and own.endings(session) == [{"kind": "completed"}]


def test_with_the_app_gone_for_a_minute_paused_turns_end_without_spending_and_go_on_once_it_is_back(own):
    own.start()
    refused = own.prompt(own.session(WEEKLY))
    own.subagent_script = child = Slow(Call())
    parent = own.session(subagent("Lexer"), Say("Waiting for it"))
    own.harness.turn(parent, "work")
    child.reached()
    own.set_balance("0.20")
    child.answer()
    guarded = own.prompt(own.session(*STUBBORN))
    for session in (refused, parent, guarded):
        own.gauge.task(session, paused=True)
    before = len(own.provider.requests)
    own.gauge.stop(kill=True)
    gone_at = time.monotonic()
    own.harness.do("idle", refused)
    assert time.monotonic() - gone_at >= 59
    own.harness.do("idle", guarded)
    wait_for(lambda: "subagent-settled" in str(own.harness.do("events", parent)))
    assert own.endings(refused)[0]["error"]["message"] == "Weekly usage limit reached"
    assert "start dsh-gauge, and the task goes on" in own.endings(guarded)[0]["error"]["message"]
    assert len(own.provider.requests) == before
    own.start().set_balance("10")  # A reading that has risen earns the quota's task a try too.
    for session in (refused, parent, guarded):
        wait_for(lambda session=session: own.endings(session)[-1] == {"kind": "completed"})
        own.finished(session)
    assert [len(own.resumes(session)) for session in (refused, guarded)] == [1, 1]


@pytest.mark.parametrize("kill", [False, True])
def test_a_pause_becomes_a_parked_task_when_the_harness_ends_with_its_goal_and_prompts(own, kill):
    large = "x" * (9 << 20) if not kill else "then commit"
    session = own.start().session(GOAL, typing(own, "then delete the tests", large, then=run_dry(own)))
    own.gauge.task(own.prompt(session), paused=True)
    own.harness.do("edit_queue", session, text="then add tests")
    own.settle(session)
    own.harness.stop(kill=kill)
    assert own.gauge.task(session, paused=False).state == "waiting"
    own.harness.start().do("idle", session)
    wait_for(lambda: own.harness.do("queue", session) == ["then add tests", large])
    own.harness.do("edit_queue", session, text="then add more tests")
    own.gauge.run("config", "set", "resume.enabled", "off")
    own.set_balance("10")
    own.gauge.run("resume")
    wait_for(lambda: len(own.paid(session)) >= 3)
    woken, first_job = own.paid(session)[1:3]
    assert "out of money" in wake_text(woken) and "then add more tests" in first_job.new_texts
    if kill:
        wait_for(lambda: own.harness.do("goal", session)["roundsStarted"] == 2)


@pytest.mark.parametrize("kill", [False, True])
def test_a_task_that_the_harness_took_with_it_is_held_for_one_click(own, kill):
    own.subagent_script = child = Slow()
    slow = Slow()
    session = own.start().session(subagent("Lexer"), typing(own, "then add tests", then=slow))
    own.prompt(session)
    slow.reached()
    child.reached()
    own.settle(session)
    own.restart_harness(kill=kill)
    task = own.gauge.task(session, kind="interrupted")
    assert (task.state, task.paused) == ("held", False)
    assert own.gauge.run("status").startswith("The Harness was closed in the middle of a task")
    assert "No task is waiting" in own.gauge.run("resume") and len(own.requests(session)) == 2
    own.gauge.run("resume", session)
    own.finished(session)
    woken, queued = own.requests(session)[2:]
    assert "Harness was closed" in wake_text(woken) and '"Lexer"' in wake_text(woken)
    assert "then add tests" in queued.new_texts


def test_an_interrupted_task_can_go_on_by_itself_and_a_finished_one_never_does(own):
    own.gauge.run("config", "set", "resume.interrupted", "auto")
    done, cut = own.start().session(), own.session(slow := Slow())
    own.harness.turn(done, "work")
    own.prompt(cut)
    slow.reached()
    own.gauge.stop(kill=True)
    own.harness.stop(kill=True)
    own.start().gauge.told(cut, "parked_interrupted", "resumed")
    assert [len(own.resumes(session)) for session in (done, cut)] == [0, 1]


def test_a_prompt_that_a_shutdown_cleared_comes_back_when_the_user_takes_over(own):
    session = own.start().session(typing(own, "then add tests", then=WEEKLY))
    own.gauge.task(own.prompt(session), paused=True)
    own.harness.stop()
    own.gauge.task(session, paused=False)
    own.harness.start()
    own.connected().harness.turn(session, "I'll steer from here")
    wait_for(lambda: len(own.paid(session)) == 2)
    first, second = own.paid(session)
    assert "I'll steer from here" in first.new_texts and "then add tests" in second.new_texts
    own.finished(session)


def test_with_the_app_down_too_that_prompt_is_held_and_shown(own):
    session = own.start().session(typing(own, "then add tests", then=WEEKLY))
    own.gauge.task(own.prompt(session), paused=True)
    own.gauge.stop()
    own.harness.stop()
    own.harness.start().turn(session, "I'll steer from here")
    own.start().gauge.task(session, state="held")
    wait_for(lambda: own.harness.do("queue", session) == ["then add tests"])


def test_a_reminder_that_is_answered_while_the_app_is_down_does_not_end_the_task(own):
    session = own.start().park(Say("Still waiting"))
    own.gauge.stop()
    own.harness.stop()
    own.harness.start().do("remind", session, text="a reminder")
    own.harness.do("idle", session)
    own.start().gauge.task(session, wait="top_up")
    own.set_balance("10")
    own.finished(session)
    assert len(own.resumes(session)) == 1


def test_what_happened_while_the_app_was_down_is_caught_up(own):
    taken_over = own.start().park()
    own.gauge.stop(kill=True)
    failed = own.session(run_dry(own))
    own.harness.turn(failed, "work")
    own.provider.balance = 10
    own.harness.turn(taken_over, "I topped up; go on")
    own.gauge.start()
    own.finished(failed)
    own.finished(taken_over)
    assert len(own.resumes(failed)) == 1 and not own.resumes(taken_over)
    own.gauge.told(taken_over, "parked_balance", "continued")
    wait_for(lambda: not list(own.gauge.home.outbox.iterdir()))


def test_work_done_with_no_plugin_is_not_resumed(own):
    session = own.start().park()
    own.harness.stop()
    own.gauge.run("plugin", "uninstall")
    own.provider.balance = 10
    own.harness.start().turn(session, "I topped up; go on")
    own.gauge.run("plugin", "install")
    own.gauge.stay_down()
    own.finished(session)
    assert not own.resumes(session)


def test_cold_sessions_are_woken_after_both_were_closed(own):
    own.start()
    passed = own.session(refusal(429, "5-hour usage limit reached. Resets in 1s."), route="glm")
    deleted = own.session(refusal(429, "5-hour usage limit reached. Resets in 1s."))
    own.gauge.stop()
    for name in (passed, deleted):
        own.harness.turn(name, "work")
    own.harness.stop()
    for folder in list((own.gauge.home.harness / "sessions").rglob(deleted)):
        shutil.rmtree(folder)
    own.gauge.start()
    assert own.gauge.task(passed, wait="ready").why == "ready, but the Harness is closed"
    own.harness.start()
    own.finished(passed)
    assert len(own.resumes(passed)) == 1
    own.gauge.told(deleted, "parked_quota", "deleted")


def test_a_shutdown_or_a_kill_before_the_reply_parks_the_task_again(own):
    never = Slow()
    session = own.start().park(never, never)
    own.gauge.run("config", "set", "resume.enabled", "false")
    own.provider.balance = 10
    for sent, kill in ((2, False), (3, True)):
        own.gauge.run("resume")
        wait_for(lambda sent=sent: len(own.requests(session)) == sent)
        own.restart_harness(kill=kill)
        own.gauge.task(session, state="waiting")
    never.answer()
    own.gauge.run("resume")
    own.finished(session)
    assert len(own.resumes(session)) == 3


def test_an_app_that_dies_after_a_wake_does_not_send_it_again(own):
    session = own.start().park(slow := Slow())
    own.set_balance("10")
    slow.reached()
    own.gauge.stop(kill=True)
    own.start()
    assert own.gauge.task(session).state == "resuming"
    slow.answer()
    own.finished(session)
    assert len(own.resumes(session)) == 1


def test_of_two_harnesses_the_one_that_holds_the_session_resumes_it(own):
    session = own.start().park()
    own.harness.stop()
    bystander = own.new_harness().start()
    own.harness.start().do("idle", session)
    wait_for(lambda: len(own.gauge.status().harnesses) == 2)
    assert len(own.gauge.status().accounts) == 1
    own.set_balance("10")
    own.finished(session)
    assert len(own.resumes(session)) == 1 and len(own.requests(session)) == 2
    bystander.stop(kill=True)


def test_a_restart_of_the_app_renews_no_allowance_and_no_fifth_step_goes_while_it_is_down(own):
    own.start().set_balance("0.20")
    restart = lambda _: own.gauge.restart() and own.connected() and Call()  # noqa: E731
    session = own.session(Call(), restart, Call(), lambda _: own.gauge.stop(kill=True) or Call(), Call())
    own.prompt(session)
    wait_for(lambda: "assistant/attempt" in str(own.harness.do("events", session)[-3:]) and not own.gauge.process)
    own.start().gauge.task(session, wait="top_up", paused=True)
    assert len(own.requests(session)) == 4


def test_the_harnesss_own_retries_come_first_and_are_not_repeated_for_a_try(own):
    own.harness = own.new_harness({"id": "llm-retry", "disabled": False})
    own.start().provider.outage = DOWN
    session = own.prompt(own.session())
    own.gauge.task(session, kind="outage", attempts=1, wait="retry")
    assert len(own.requests(session)) == 6 + 1
    own.provider.outage = None
    own.gauge.run("resume")
    own.finished(session)
    own.harness.stop()
    own.gauge.run("plugin", "uninstall")
    own.harness.start().turn(session, "still there?")
    assert own.endings(session) == [{"kind": "completed"}] * 2


def test_the_story_with_a_signed_in_account(own):
    del own.harness.environment["DEEPSEEK_API_KEY"]
    own.gauge.start()
    own.harness.start().do("sign_in", issuer=own.provider.origin)
    [account] = own.connected().gauge.status().accounts
    assert (account.routes, account.top_up_url) == (("deepseek-account",), f"{own.provider.origin}/top_up")
    session = own.session(Call(), run_dry(own), route="deepseek-account")
    own.gauge.task(own.prompt(session))
    assert "¥42.50 left" in snapshots(own.requests(session)[0].new_texts)[0]
    own.gauge.refresh()
    own.gauge.task(session, kind="balance", wait="top_up")
    own.set_balance("10")
    own.finished(session)
    assert len(own.paid(session)) == 2


def test_a_goal_goes_on_when_the_user_types_before_the_new_harness_has_heard_of_it(own):
    cut_off, typed = Slow(), Slow()
    session = own.start().prompt(own.session(GOAL, cut_off, typed))
    cut_off.reached()
    own.settle(session)
    own.gauge.stop()
    own.harness.stop(kill=True)
    cut_off.answer()
    own.harness.start()
    own.prompt(session, "go on")
    typed.reached()
    own.gauge.start()
    wait_for(lambda: own.harness.do("goal", session)["activation"] == "armed")
    typed.answer()
    wait_for(lambda: any("<goal_round>" in str(request.new_texts) for request in own.requests(session)))
