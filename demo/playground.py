"""`dsh-gauge demo --page`: the Harness's page to try by hand, with a provider that obeys typed commands."""

import signal
import sys
import time
from collections import Counter
from collections.abc import Callable, Iterable
from contextlib import ExitStack, closing, suppress
from decimal import Decimal
from typing import Any

from dsh_gauge.core.base.errors import GaugeError
from dsh_gauge.core.base.language import Words
from dsh_gauge.core.base.money import ZERO, show
from dsh_gauge.core.base.text import one_line
from dsh_gauge.core.protocol.client import call
from dsh_gauge.core.settings.values import amount, typed
from dsh_gauge.core.views.status import Status

from .harness import Harness, harness_program, wait_for
from .provider import Call, Request, Say, StandIn, refusal
from .scratch import STEP_USAGE, scratch_app

SESSION = "session-demo"
STEPS_A_PROMPT = 5
STEP_SECONDS = 1.0
FAULTS = {
    "break": refusal(503, "Service unavailable"),
    "throttle": refusal(429, "Rate limit reached"),
    "quota": refusal(429, "Weekly usage limit reached"),
    "mend": None,
}


class _Model:
    """Answers each prompt with a few steps of work. Told to hand off, it stops at once."""

    def __init__(self, words: Words) -> None:
        self._words = words
        self._steps: Counter[str] = Counter()

    def __call__(self, request: Request) -> Say | Call:
        time.sleep(STEP_SECONDS)
        self._steps[request.session] += 1
        hands_off = any(self._words("agent.handoff", file="GOAL.md") in text for text in request.new_texts)
        if self._steps[request.session] < STEPS_A_PROMPT and not hands_off:
            return Call()
        del self._steps[request.session]
        return Say(self._words("demo.please" if hands_off else "demo.finished"))


def run(words: Words, say: Callable[[str], None], commands: Iterable[str]) -> None:
    """Runs until `quit`, Ctrl+C or SIGTERM. If the commands run out first, it stays up."""
    program = harness_program()
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    with ExitStack() as stack:
        say(words("playground.start"))
        provider, spare = (stack.enter_context(closing(StandIn())) for _ in range(2))
        provider.title, provider.step_cost, provider.usage = words("demo.title"), Decimal("0.16"), STEP_USAGE
        provider.script = spare.script = _Model(words)
        home = stack.enter_context(scratch_app(words))
        harness = Harness(home.harness, provider.origin, [_spare_route(spare)], program)
        harness.environment["SPARE_API_KEY"] = harness.environment["DEEPSEEK_API_KEY"]
        stack.callback(harness.stop)
        harness.start_with_page()
        wait_for(lambda: any(account.total for account in call(home, "status", Status).accounts))
        harness.do("prompt", harness.create(SESSION), text=words("demo.title"))
        say(words("playground.ready", url=call(home, "address", str, name=SESSION), home=home.harness))
        say(words("playground.commands"))
        for line in filter(None, map(typed, commands)):
            if line.lower() == "quit":
                return
            say(_obey(line, provider, words))
            with suppress(GaugeError):  # The person may have stopped the app, to see what the page says then.
                call(home, "refresh", Status, timeout=30)
        while True:
            time.sleep(60)


def _obey(line: str, provider: StandIn, words: Words) -> str:
    """Returns what to say about it."""
    try:
        match line.lower().replace("top up", "top-up").split():
            case [name] if name in FAULTS:
                provider.outage = FAULTS[name]
                return words(f"playground.{name}")
            case ["drain", *left]:
                provider.balance = amount(" ".join(left), "CNY") if left else ZERO
            case ["top-up", *added]:
                provider.balance += amount(" ".join(added) or "20", "CNY")
            case _:
                return "\n".join([words("playground.unknown", line=one_line(line, 40)), words("playground.commands")])
    except GaugeError as error:
        return words.error(error)
    return words("playground.wallet", amount=show(provider.balance, "CNY"))


def _spare_route(spare: StandIn) -> dict[str, Any]:
    """A second provider that never fails, so that there is something to continue on."""
    route = {
        "apiKeyEnv": "SPARE_API_KEY",
        "api": "anthropic-messages",
        "baseURL": f"{spare.origin}/anthropic",
        "models": [{"id": "spare-1"}],
    }
    return {"id": "llm-pi-ai", "config": {"providers": {"spare": route}}}
