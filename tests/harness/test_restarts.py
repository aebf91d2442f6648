"""The app or the Harness stops, freezes or is killed."""

import json
import shutil
import signal
import threading
import time

from dsh_gauge.demo.harness import wait_for
from dsh_gauge.demo.provider import Call, Say, refusal
from tests.harness.test_resume import GOAL, run_dry
from tests.support.stack import snapshots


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


def test_first_turns_that_fail_while_the_app_is_frozen_are_all_parked(own):
    sessions = [own.start().session() for _ in range(3)]
    own.provider.balance = 0
    own.gauge.process.send_signal(signal.SIGSTOP)
    for session in sessions:
        own.harness.turn(session, "work")
    own.gauge.process.send_signal(signal.SIGCONT)
    own.harness.do("command", sessions[0], line="/balance")
    assert [task.session for task in own.gauge.refresh().tasks] == sessions


def test_a_prompt_typed_while_the_app_was_down_wins_even_if_its_turn_failed(own):
    session = own.start().park(refusal(500, "Internal server error"))
    own.gauge.stop()
    own.provider.balance = 10
    own.harness.turn(session, "drop that, do something else")
    own.gauge.start().gone(session)
    assert own.gauge.events(session) == ["parked_balance", "taken_over"] and not own.resumes(session)


def test_what_happened_while_the_app_was_down_is_caught_up(own):
    own.start()
    taken_over = own.park()
    own.gauge.stop(kill=True)
    failed = own.session()
    own.harness.turn(failed, "work")
    own.provider.balance = 10
    own.harness.turn(taken_over, "I topped up; go on")
    for path in own.gauge.home.outbox.glob("*.json"):  # Without its ending, only the tail can tell.
        if taken_over in path.read_text():
            path.unlink()
    own.gauge.start()
    own.finished(failed)
    own.finished(taken_over)
    assert len(own.resumes(failed)) == 1 and not own.resumes(taken_over)
    assert own.gauge.events(taken_over) == ["parked_balance", "taken_over"]
    assert not list(own.gauge.home.outbox.iterdir())


def test_cold_sessions_resume_after_both_were_closed_with_their_prompt_and_goal(own):
    def queue_then_fail(request):
        own.harness.do("prompt", request.session, text="then delete the tests")
        return run_dry(own)(request)

    own.start()
    passed = own.session(refusal(429, "5-hour usage limit reached. Resets in 3s."), route="glm")
    deleted = own.session(refusal(429, "5-hour usage limit reached. Resets in 3s."))
    session = own.session(GOAL, queue_then_fail)
    own.gauge.stop()
    for name in (passed, deleted, session):
        own.harness.turn(name, "work")
    own.harness.do("edit_queue", session, text="then add tests")
    own.harness.stop()
    for folder in list((own.gauge.home.harness / "sessions").rglob(deleted)):
        shutil.rmtree(folder)
    own.provider.balance = 10
    own.gauge.start()
    assert own.gauge.task(passed, wait="ready").why == "ready, but the Harness is closed"
    own.harness.start()
    wait_for(lambda: not own.gauge.status().tasks)
    wait_for(lambda: own.harness.do("goal", session)["roundsStarted"] == 2)
    assert own.requests(session)[-1].texts.count("then add tests") == 1
    assert [len(own.resumes(name)) for name in (passed, session)] == [1, 1]
    assert own.gauge.events(deleted) == ["parked_quota", "deleted"]


def test_a_shutdown_or_a_kill_before_the_reply_parks_the_task_again(own):
    never = threading.Event()
    session = own.start().park(*[lambda _: never.wait(60) and Say()] * 2)
    own.gauge.run("config", "set", "resume.enabled", "false")
    own.provider.balance = 10
    for sent, kill in ((2, False), (3, True)):
        own.gauge.run("resume")
        wait_for(lambda sent=sent: len(own.requests(session)) == sent)
        own.harness.stop(kill=kill)
        own.harness.start()
        own.gauge.task(session, state="waiting")
    never.set()
    own.gauge.run("resume")
    own.finished(session)
    assert len({message["id"] for message in own.resumes(session)}) == len(own.resumes(session)) == 3


def test_an_app_that_dies_after_sending_does_not_send_again(own):
    answer = threading.Event()
    session = own.start().park(lambda _: answer.wait(60) and Say())
    own.set_balance("10")
    wait_for(lambda: len(own.requests(session)) == 2)
    own.gauge.stop(kill=True)
    own.start()
    assert own.gauge.task(session).state == "resuming"
    answer.set()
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


def test_a_restart_of_the_app_renews_no_allowance(own):
    own.start().set_balance("0.20")
    session = own.session(Call(), Call(), lambda _: own.gauge.restart() and own.connected() and Call(), *[Call()] * 5)
    own.harness.turn(session, "work")
    assert len(own.requests(session)) == 4


def test_a_one_shot_run_gets_snapshots_is_held_and_wait_serves_its_script(own):
    own.gauge.start()
    # The first step of the very first run races the first reading, so the model takes a moment.
    replies = [lambda: time.sleep(1) or Call(), lambda: Call(), lambda: run_dry(own)(None), Say]
    own.provider.script = lambda _: replies.pop(0)()
    assert own.harness.run_headless("work").returncode == 1
    assert "¥42.50 left" in snapshots(own.provider.requests[2].new_texts)[0]
    [task] = wait_for(lambda: own.gauge.status().tasks)
    assert (task.state, task.profile) == ("held", "headless")
    assert task.command in own.gauge.run("status")
    assert "belongs to a script" in own.gauge.run("resume", task.session, code=1)
    own.harness.start()
    own.connected().gauge.run("wait", "--timeout", "1", code=124)
    own.provider.balance = 10
    own.gauge.run("wait", "--route", "deepseek-official", "--timeout", "30")
    assert len(own.provider.requests) == 3
    assert own.harness.run_headless(*task.command.split()[2:]).returncode == 0
    own.gauge.gone(task.session)


def test_the_plugin_does_not_keep_a_one_shot_run_alive(own):
    own.gauge.start()
    own.provider.read_delay = 120
    assert own.harness.run_headless("work").returncode == 0
    assert "timed out" not in str(own.gauge.status().accounts)
    own.gauge.stop()
    assert own.harness.run_headless("work").returncode == 0


def test_the_story_with_a_signed_in_account(own):
    del own.harness.environment["DEEPSEEK_API_KEY"]
    own.gauge.start()
    own.harness.start().do("sign_in", issuer=own.provider.origin)
    [account] = own.connected().gauge.status().accounts
    assert (account.routes, account.top_up_url) == (("deepseek-account",), f"{own.provider.origin}/top_up")
    session = own.session(Call(), run_dry(own), route="deepseek-account")
    own.harness.turn(session, "work")
    assert "¥42.50 left" in snapshots(own.requests(session)[0].new_texts)[0]
    own.gauge.refresh()
    own.gauge.task(session, kind="balance", wait="top_up")
    own.set_balance("10")
    own.finished(session)
    assert len(own.resumes(session)) == 1
