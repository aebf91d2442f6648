"""`dsh-gauge demo`: the whole story in a scratch home, with no account."""

import time
from collections.abc import Callable
from contextlib import ExitStack
from datetime import UTC, datetime
from decimal import Decimal

from dsh_gauge.core.base.language import Words
from dsh_gauge.core.base.text import one_line
from dsh_gauge.core.protocol.client import call
from dsh_gauge.core.views.phrases import Phrases
from dsh_gauge.core.views.status import Status

from .harness import Harness, harness_program, wait_for
from .provider import Call, Fault, Request, Say, StandIn
from .scratch import STEP_USAGE, scratch_app

SESSION = "session-demo"
STEP_SECONDS = 1.0
STEPS_BEFORE_THE_OUTAGE = 3
# The story spends ¥2 within a minute. At that pace a top-up of under ¥40 would earn the warning of 20 minutes left.
TOP_UP = 100


class _Model:
    """Works until it is told to hand off, then writes GOAL.md; after the resume it reads it and finishes."""

    def __init__(self, provider: StandIn, words: Words, say: Callable[[str], None]) -> None:
        self._provider, self._words, self._say = provider, words, say
        self._next: list[Say | Call] = []

    def __call__(self, request: Request) -> Say | Call:
        words, told = self._words, request.new_texts
        snapshot = next((text for text in reversed(told) if "¥" in text), "")
        self._say(words("demo.told", text=one_line(snapshot, 100)))
        time.sleep(STEP_SECONDS)
        if any(words("agent.resume_notice") in text for text in told):
            self._next = [Call("read", {"file_path": "GOAL.md"}), Say(words("demo.finished"))]
        elif words("agent.handoff", file="GOAL.md") in snapshot:
            self._provider.step_cost = Decimal("0.02")
            self._provider.usage = STEP_USAGE | {"output_tokens": 4000}
            notes = {"file_path": "GOAL.md", "content": words("demo.goal")}
            self._next = [Call("write", notes), Say(words("demo.please"))]
        if not self._next:
            return Call()
        reply = self._next.pop(0)
        self._say(words("demo.says", text=reply.text) if isinstance(reply, Say) else words(f"demo.{reply.tool}"))
        return reply


def play(words: Words, say: Callable[[str], None]) -> None:
    program = harness_program()
    with ExitStack() as stack:
        say(words("demo.start"))
        home = stack.enter_context(scratch_app(words))
        provider = StandIn("2.00")
        stack.callback(provider.close)
        provider.title, provider.step_cost, provider.usage = words("demo.title"), Decimal("0.16"), STEP_USAGE
        provider.script = _Model(provider, words, say)

        def status() -> Status:
            return call(home, "status", Status)

        def tray() -> None:
            now = status()
            phrases = Phrases(words, datetime.now(UTC))
            lines = [
                phrases.headline(now).text,
                *map(phrases.account_line, now.accounts),
                *map(phrases.task_line, now.tasks),
            ]
            say(words("demo.tray", text=" | ".join(lines)))

        harness = Harness(home.harness, provider.origin, program=program)
        stack.callback(harness.stop)
        harness.start()
        wait_for(lambda: any(account.total for account in status().accounts))
        tray()

        say(words("demo.work"))
        harness.do("prompt", harness.create(SESSION), text=words("demo.title"))
        wait_for(lambda: len(provider.requests) == STEPS_BEFORE_THE_OUTAGE)
        provider.outage = Fault("reset")
        wait_for(lambda: status().tasks)
        say(words("demo.outage"))
        tray()
        time.sleep(2 * STEP_SECONDS)
        say(words("demo.back"))
        provider.outage = None
        wait_for(lambda: any(not task.paused for task in status().tasks))
        call(home, "refresh", Status)
        say(words("demo.parked"))
        tray()
        time.sleep(4 * STEP_SECONDS)

        say(words("demo.top_up", amount=f"¥{TOP_UP}"))
        provider.balance += TOP_UP
        wait_for(lambda: not status().tasks)
        harness.do("idle", SESSION)
        call(home, "refresh", Status)
        tray()
        say(words("demo.end"))
        time.sleep(2 * STEP_SECONDS)
