"""Going on with another route, in the real Harness."""

import json
from decimal import Decimal

import pytest

from dsh_gauge.demo.harness import wait_for
from dsh_gauge.demo.provider import Call, Say, StandIn, refusal
from tests.support.stack import Stack
from tests.support.stories import BAD_KEY, DOWN, NO_MONEY, PASSED, WEEKLY, Slow, run_dry, subagent, wake_text

MODELS = {"deepseek-official": "deepseek-flash", "glm": "glm-5", "oai": "chat-1"}


@pytest.fixture(scope="module")
def third():
    stand_in = StandIn()
    yield stand_in
    stand_in.close()


@pytest.fixture(scope="module")
def routes(third):
    """The route `oai` speaks OpenAI's format, and has a model with a small window."""
    models = [{"id": "chat-1"}, {"id": "tiny", "contextWindow": 16_000}]
    return {
        "oai": {
            "apiKeyEnv": "GLM_API_KEY",
            "api": "openai-completions",
            "baseURL": f"{third.origin}/v1",
            "models": models,
        }
    }


@pytest.fixture
def three(stack: Stack, third):
    third.requests.clear()
    third.script, third.balance = stack.other.script, Decimal(50)
    stack.stand_ins = {"deepseek-official": stack.provider, "glm": stack.other, "oai": third}
    return stack


def fall_back(stack, *names):
    stack.gauge.run("config", "set", "resume.fallback", ", ".join(names))
    stack.gauge.refresh()


def served(stack):
    return {route: len(stand_in.requests) for route, stand_in in stack.stand_ins.items()}


@pytest.mark.parametrize(("source", "target"), [(a, b) for a in MODELS for b in MODELS if a != b])
def test_a_conversation_with_tool_calls_and_thinking_goes_on_in_any_other_format(three, source, target):
    fall_back(three, f"{target}/{MODELS[target]}")
    session = three.session()
    three.harness.do("pick", session, provider=source, model=MODELS[source])
    three.replies[session] = three.replies[""] = [Call(thinking="Let me look"), WEEKLY, Call(), Say()]
    three.harness.turn(session, "Port the parser")
    assert served(three) == dict.fromkeys(MODELS, 0) | {source: 2, target: 2}
    first = three.stand_ins[target].requests[0]
    assert first.body["model"] == MODELS[target] and "Port the parser" in first.texts
    assert "No files found" in str(first.texts) and "*.none" in json.dumps(first.body["messages"])
    assert three.endings(session) == [{"kind": "completed"}]
    assert three.gauge.events(session)[:2] == ["parked_quota", "moved"]


def test_with_no_fallback_nothing_moves_and_the_user_is_offered_what_can_pay(three):
    session = three.pause()
    task = three.gauge.task(session)
    assert [offer.to for offer in task.offers] == ["glm/glm-5", "oai/chat-1", "oai/tiny"]
    assert "It could go on with: glm/glm-5 (cost unknown)" in three.gauge.run("status")
    assert 'no route "gml"' in three.gauge.run("resume", session, "--on", "gml/glm-5", code=1)
    assert "it has glm-5" in three.gauge.run("resume", session, "--on", "glm/glm5", code=1)
    assert served(three) == {"deepseek-official": 1, "glm": 0, "oai": 0}
    three.gauge.run("resume", session, "--on", "oai/chat-1")
    three.finished(session)
    assert served(three) == {"deepseek-official": 1, "glm": 0, "oai": 1}


def test_the_default_model_is_untouched_and_the_session_goes_back_with_its_effort(three):
    fall_back(three, "oai/chat-1")
    session = three.session(run_dry(three))
    three.harness.do("pick", session, provider="deepseek-official", model="deepseek-v4-pro", effort="max")
    three.harness.turn(session, "work")
    three.gauge.refresh()
    three.harness.turn(session, "more")
    assert served(three) == {"deepseek-official": 1, "glm": 0, "oai": 2}
    assert "max" not in json.dumps({k: v for k, v in three.stand_ins["oai"].requests[0].body.items() if "reason" in k})

    three.set_balance("20")
    three.harness.turn(three.harness.create("session-default"), "work")
    three.harness.turn(session, "and more")
    refused, fresh, back = (request.body for request in three.provider.requests)
    assert fresh["model"] == back["model"] == "deepseek-v4-pro" and back["output_config"] == refused["output_config"]
    wait_for(lambda: "moved_back" in three.gauge.events(session))


def test_a_model_that_the_user_has_picked_since_is_kept(three):
    fall_back(three, "oai/chat-1")
    session = three.session(run_dry(three))
    three.harness.turn(session, "work")
    three.harness.do("pick", session, provider="oai", model="chat-1")
    three.set_balance("20")
    three.harness.turn(session, "more")
    assert served(three) == {"deepseek-official": 1, "glm": 0, "oai": 2}


def test_a_window_that_is_too_small_is_passed_over(three):
    fall_back(three, "oai/tiny", "glm/glm-5")
    session = three.session(NO_MONEY)
    three.harness.turn(session, "word " * 20_000)
    assert served(three) == {"deepseek-official": 1, "glm": 1, "oai": 0}
    fall_back(three)
    other = three.pause(prompt="word " * 20_000)
    assert "too many for the window" in three.gauge.run("resume", other, "--on", "oai/tiny", code=1)


def test_subagents_move_with_their_task(three):
    fall_back(three, "glm/glm-5")
    three.subagent_script = child = Slow(Call())
    session = three.session(subagent("Lexer"), lambda request: child.reached() or run_dry(three)(request))
    three.harness.turn(session, "work")
    child.answer()
    three.heard_from_subagent(session)
    assert len(three.subagent_requests()) == 1
    assert any("Do: Lexer" in request.texts[0] for request in three.other.requests)


def test_a_task_that_has_handed_off_is_woken_on_the_other_route(three):
    fall_back(three, "glm/glm-5")
    three.set_balance("0.20")
    session = three.session(Say("Please top up"))
    three.harness.turn(session, "work")
    wait_for(lambda: three.other.requests)
    three.finished(session)
    [request] = three.other.requests
    assert wake_text(request) and PASSED in str(request.new_texts)


def test_with_every_route_dry_the_task_waits_and_goes_on_with_the_first_that_can_pay(three):
    fall_back(three, "glm/glm-5", "oai/chat-1")
    three.replies[""] = [WEEKLY, WEEKLY]
    session = three.prompt(three.session(run_dry(three)))
    three.gauge.task(session, route="oai", wait="hours")
    three.settle(session)
    assert served(three) == {"deepseek-official": 1, "glm": 1, "oai": 1}
    three.set_balance("20")
    three.finished(session)
    assert served(three) == {"deepseek-official": 2, "glm": 1, "oai": 1}


def test_a_held_task_stays_and_so_does_every_task_while_resuming_is_off(three):
    held = three.pause()
    three.gauge.run("hold", held)
    fall_back(three, "glm/glm-5")
    three.gauge.run("config", "set", "resume.enabled", "off")
    session = three.prompt(three.session())
    three.gauge.task(session, wait="manual")
    three.settle(session)
    assert not three.other.requests


def test_a_fallback_that_names_no_known_route_is_reported_and_the_rest_still_serve(three):
    fall_back(three, "gml/glm-5", "glm/glm-5")
    [problem] = three.gauge.status().problems
    assert problem.startswith('resume.fallback: The Harness has no route "gml"') and "glm" in problem
    assert "write ROUTE/MODEL" in three.gauge.run("config", "set", "resume.fallback", "glm-5", code=1)
    three.harness.turn(three.session(WEEKLY), "work")
    assert served(three) == {"deepseek-official": 1, "glm": 1, "oai": 0}


def test_a_script_falls_back_too(own):
    own.gauge.run("config", "set", "resume.fallback", "glm/glm-5")
    own.provider.script = lambda _: WEEKLY
    own.replies[""] = [Call(), Say("Done elsewhere")]
    own.gauge.start()
    done = own.harness.run_headless("work")
    assert (done.returncode, done.stdout.strip()) == (0, "Done elsewhere") and len(own.provider.requests) == 1


def test_a_fallback_with_a_bad_key_is_passed_over(three):
    fall_back(three, "glm/glm-5", "oai/chat-1")
    three.other.outage = BAD_KEY
    session = three.session(run_dry(three))
    three.harness.turn(session, "work")
    assert served(three) == dict.fromkeys(MODELS, 1) and three.endings(session) == [{"kind": "completed"}]


@pytest.mark.parametrize("trouble", [BAD_KEY, DOWN, refusal(429, "Rate limit reached")])
def test_a_task_whose_fallback_does_not_work_goes_home_after_a_top_up(three, trouble):
    fall_back(three, "glm/glm-5")
    three.other.outage = trouble
    session = three.prompt(three.session(run_dry(three)))
    wait_for(lambda: trouble.body["error"]["message"] in three.gauge.task(session, route="glm").reason)
    assert trouble != BAD_KEY or "the fallback glm failed" in three.gauge.run("status")
    three.set_balance("50")
    three.finished(session)
    assert len(three.paid(session)) == 1 and three.endings(session) == [{"kind": "completed"}]


def test_a_route_that_is_taken_off_the_list_gets_no_further_call(three):
    fall_back(three, "glm/glm-5")
    first = Slow(Call())
    three.replies[""] = [first]
    session = three.prompt(three.session(run_dry(three)))
    first.reached()
    three.gauge.run("config", "set", "resume.fallback", "[]")
    first.answer()
    three.gauge.task(session, route="deepseek-official", wait="top_up")
    three.set_balance("50")
    three.finished(session)
    assert served(three)["glm"] == 1 and len(three.paid(session)) == 1
