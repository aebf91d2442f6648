"""The stand-in, the app and the real Harness together."""

import itertools
import os
from collections import defaultdict
from contextlib import closing, contextmanager
from decimal import Decimal
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest import mock

from dsh_gauge.core.base.home import Home
from dsh_gauge.demo.harness import Harness, wait_for
from dsh_gauge.demo.provider import Say, StandIn
from tests.support.gauge import Gauge, isolated_environment

RESUME = "This is an automatic resume"
PLAN_KEY = "plan-key-0123456789"
_numbers = itertools.count(1)


def snapshots(texts):
    return [
        text
        for text in texts
        if (text.startswith("[dsh-gauge]") and RESUME not in text) or text[:1] in "¥$余" or "% left" in text[:12]
    ]


class Stack:
    """The route `glm` goes to a second stand-in, `other`.

    Each session answers from its own list of replies, and subagents from `subagent_script`.
    """

    def __init__(self, gauge, provider):
        self.gauge, self.provider, self.other = gauge, provider, StandIn()
        self.replies = defaultdict(list)
        self.provider.script = self.other.script = self._reply
        self.subagent_script = lambda _: Say()
        self._harnesses = []
        self.harness = self.new_harness()

    def new_harness(self, *rows, program=None, routes=None):
        route = {
            "apiKeyEnv": "GLM_API_KEY",
            "api": "anthropic-messages",
            "baseURL": f"{self.other.origin}/anthropic",
            "models": [{"id": "glm-5"}],
        }
        rows = [{"id": "llm-pi-ai", "config": {"providers": {"glm": route} | (routes or {})}}, *rows]
        harness = Harness(self.gauge.home.harness, self.provider.origin, rows, program)
        harness.environment["GLM_API_KEY"] = PLAN_KEY
        self._harnesses.append(harness)
        return harness

    def start(self):
        if not self.gauge.process:
            self.gauge.start()
        if not self.harness.process:
            self.harness.start()
        return self.connected()

    def connected(self):
        def is_read():
            status = self.gauge.status()
            return status.harnesses and any(account.read_at and not account.stale for account in status.accounts)

        wait_for(is_read)
        return self

    def close(self):
        for harness in self._harnesses:
            harness.stop(kill=True)
        self.gauge.stop()
        self.other.close()

    def _reply(self, request):
        # The other route names no session.
        if request.session and not request.session.startswith("session-"):
            return self.subagent_script(request)
        queue = self.replies[request.session]
        reply = queue.pop(0) if queue else Say()
        return reply(request) if callable(reply) else reply

    def session(self, *replies, route="deepseek-official"):
        name = f"session-{next(_numbers)}"
        self.replies["" if route == "glm" else name] = list(replies)
        return self.harness.create(name, route, "glm-5" if route == "glm" else "deepseek-flash")

    def requests(self, session):
        return [request for request in self.provider.requests if request.session == session]

    def resumes(self, session):
        """The resume messages in the session's log."""
        messages = (event["data"] for event in self.harness.do("events", session) if event["type"] == "user/message")
        return [
            message
            for message in messages
            if message["source"].get("form") == "notice" and message["source"]["kind"] == "dsh-gauge"
        ]

    def endings(self, session):
        return [event["data"]["reason"] for event in self.harness.do("events", session) if event["type"] == "turn/end"]

    def heard_from_subagent(self, session):
        wait_for(lambda: "subagent-settled" in str(self.harness.do("events", session)))
        self.harness.do("idle", session)

    def set_balance(self, amount):
        self.provider.balance = Decimal(amount)
        self.gauge.refresh()

    def paid(self, session):
        return [request for request in self.requests(session) if not request.refused]

    def prompt(self, session, text="work", **options):
        self.harness.do("prompt", session, text=text, **options)
        return session

    def pause(self, *replies, prompt="Port the parser"):
        """A session whose call the provider has refused for money."""
        session = self.session(*replies)
        self.provider.balance = Decimal(0)
        self.gauge.task(self.prompt(session, prompt), paused=True)
        self.gauge.refresh()
        self.gauge.task(session, wait="top_up")
        return session

    def park(self, *replies, prompt="Port the parser"):
        """A session that was told `critical` and has ended its turn, after one request."""
        self.set_balance("0.20")
        session = self.session(Say("Please top up"), *replies)
        self.harness.turn(session, prompt)
        self.gauge.task(session, wait="top_up", paused=False)
        return session

    def restart_harness(self, *, kill=False):
        self.harness.stop(kill=kill)
        self.harness.start()
        return self.connected()

    def finished(self, session):
        self.gauge.gone(session)
        self.harness.do("idle", session)

    def settle(self, session):
        """Returns once the app and the plugin have acted on all that has happened to the session."""
        for _ in range(2):
            self.harness.do("command", session, line="/quota-resume")
            self.gauge.refresh()

    def subagent_requests(self):
        return [request for request in self.provider.requests if not request.session.startswith("session-")]


@contextmanager
def scratch_stack():
    """A stack in a folder and an environment of its own, for scripts."""
    with TemporaryDirectory() as folder, mock.patch.dict(os.environ, isolated_environment(Path(folder)), clear=True):
        home = Home.from_environment()
        home.create()
        with closing(StandIn()) as provider, closing(Stack(Gauge(home), provider)) as stack:
            yield stack
