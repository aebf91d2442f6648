"""Kill the app, the real Harness or both at seeded random moments around parking and resuming.

python -m tests.bench.faults [ROUNDS] [SEED]
"""

import random
import sys
import threading
import time
from collections import Counter
from contextlib import suppress
from decimal import Decimal

from dsh_gauge.core.base.errors import GaugeError
from dsh_gauge.demo.harness import wait_for
from dsh_gauge.demo.provider import Say, refusal
from tests.support.stack import RESUME, scratch_stack

QUEUED = "then add tests"
# Parking takes a few milliseconds from the refusal, and a resume some tens from the top-up to the reply.
WINDOW = {"parking": 0.03, "resuming": 0.09}


def play_round(stack, chance, victims, phase):
    """Returns the names of what happened."""
    gauge, harness, refused = stack.gauge, stack.harness, threading.Event()
    delay, by_hand = chance.uniform(0, WINDOW[phase]), chance.random() < 0.5

    def refuse(request):
        harness.do("prompt", request.session, text=QUEUED)
        stack.provider.balance = Decimal(0)
        refused.set()
        return refusal(402, "Insufficient Balance")

    def kill():
        time.sleep(delay)
        for victim in victims:
            {"app": gauge, "harness": harness}[victim].process.kill()
        for victim in victims:
            {"app": gauge, "harness": harness}[victim].stop(kill=True)

    def trigger():
        with suppress(GaugeError):
            gauge.call("resume" if by_hand else "refresh")

    stack.set_balance("5")
    session = stack.session(refuse, lambda _: time.sleep(0.02) or Say())
    harness.do("prompt", session, text="work")
    assert refused.wait(60)
    if phase == "resuming":
        gauge.task(session)
        gauge.refresh()
        stack.provider.balance = Decimal(50)
        threading.Thread(target=trigger).start()
    kill()
    stack.start()
    stack.set_balance("60")

    def settled():
        # An interrupted resume waits a minute on the ladder; the run does not.
        tasks = gauge.status().tasks
        if any(task.wait == "retry" for task in tasks):
            gauge.call("resume")
        return not tasks

    with suppress(TimeoutError):
        wait_for(settled, 60)
    harness.do("idle", session)
    return {phase, *judge(stack, session)}


def judge(stack, session):
    log = stack.harness.do("events", session)
    history = stack.gauge.events(session)
    if not history and all(ending["kind"] != "error" for ending in stack.endings(session)):
        return {"killed before the Harness saw the refusal"}
    served = [r for r in stack.requests(session) if not r.refused and any(RESUME in text for text in r.texts)]
    ids = [message["id"] for message in stack.resumes(session)]
    first_reply = next((event["seq"] for event in log if event["type"] == "assistant/message"), float("inf"))
    too_late = any(e["type"] == "user/message" and e["data"]["id"] in ids and e["seq"] > first_reply for e in log)
    prompts = served[-1].texts.count(QUEUED) if served else 0
    found = {
        "parked": True,
        "LOST": not served or history[-1:] != ["resumed"],
        "DOUBLED": len(ids) != len(set(ids)) or too_late or history.count("resumed") > 1,
        "PROMPT LOST OR DOUBLED": prompts != 1,
        "interrupted and resumed again": len(ids) > 1,
    }
    return {name for name, happened in found.items() if happened}


def run(stack, rounds, seed):
    chance, counts = random.Random(seed), Counter()
    cases = [(victims, phase) for victims in (["app"], ["harness"], ["app", "harness"]) for phase in WINDOW]
    stack.start()
    for number in range(rounds):
        happened = play_round(stack, chance, *cases[number % len(cases)])
        counts.update(happened)
        if any(name.isupper() for name in happened):
            print(f"round {number}: {cases[number % len(cases)]} {happened}", flush=True)
    return counts


if __name__ == "__main__":
    given = [int(argument) for argument in sys.argv[1:]]
    with scratch_stack() as scratch:
        result = run(scratch, *(given + [200, 1][len(given) :]))
    print({name: result[name] for name in ("LOST", "DOUBLED", "PROMPT LOST OR DOUBLED")} | dict(result))
    sys.exit(any(name.isupper() for name in result))
