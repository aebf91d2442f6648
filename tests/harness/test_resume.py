"""Parking and resuming, in a real Harness that keeps running."""

import json
import threading
import time
from datetime import UTC, datetime, timedelta

from dsh_gauge.demo.harness import wait_for
from dsh_gauge.demo.provider import Call, Say, refusal
from tests.harness.test_snapshots import plan_page
from tests.support.stack import RESUME

NO_MONEY = refusal(402, "Insufficient Balance")
GOAL = Call("create_goal", {"objective": "Port the parser", "max_goal_rounds": 2})


def run_dry(stack, then=NO_MONEY):
    def reply(_):
        stack.provider.balance = 0
        return then

    return reply


def resume_text(request):
    [text] = [text for text in request.new_texts if RESUME in text]
    return text


def test_a_task_is_parked_and_a_top_up_alone_resumes_it(stack):
    session = stack.park()
    [task] = json.loads(stack.gauge.run("status", "--json"))["tasks"]
    assert task | {"session": session, "route": "deepseek-official", "kind": "balance", "state": "waiting"} == task
    assert (task["reason"], task["resume_at"], task["attempts"]) == ("Insufficient Balance", None, 0)
    stack.provider.balance = 10
    stack.finished(session)
    text = resume_text(stack.requests(session)[-1])
    assert "approves nothing" in text and "out of money" in text and "if nothing remains, stop" in text
    assert len(stack.requests(session)) == 2
    assert stack.gauge.events(session) == ["parked_balance", "resumed"]


def test_the_users_own_message_still_says_that_it_approves_nothing(stack):
    stack.gauge.run("config", "set", "resume.message", "继续 {{x}}")
    session = stack.park()
    stack.set_balance("10")
    stack.finished(session)
    text = resume_text(stack.requests(session)[-1])
    assert text.endswith("继续 {{x}}") and "approves nothing" in text


def test_many_resumes_at_once_send_one_prompt_and_the_task_is_resuming_until_the_reply(stack):
    answer = threading.Event()
    session = stack.park(lambda _: answer.wait(30) and Say())
    stack.provider.balance = 10
    clicks = [threading.Thread(target=stack.gauge.call, args=("resume",)) for _ in range(13)]
    for click in clicks:
        click.start()
    wait_for(lambda: len(stack.requests(session)) == 2)
    stack.gauge.run("resume", session)
    assert stack.gauge.task(session).state == "resuming"
    answer.set()
    stack.finished(session)
    assert len(stack.resumes(session)) == 1 and len(stack.requests(session)) == 2


def test_a_failed_resume_updates_the_one_task_and_the_next_has_a_new_id(stack):
    session = stack.park()
    stack.gauge.run("resume")
    wait_for(lambda: len(stack.endings(session)) == 2)
    stack.gauge.task(session, wait="top_up")
    stack.set_balance("10")
    stack.finished(session)
    assert len({message["id"] for message in stack.resumes(session)}) == 2
    assert stack.gauge.events(session) == ["parked_balance", "resumed"]


def test_an_auth_error_is_not_parked(stack):
    session = stack.session(refusal(401, "Authentication Fails, Your api key: ****cdef is invalid"))
    stack.harness.turn(session, "work")
    assert stack.endings(session)[0]["kind"] == "error" and not stack.gauge.refresh().tasks


def test_a_stated_reset_resumes_a_task_on_a_route_with_no_account(stack):
    reset = datetime.now(UTC).replace(microsecond=0) + timedelta(seconds=2)
    beijing = f"{reset + timedelta(hours=8):%Y-%m-%d %H:%M:%S}"
    session = stack.session(refusal(429, f"已达到 5 小时的使用上限。您的限额将在 {beijing} 重置。"), route="glm")
    stack.harness.turn(session, "work")
    task = stack.gauge.task(session)
    assert (task.kind, task.resume_at) == ("quota", reset + timedelta(seconds=5))
    stack.finished(session)
    assert stack.other.requests[-1].at >= task.resume_at.timestamp()


def test_the_plans_own_reset_is_used_when_the_error_states_none(stack):
    reset = int(time.time()) + 3
    stack.other.pages = plan_page(100, reset * 1000)
    stack.gauge.run("config", "set", "routes.glm.provider", "zhipu")
    session = stack.session(refusal(403, "You've reached your usage limit for this billing cycle."), route="glm")
    stack.harness.turn(session, "work")
    assert stack.gauge.task(session, wait="reset").resume_at.timestamp() == reset + 5
    stack.finished(session)
    assert "plan quota was used up" in resume_text(stack.other.requests[-1])


def test_the_users_prompt_ends_the_wait_even_if_they_then_stop_the_turn(stack):
    asked, stopped = threading.Event(), threading.Event()
    session = stack.session(
        refusal(429, "Weekly usage limit reached"), lambda _: asked.set() or (stopped.wait(30) and Say())
    )
    stack.harness.turn(session, "work")
    stack.gauge.task(session, wait="hours")
    stack.harness.do("prompt", session, text="I'll take it from here")
    assert asked.wait(30)
    stack.harness.do("cancel", session)
    stopped.set()
    stack.finished(session)
    assert "No task is waiting" in stack.gauge.run("resume")
    assert stack.gauge.events(session) == ["parked_quota", "taken_over"] and not stack.resumes(session)


def test_stopping_a_resumed_turn_wins(stack):
    stopped = threading.Event()
    session = stack.park(lambda _: stopped.wait(30) and Say())
    stack.set_balance("10")
    wait_for(lambda: len(stack.requests(session)) == 2)
    stack.harness.do("cancel", session)
    stack.gauge.gone(session)
    stopped.set()
    assert stack.gauge.events(session) == ["parked_balance", "stopped"]


def test_cancelling_an_idle_session_changes_nothing(stack):
    session = stack.park()
    stack.harness.do("cancel", session)
    stack.set_balance("10")
    stack.finished(session)
    assert len(stack.resumes(session)) == 1


def test_archiving_ends_the_wait(stack):
    session = stack.park()
    stack.harness.do("archive", session)
    stack.gauge.gone(session)
    assert stack.gauge.events(session) == ["parked_balance", "archived"]


def test_a_held_task_starts_only_by_its_own_resume(stack):
    held, other = stack.park(), stack.park()
    stack.gauge.run("hold", held)
    stack.set_balance("10")
    stack.finished(other)
    assert "No task is waiting" in stack.gauge.run("resume")
    assert stack.gauge.task(held).state == "held" and not stack.resumes(held)
    stack.gauge.run("resume", held)
    stack.finished(held)
    assert len(stack.resumes(held)) == 1


def test_one_goes_first_and_the_rest_follow_its_reply(stack):
    answer = threading.Event()
    first = stack.park(lambda _: answer.wait(30) and Say())
    rest = [stack.park(), stack.park()]
    stack.set_balance("10")
    wait_for(lambda: len(stack.requests(first)) == 2)
    assert [stack.gauge.task(session).wait for session in rest] == ["queued", "queued"]
    assert [len(stack.requests(session)) for session in rest] == [1, 1]
    answer.set()
    for session in (first, *rest):
        stack.finished(session)
        assert len(stack.resumes(session)) == 1


def test_queued_prompts_go_with_the_resume_unless_the_user_removed_them(stack):
    def queue_then_fail(request):
        for text in ("drop me", "then add tests", "then commit"):
            stack.harness.do("prompt", request.session, text=text)
        return run_dry(stack)(request)

    session = stack.session(queue_then_fail)
    stack.harness.turn(session, "work")
    stack.gauge.refresh()
    stack.gauge.task(session)
    stack.harness.do("edit_queue", session)
    stack.set_balance("10")
    stack.finished(session)
    _, resumed, last = stack.requests(session)
    assert "then add tests" in resumed.new_texts and resume_text(resumed)
    assert [last.texts.count(text) for text in ("drop me", "then add tests", "then commit")] == [0, 1, 1]


def test_a_goal_that_the_error_disarmed_is_re_armed(stack):
    session = stack.session(GOAL, run_dry(stack))
    stack.harness.turn(session, "work")
    stack.gauge.refresh()
    stack.gauge.task(session)
    assert stack.harness.do("goal", session)["activation"] == "disarmed"
    stack.set_balance("10")
    wait_for(lambda: stack.harness.do("goal", session)["roundsStarted"] == 2)


def test_a_goal_that_an_earlier_error_disarmed_stays_disarmed(stack):
    session = stack.session(GOAL, refusal(401, "Invalid API key"), run_dry(stack))
    stack.harness.turn(session, "work")
    stack.harness.turn(session, "something else")
    stack.gauge.refresh()
    stack.set_balance("10")
    stack.finished(session)
    assert stack.harness.do("goal", session)["activation"] == "disarmed" and len(stack.resumes(session)) == 1


def test_a_goal_that_the_user_paused_stays_paused(stack):
    session = stack.session(GOAL, run_dry(stack))
    stack.harness.turn(session, "work")
    stack.gauge.refresh()
    assert stack.harness.do("command", session, line="/goal pause")["kind"] == "success"
    stack.set_balance("10")
    stack.finished(session)
    goal = stack.harness.do("goal", session)
    assert (goal["phase"], goal["roundsStarted"], len(stack.resumes(session))) == ("paused", 0, 1)


def test_a_failed_subagent_is_resumed_through_its_parent_and_named(stack):
    session = stack.session(run_dry(stack, Call("subagent", {"description": "Lexer tests", "prompt": "write them"})))
    stack.harness.turn(session, "work")
    stack.heard_from_subagent(session)
    assert [task.session for task in stack.gauge.refresh().tasks] == [session]
    stack.set_balance("10")
    stack.finished(session)
    assert '"Lexer tests"' in resume_text(stack.requests(session)[-1])
    assert len([request for request in stack.provider.requests if request.session != session]) == 1
