"""What the model receives, in the real Harness."""

import json
import re

import pytest

from dsh_gauge.demo.harness import KEY, wait_for
from dsh_gauge.demo.provider import Call, Page, Say, refusal
from tests.support.stack import PLAN_KEY, snapshots
from tests.support.stories import plan_page


def told(stack, session):
    return [snapshots(request.new_texts) for request in stack.requests(session)]


def system(request):
    return json.dumps(
        [request.body.get("system"), [m for m in request.body["messages"] if m["role"] == "system"]], ensure_ascii=False
    )


def tool_result(request):
    return next(text for text in request.new_texts if text not in snapshots([text]))


def test_every_step_gets_a_snapshot_and_the_plugin_causes_no_extra_request(stack):
    session = stack.session(Call(), Call(), Say(), Say())
    stack.harness.turn(session, "work")
    stack.harness.turn(session, "more")
    [first], second, third, next_turn = told(stack, session)
    assert re.search(
        r"level: ok\. ¥42\.50 left \(¥42\.50 recharge \+ ¥0\.00 bonus\)\."
        r" Low at ¥1\.50, critical at ¥0\.25\. Read \d\d:",
        first,
    )
    assert second == third == next_turn == ["¥42.50 left"]


def test_a_change_of_level_brings_a_full_snapshot_with_a_budget_and_the_policy_stays_constant(stack):
    session = stack.session(lambda _: stack.set_balance("1.20") or Call(), Call(), Say())
    stack.harness.turn(session, "work")
    _, [low], [short] = told(stack, session)
    assert "level: low. ¥1.20 left" in low and "at most 800 output tokens" in low
    assert short == "¥1.20 left, low: 800 tokens at most"
    requests = stack.requests(session)
    assert "GOAL.md" in system(requests[0])
    assert len({system(request) + json.dumps(request.body["tools"]) for request in requests}) == 1


def test_on_change_leaves_out_the_short_lines(stack):
    stack.gauge.run("config", "set", "balance.snapshots", "on-change")
    session = stack.session(Call(), lambda _: stack.set_balance("1.20") or Call(), Call(), Say())
    stack.harness.turn(session, "work")
    assert [len(texts) for texts in told(stack, session)] == [1, 0, 1, 0]


def test_off_means_no_snapshot_policy_or_guard_but_the_tools_stay(stack):
    stack.gauge.run("config", "set", "balance.snapshots", "off")
    stack.set_balance("0.10")
    session = stack.session(*[Call()] * 6, Say())
    stack.harness.turn(session, "work")
    requests = stack.requests(session)
    assert told(stack, session) == [[]] * 7
    assert "GOAL.md" not in system(requests[0])
    assert {"check_balance", "quota_autoresume"} <= {tool["name"] for tool in requests[0].body["tools"]}
    assert not stack.gauge.status().tasks


def test_the_agent_is_told_in_chinese(stack):
    stack.gauge.run("config", "set", "language", "zh")
    session = stack.session(Call(), Say())
    stack.harness.turn(session, "干活")
    [full], short = told(stack, session)
    assert "剩余 ¥42.50" in full and short == ["余¥42.50"]
    assert "正常工作" in system(stack.requests(session)[0])
    assert "没有等待中的任务" in stack.harness.do("command", session, line="/quota-resume")["text"]


def test_a_task_on_another_provider_is_neither_told_nor_stopped(stack):
    stack.set_balance("0")
    stack.harness.turn(stack.session(*[Call()] * 6, Call("check_balance", {}), Say(), route="glm"), "work")
    assert len(stack.other.requests) == 8 and not stack.provider.requests
    assert snapshots(stack.other.requests[-1].texts) == []
    assert "unreadable" in tool_result(stack.other.requests[-1])
    assert not stack.gauge.status().tasks


def test_a_plan_is_read_with_its_own_key_and_never_stopped_early(stack):
    stack.other.pages = plan_page(100)
    stack.gauge.run("config", "set", "routes.glm.provider", "zhipu")
    plan = next(account for account in stack.gauge.refresh().accounts if account.name == "GLM")
    assert (plan.level, plan.routes, plan.windows[0].percent_left) == ("critical", ("glm",), 0)
    stack.harness.turn(stack.session(*[Call()] * 6, Say(), route="glm"), "work")
    assert len(stack.other.requests) == 7 and not stack.gauge.status().tasks
    assert "GLM level: low. 0% left (5 h: 0% left)" in snapshots(stack.other.requests[0].texts)[0]
    assert {key for _, key in stack.other.reads} == {f"Bearer {PLAN_KEY}"}
    assert {key for _, key in stack.provider.reads} == {f"Bearer {KEY}"}


def test_check_balance_reads_live(stack):
    def spend(_):
        stack.provider.balance = 7
        return Call("check_balance", {})

    session = stack.session(spend, Say())
    stack.harness.turn(session, "work")
    assert tool_result(stack.requests(session)[1]).startswith("DeepSeek: ¥7.00 left · OK")


@pytest.mark.parametrize(
    ("page", "named"),
    [
        (Page(200, "<html>Sign in</html>"), "HTML page"),
        (Page(200, ""), "empty"),
        (Page(200, '{"balance_infos": [{"currency": "CNY"'), "malformed"),
        (Page(200, "x" * 200_000), "too large"),
        (Page(401, {"error": f"Your key {KEY} is invalid"}), "refused the key"),
    ],
)
def test_a_bad_reply_is_a_named_problem_and_the_last_value_stays(stack, page, named):
    stack.provider.pages["/user/balance"] = page
    session = stack.session(Call("check_balance", {}), Say())
    stack.harness.turn(session, "work")
    result = tool_result(stack.requests(session)[1])
    assert "unreadable" in result and named in result
    [account] = stack.gauge.status().accounts
    assert (str(account.total), account.level, account.stale) == ("42.50", "ok", True)
    assert named in account.problem


def test_a_key_does_not_follow_a_redirect(stack):
    stack.other.reads.clear()
    stack.provider.pages["/user/balance"] = Page(307, "", {"Location": f"{stack.other.origin}/user/balance"})
    assert "redirect" in stack.gauge.refresh().accounts[0].problem
    assert stack.other.reads == []


def test_steps_go_on_while_the_balance_endpoint_hangs_and_the_hang_is_named(stack):
    stack.provider.read_delay = 14
    session = stack.session(Call(), Call(), Say())
    stack.harness.turn(session, "one")
    reads = len(stack.provider.reads)
    wait_for(lambda: len(stack.provider.reads) > reads or stack.provider.reads)
    stack.harness.turn(session, "two")
    assert all(told(stack, session)) and stack.gauge.status().accounts[0].problem is None
    assert "timed out" in wait_for(lambda: stack.gauge.status().accounts[0].problem)


def test_a_key_that_an_error_echoes_reaches_no_file(stack):
    session = stack.session(refusal(429, f"Quota exceeded for key {PLAN_KEY}"), route="glm")
    assert stack.gauge.task(stack.prompt(session)).reason == "Quota exceeded for key …"
    stored = b"".join(path.read_bytes() for path in stack.gauge.home.folder.rglob("*") if path.is_file())
    assert PLAN_KEY.encode() not in stored and KEY.encode() not in stored


def test_slash_commands_show_the_balance_and_the_tasks_and_resume_them(stack):
    session = stack.pause()
    stack.gauge.run("config", "set", "resume.enabled", "false")
    listing = stack.harness.do("command", session, line="/quota-resume")["text"]
    assert session in listing and "Insufficient Balance" in listing
    stack.provider.balance = 9
    assert "¥9.00 left" in stack.harness.do("command", session, line="/balance")["text"]
    assert "/quota-resume now" in stack.harness.do("command", session, line="/quota-resume later")["text"]
    assert stack.harness.do("command", session, line="/quota-resume now")["text"] == "Resuming 1 task."
    stack.finished(session)
    assert len(stack.paid(session)) == 1


def test_the_model_can_list_and_forget_tasks_but_not_resume_a_held_one(stack):
    parked = stack.park()
    stack.gauge.run("hold", parked)
    stack.set_balance("5")
    calls = [
        Call("quota_autoresume", {"action": action, "sessionId": parked})
        for action in ("status", "resume_now", "forget")
    ]
    session = stack.session(*calls, Say())
    stack.harness.turn(session, "tidy up")
    listed, refused, forgotten = map(tool_result, stack.requests(session)[1:])
    assert parked in listed and "only the user" in refused and forgotten == "Done. It will not resume."
    assert not stack.gauge.status().tasks and not stack.resumes(parked)


def test_replies_are_metered_and_shown_as_estimates(stack):
    stack.gauge.home.prices.write_text("[deepseek.peak]\nfactor = 1\n")
    stack.gauge.call("reload")
    usual, stack.provider.usage = (
        stack.provider.usage,
        {"input_tokens": 10_000, "cache_read_input_tokens": 50_000, "output_tokens": 1000},
    )
    session = stack.session(Call(), Call(), Call("check_balance", {}), Say())
    stack.harness.turn(session, "work")
    stack.provider.usage = usual
    assert re.search(r"Estimate: ¥[\d.]+ an hour, about .* steps left", tool_result(stack.requests(session)[-1]))
    stack.gauge.refresh()
    spend = json.loads(stack.gauge.run("history", "--json"))["spend_by_task"]
    [task] = (task for task in spend if task["session"] == session)
    # The call for its title is paid for like the four steps.
    assert (task["title"], task["currency"], task["amount"], task["steps"]) == ("Port the parser", "CNY", "0.075", 4)
    stack.set_balance("0")  # The reading catches up, so nothing stays unbilled.
