"""Whole stories from beginning to end, with no help but the top-up."""

import re
from collections import Counter
from decimal import Decimal

from dsh_gauge.demo.harness import wait_for
from dsh_gauge.demo.provider import Call, Fault, Say
from tests.support.stack import RESUME
from tests.support.stories import GOAL, Slow, subagent, typing


def test_a_goal_with_subagents_and_queued_prompts_gets_through_an_outage_an_empty_wallet_and_a_restart(own):
    first, second, done = Slow(Call()), Slow(Call()), []

    def child(request):
        steps = len(own.paid(request.session))
        if steps <= 2:
            return (first if steps == 1 else second)(request)
        done.append(re.search(r"Do: (\w+)", str(request.texts))[1])
        return Say("Part done")

    def continue_child(number):
        def reply(request):
            [wake] = [text for text in request.texts if RESUME in text]
            return Call("send_message", {"agent_id": re.findall(r'" \((\S+)\)', wake)[number], "message": "Go on"})

        return reply

    own.start().subagent_script = child
    queue = typing(own, "then add tests", "then commit", then=subagent("Parser"))
    session = own.prompt(own.session(GOAL, subagent("Lexer"), queue, first, second, *map(continue_child, (0, 1))))
    wait_for(lambda: len(own.provider.requests) == 6)

    own.provider.outage = Fault("reset")
    first.answer()
    own.gauge.task(session, kind="outage", attempts=1, wait="retry")
    own.provider.outage = None
    wait_for(lambda: own.gauge.task(session, state="resuming"))
    own.provider.balance = Decimal(0)
    second.answer()
    own.gauge.task(session, kind="balance", wait="top_up")

    own.restart_harness()
    own.gauge.task(session, wait="top_up", paused=False)
    own.provider.balance = Decimal(20)
    wait_for(lambda: len(done) == 2 and own.harness.do("goal", session)["phase"] != "active", 90)
    own.finished(session)

    read = Counter(own.requests(session)[-1].texts)
    assert sorted(done) == ["Lexer", "Parser"] and (read["then add tests"], read["then commit"]) == (1, 1)
    assert own.harness.do("goal", session)["roundsStarted"] == 2 and len(own.resumes(session)) == 1
    assert "error" not in [ending["kind"] for ending in own.endings(session)]
    own.gauge.told(session, "parked_outage", "parked_balance", "resumed")


def test_the_demo_ends_with_the_work_done_and_a_healthy_account(gauge):
    *_, last = (line for line in gauge.run("demo").splitlines() if line.split()[:1] == ["tray"])
    assert "All good · 1 finished" in last
