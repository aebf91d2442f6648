"""The stop at `critical`, in the real Harness."""

import re
from decimal import Decimal

from dsh_gauge.demo.harness import wait_for
from dsh_gauge.demo.provider import Call, Page, Say
from tests.support.stack import snapshots
from tests.support.stories import GOAL, PASSED, STUBBORN, Slow, drain, run_dry, subagent, typing, wake_text, write


def test_a_model_that_ignores_critical_is_paused_after_four_steps_and_told_when_it_has_passed(stack):
    stack.set_balance("0.20")
    session = stack.prompt(stack.session(*STUBBORN))
    assert stack.gauge.task(session, wait="top_up", paused=True).kind == "balance"
    first, *rest = [snapshots(request.new_texts)[0] for request in stack.requests(session)]
    assert "level: critical" in first and "Write or update GOAL.md" in first and "4 steps" in first
    assert rest == ["¥0.20 left, critical: finish the handoff and end the turn"] * 3
    stack.set_balance("20")
    stack.finished(session)
    [told] = snapshots(stack.requests(session)[4].new_texts)
    assert "level: ok. ¥20.00 left" in told and PASSED in told
    assert len(stack.requests(session)) == 5 and stack.endings(session) == [{"kind": "completed"}]


def test_a_model_that_obeys_writes_its_handoff_is_parked_and_is_told_to_read_it(stack):
    session = stack.session(drain(stack, Call()), write("GOAL.md"), Say("Please top up"))
    stack.harness.turn(session, "work")
    assert stack.endings(session) == [{"kind": "completed"}]
    stack.gauge.task(session, wait="top_up", paused=False)
    stack.set_balance("20")
    stack.finished(session)
    text = wake_text(stack.requests(session)[-1])
    assert all(words in text for words in ("approves nothing", "balance was critical", "handoff is in GOAL.md"))
    stack.gauge.told(session, "parked_balance", "resumed")


def test_the_wake_names_no_file_that_was_not_written_and_keeps_its_notice_beside_the_users_text(stack):
    (stack.harness.workspace / "GOAL.md").write_text("Last week's notes")
    stack.gauge.run("config", "set", "resume.message", "继续 {{x}}")
    session = stack.park()
    stack.set_balance("10")
    stack.finished(session)
    text = wake_text(stack.requests(session)[-1])
    assert text.endswith("继续 {{x}}") and "approves nothing" in text and "GOAL" not in text


def test_tasks_in_one_workspace_each_hand_off_to_a_file_of_their_own(stack):
    def obey(request):
        return write(re.search(r"Write or update (\S+)", str(request.new_texts))[1], request.session)

    stack.set_balance("0.20")
    sessions = [stack.prompt(stack.session(obey, Say("Please top up"))) for _ in range(3)]
    wait_for(lambda: [task.paused for task in stack.gauge.status().tasks] == [False] * 3)
    stack.set_balance("20")
    files = []
    for session in sessions:
        stack.finished(session)
        files.append(re.search(r"handoff is in (\S+);", wake_text(stack.requests(session)[-1]))[1])
        assert (stack.harness.workspace / files[-1]).read_text() == session
    assert "GOAL.md" in files


def test_a_top_up_during_the_handoff_lets_the_fifth_step_go_and_the_finished_job_is_not_resumed(stack):
    def top_up(_):
        stack.provider.balance = Decimal(20)
        return Call()

    stack.set_balance("0.20")
    session = stack.session(*STUBBORN[:3], top_up, Say("Done. Shall I deploy?"))
    stack.harness.turn(session, "work")
    [told] = snapshots(stack.requests(session)[4].new_texts)
    assert "level: ok. ¥20.00 left" in told and PASSED in told
    stack.settle(session)
    assert len(stack.requests(session)) == 5 and stack.gauge.events(session) == []


def test_a_handoff_step_that_is_refused_is_told_after_the_pause_that_critical_has_passed(stack):
    stack.set_balance("0.20")
    session = stack.prompt(stack.session(run_dry(stack), Say("Done")))
    stack.gauge.task(session, wait="top_up", paused=True)
    stack.set_balance("20")
    stack.finished(session)
    stack.settle(session)
    _, repeated = stack.requests(session)
    assert PASSED in repeated.new_texts[-1] and not stack.resumes(session)


def test_neither_a_slow_nor_a_failing_balance_endpoint_lets_a_fifth_step_through(stack):
    def break_it(change):
        return lambda _: change() or Call()

    stack.set_balance("0.20")
    slow = stack.prompt(stack.session(*STUBBORN[:3], break_it(lambda: setattr(stack.provider, "read_delay", 3.2))))
    stack.gauge.task(slow, wait="top_up")
    stack.provider.read_delay, down = 0, {"/user/balance": Page(503, "down")}
    failing = stack.prompt(stack.session(*STUBBORN[:3], break_it(lambda: stack.provider.pages.update(down))))
    stack.gauge.task(failing, wait="top_up")
    assert len(stack.provider.requests) == 8


def test_with_the_guard_off_the_turn_runs_on_and_is_still_parked(stack):
    stack.gauge.run("config", "set", "balance.guard", "off")
    stack.set_balance("0.20")
    session = stack.session(*STUBBORN, Call(), Say())
    stack.harness.turn(session, "work")
    assert len(stack.requests(session)) == 6
    stack.gauge.task(session, wait="top_up")


def test_an_active_goal_buys_no_further_rounds_and_is_armed_again_by_the_wake(stack):
    session = stack.session(drain(stack, GOAL), Say("Please top up"))
    stack.harness.turn(session, "work")
    stack.gauge.task(session, wait="top_up")
    goal = stack.harness.do("goal", session)
    assert (goal["phase"], goal["activation"], goal["roundsStarted"]) == ("active", "disarmed", 0)
    assert len(stack.requests(session)) == 2
    stack.set_balance("20")
    wait_for(lambda: stack.harness.do("goal", session)["phase"] != "active")
    assert wake_text(stack.requests(session)[2]) and "<goal_round>" in str(stack.requests(session)[3].new_texts)


def test_a_goal_that_the_user_paused_stays_paused(stack):
    session = stack.session(drain(stack, GOAL), Say("Please top up"))
    stack.harness.turn(session, "work")
    assert stack.harness.do("command", session, line="/goal pause")["kind"] == "success"
    stack.gauge.task(session, wait="held_user")
    stack.set_balance("10")
    stack.gauge.run("resume", session)
    stack.finished(session)
    goal = stack.harness.do("goal", session)
    assert (goal["phase"], goal["roundsStarted"], len(stack.resumes(session))) == ("paused", 0, 1)


def test_queued_prompts_and_reminders_buy_no_handoff_and_run_in_order_after_the_interrupted_work(stack):
    jobs = [f"job {number}" for number in range(4)]
    session = stack.session(typing(stack, *jobs, then=drain(stack, Call())), Say("Please top up"))
    stack.harness.turn(session, "work")
    stack.gauge.run("hold", session)
    stack.harness.do("remind", session, text="a reminder")
    stack.harness.do("idle", session)
    assert stack.harness.do("queue", session) == [*jobs, "a reminder"] and len(stack.requests(session)) == 2
    stack.harness.do("command", session, line="/compact")
    assert len(stack.provider.side_requests) == 1  # The title.
    stack.set_balance("20")
    stack.gauge.run("resume", session)
    stack.finished(session)
    woken, *rest = stack.requests(session)[2:]
    assert wake_text(woken) and not set(jobs) & set(woken.texts)
    assert [request.new_texts[0] for request in rest] == [*jobs, "a reminder"]


def test_a_turn_that_the_user_stops_is_not_parked(stack):
    stack.set_balance("0.20")
    session = stack.prompt(stack.session(slow := Slow()))
    slow.reached()
    stack.harness.do("cancel", session)
    stack.harness.do("idle", session)
    slow.answer()
    assert not stack.gauge.refresh().tasks


def test_subagents_pause_at_once_while_their_parent_hands_off_and_go_on_in_place(stack):
    first_step = Slow(Call())
    stack.subagent_script = lambda request: first_step(request) if len(stack.subagent_requests()) == 1 else Say()

    def run_low(_):
        first_step.reached()
        stack.set_balance("0.20")
        first_step.answer()
        return subagent("Started late")

    session = stack.session(
        subagent("Running"), run_low, lambda _: stack.gauge.task(session) and write("GOAL.md"), Say()
    )
    stack.harness.turn(session, "work")
    stack.gauge.task(session, wait="top_up", paused=False)
    stack.settle(session)
    assert len(stack.subagent_requests()) == 1 and len(stack.requests(session)) == 4
    stack.set_balance("20")
    wait_for(lambda: str(stack.requests(session)[-1].texts).count("finished and will do no further work") == 2)
    assert len(stack.subagent_requests()) == 3 and "died" not in wake_text(stack.requests(session)[4])
    assert not any(
        "critical" in snapshot.split("Low at")[0] for r in stack.subagent_requests() for snapshot in snapshots(r.texts)
    )


def test_a_rise_that_pays_for_no_real_work_resumes_nothing(stack):
    stack.gauge.home.prices.write_text("[deepseek.peak]\nfactor = 1\n")
    stack.provider.usage = {"input_tokens": 0, "cache_read_input_tokens": 300_000, "output_tokens": 10}
    stack.set_balance("0.20")
    session = stack.session(Say("Please top up"))
    stack.harness.do("pick", session, provider="deepseek-official", model="deepseek-v4-pro")
    stack.harness.turn(session, "work")
    for amount in ("0.21", "1.21"):
        stack.set_balance(amount)
        stack.settle(session)
        assert stack.gauge.task(session, wait="top_up") and len(stack.requests(session)) == 1
    stack.set_balance("20")
    stack.finished(session)
