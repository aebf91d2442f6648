"""What became of each task, as the user finds it in the morning."""

import json
import threading

import pytest

from dsh_gauge.demo.provider import Call, Say
from tests.support.stories import BAD_KEY

QUESTION = Call("ask_user_question", {"questions": [{"id": "port", "question": "Which port shall I use?"}]})
ESCALATION = Call(
    "bash",
    {
        "command": "true",
        "description": "Install the tools",
        "sandbox_permissions": "danger-full-access",
        "justification": "It installs outside the workspace",
    },
)


def headline(stack):
    return stack.gauge.run("status").splitlines()[0]


def test_a_task_runs_and_keeps_the_machine_awake_and_then_shows_its_last_words(stack):
    released = threading.Event()
    session = stack.prompt(stack.session(lambda _: released.wait(60) and Say("All 41 tests pass.")))
    stack.gauge.session(session, "running")
    assert stack.gauge.status().keeps_awake
    released.set()
    assert stack.gauge.session(session, "finished").detail == "All 41 tests pass."
    status = json.loads(stack.gauge.run("status", "--json"))
    [shown] = [one for one in status["sessions"] if one["session"] == session]
    assert (shown["state"], shown["needs_user"], status["keeps_awake"]) == ("finished", False, False)
    assert headline(stack).startswith("All good")


def test_a_task_that_dies_is_the_headline_until_it_is_dismissed(stack):
    session = stack.prompt(stack.session(Call(), BAD_KEY))
    assert BAD_KEY.body["error"]["message"] in stack.gauge.session(session, "failed").detail
    assert headline(stack).startswith("A task failed")
    stack.gauge.run("forget", session)
    assert headline(stack).startswith("All good")
    assert not stack.gauge.session(session, "failed").needs_user


def test_a_failure_is_over_once_the_user_goes_on_in_that_session(stack):
    session = stack.prompt(stack.session(BAD_KEY, Say()))
    stack.gauge.session(session, "failed")
    stack.harness.turn(session, "try again")
    stack.gauge.session(session, "finished")
    assert headline(stack).startswith("All good")


def test_a_reply_that_is_cut_off_needs_the_user(stack):
    session = stack.prompt(stack.session(Say("The first half", stop_reason="max_tokens")))
    assert "cut off" in stack.gauge.session(session, "needs_you").detail
    assert headline(stack).startswith("A task needs you")


@pytest.mark.parametrize(("asking", "shown"), [(QUESTION, "Asks: Which port shall I use?"), (ESCALATION, "Approve: ")])
def test_a_task_that_waits_for_an_answer_needs_the_user_until_it_is_stopped(stack, asking, shown):
    session = stack.prompt(stack.session(asking))
    assert stack.gauge.session(session, "needs_you").detail.startswith(shown)
    assert headline(stack).startswith("A task needs you")
    stack.harness.do("cancel", session)
    stack.gauge.session(session, "stopped")
    assert headline(stack).startswith("All good")


def test_outcomes_outlive_the_app_and_are_shown_while_it_is_stopped(own):
    own.start()
    session = own.prompt(own.session(BAD_KEY))
    own.gauge.session(session, "failed")
    own.gauge.stop()
    assert "Failed" in own.gauge.run("status")
    own.gauge.start()
    assert own.gauge.session(session, "failed").needs_user
