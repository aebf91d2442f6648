"""The stop at `critical`, in the real Harness."""

import threading
from decimal import Decimal

from dsh_gauge.demo.harness import wait_for
from dsh_gauge.demo.provider import Call, Page, Say
from tests.support.stack import RESUME, snapshots

STUBBORN = [Call()] * 4
GOAL = Call("create_goal", {"objective": "Port the parser", "max_goal_rounds": 3})


def drain(stack, then):
    """A reply during which the wallet turns critical."""
    return lambda _: stack.set_balance("0.20") or then


def test_a_model_that_ignores_critical_is_stopped_after_four_steps_and_resumed_by_a_top_up(stack):
    stack.set_balance("0.20")
    session = stack.session(*STUBBORN)
    stack.harness.turn(session, "work")
    first, *rest = [snapshots(request.new_texts)[0] for request in stack.requests(session)]
    assert "level: critical" in first and "Write or update GOAL.md" in first and "4 steps" in first
    assert rest == ["¥0.20 left, critical: finish the handoff and end the turn"] * 3
    sentence = stack.endings(session)[-1]["error"]["message"]
    assert "DeepSeek has ¥0.20 left" in sentence and "resumes by itself after a top-up" in sentence
    assert stack.gauge.task(session, wait="top_up").kind == "balance"
    stack.set_balance("20")
    stack.finished(session)
    assert len(stack.requests(session)) == 5 and stack.endings(session)[-1]["kind"] == "completed"


def test_a_model_that_obeys_writes_its_handoff_is_parked_and_is_told_to_read_it(stack):
    session = stack.session(
        drain(stack, Call()), Call("write", {"file_path": "GOAL.md", "content": "Next: grammar"}), Say("Please top up")
    )
    stack.harness.turn(session, "work")
    assert (stack.harness.workspace / "GOAL.md").read_text() == "Next: grammar"
    assert stack.endings(session) == [{"kind": "completed"}]
    stack.gauge.task(session, wait="top_up")
    stack.set_balance("20")
    stack.finished(session)
    [message] = [text for text in stack.requests(session)[-1].new_texts if RESUME in text]
    assert "balance was critical" in message and "GOAL.md" in message


def test_the_confirming_read_sees_a_top_up(stack):
    def top_up(_):
        stack.provider.balance = Decimal(20)
        return Call()

    stack.set_balance("0.20")
    session = stack.session(*STUBBORN[:3], top_up, Say())
    stack.harness.turn(session, "work")
    assert "level: ok. ¥20.00 left" in snapshots(stack.requests(session)[4].new_texts)[0]


def test_an_unreadable_account_stops_nothing(stack):
    stack.set_balance("0.20")
    stack.provider.pages["/user/balance"] = Page(503, "down")
    session = stack.session(*STUBBORN, Call(), Say())
    stack.harness.turn(session, "work")
    assert len(stack.requests(session)) == 6


def test_with_the_guard_off_the_turn_runs_on_and_is_still_parked(stack):
    stack.gauge.run("config", "set", "balance.guard", "off")
    stack.set_balance("0.20")
    session = stack.session(*STUBBORN, Call(), Say())
    stack.harness.turn(session, "work")
    assert len(stack.requests(session)) == 6
    stack.gauge.task(session, wait="top_up")


def test_only_a_typed_prompt_renews_the_allowance_and_only_a_person_lifts_critical(stack):
    stack.set_balance("0.20")
    session = stack.session(*STUBBORN * 2, *[Call()] * 7, Say())
    stack.harness.turn(session, "work")
    stack.harness.turn(session, "go on")
    assert len(stack.requests(session)) == 8

    helper = stack.session(Call("quota_autoresume", {"action": "resume_now", "sessionId": session}), Say())
    stack.harness.turn(helper, "resume it")
    wait_for(lambda: len(stack.endings(session)) == 3)
    assert len(stack.requests(session)) == 8

    stack.gauge.task(session, state="waiting")
    stack.gauge.run("resume", session)
    stack.finished(session)
    lifted = stack.requests(session)[8:]
    assert len(lifted) == 8 and "lifts critical for this turn" in snapshots(lifted[0].new_texts)[0]
    assert session not in [task.session for task in stack.gauge.status().tasks]


def test_an_active_goal_buys_no_further_rounds_and_is_re_armed_by_the_resume(stack):
    session = stack.session(drain(stack, GOAL), Say("Please top up"))
    stack.harness.turn(session, "work")
    stack.gauge.task(session, wait="top_up")
    goal = stack.harness.do("goal", session)
    assert (goal["phase"], goal["activation"], goal["roundsStarted"]) == ("active", "disarmed", 0)
    assert len(stack.requests(session)) == 2
    stack.set_balance("20")
    wait_for(lambda: any("<goal_round>" in text for text in stack.requests(session)[-1].new_texts))
    wait_for(lambda: stack.harness.do("goal", session)["phase"] != "active")


def test_a_prompt_queued_during_the_handoff_survives_the_stop(stack):
    def queue(request):
        stack.harness.do("prompt", request.session, text="also update the docs")
        return Call()

    stack.set_balance("0.20")
    session = stack.session(*STUBBORN[:3], queue)
    stack.harness.turn(session, "work")
    stack.gauge.task(session, wait="top_up")
    stack.set_balance("20")
    stack.finished(session)
    assert stack.requests(session)[-1].texts.count("also update the docs") == 1


def test_a_turn_that_the_user_stops_is_not_parked(stack):
    asked, stopped = threading.Event(), threading.Event()
    stack.set_balance("0.20")
    session = stack.session(lambda _: asked.set() or (stopped.wait(30) and Say()))
    stack.harness.do("prompt", session, text="work")
    assert asked.wait(30)
    stack.harness.do("cancel", session)
    stack.harness.do("idle", session)
    stopped.set()
    assert not stack.gauge.refresh().tasks


def test_a_subagent_started_after_critical_gets_no_step(stack):
    stack.set_balance("0.20")
    session = stack.session(
        Call("subagent", {"description": "Lexer tests", "prompt": "write them"}), Say("Please top up")
    )
    stack.harness.turn(session, "work")
    stack.heard_from_subagent(session)
    assert {request.session for request in stack.provider.requests} == {session}
    assert [task.session for task in stack.gauge.status().tasks] == [session]


def test_a_running_subagent_is_told_to_report_to_its_parent(stack):
    def child(request):
        if request.session != session and len(stack.requests(request.session)) == 1:
            stack.set_balance("0.20")
            return Call()
        return usual(request)

    session = stack.session(Call("subagent", {"description": "Lexer tests", "prompt": "write them"}))
    usual, stack.provider.script = stack.provider.script, child
    stack.harness.turn(session, "work")
    stack.gauge.task(session)
    stack.provider.script = usual
    [told] = snapshots([request for request in stack.provider.requests if request.session != session][1].new_texts)
    assert "Report to your parent" in told and "Write no GOAL.md" in told


def test_large_steps_stop_early_on_spend_that_the_reading_does_not_show(stack):
    stack.gauge.home.prices.write_text("[deepseek.peak]\nfactor = 1\n")
    stack.set_balance("1.40")
    usual, stack.provider.usage = (
        stack.provider.usage,
        {"input_tokens": 50_000, "cache_read_input_tokens": 250_000, "output_tokens": 50_000},
    )
    session = stack.session(*[Call()] * 20)
    stack.harness.turn(session, "work")
    stack.provider.usage = usual
    critical = next(text for text in snapshots(stack.requests(session)[-1].texts) if "critical." in text)
    assert "¥1.40 left" in critical and "Stopping early" in critical
    stack.gauge.task(session, wait="top_up")
    [account] = stack.gauge.refresh().accounts
    assert (account.level, account.stopped_early, str(account.total)) == ("critical", True, "1.40")
    assert "Stopping early" in stack.gauge.run("status")
    stack.provider.balance = Decimal(-5)
    stack.gauge.refresh()
