"""A mix of tasks on three accounts, in a scripted Harness. The real one could not start so many in time."""

import itertools
import time
import uuid
from contextlib import contextmanager
from decimal import Decimal

import psutil

from dsh_gauge.core.protocol import peer
from dsh_gauge.core.settings.file import change_settings
from dsh_gauge.demo.harness import wait_for
from dsh_gauge.demo.provider import StandIn
from tests.bench.timing import cpu_seconds
from tests.support.facts import NO_MONEY, WEEKLY
from tests.support.stories import plan_page
from tests.support.wire import ScriptedHarness

# The routes: a wallet with money, an empty wallet, and a plan that is used up.
FUNDED, EMPTY, PLAN = "deepseek-official", "second-key", "glm"
MODELS = {FUNDED: "deepseek-flash", EMPTY: "deepseek-flash", PLAN: "glm-5"}
ERRORS = {FUNDED: "Invalid API key", EMPTY: NO_MONEY, PLAN: f"{WEEKLY}. Resets in 5 hours"}
# The fallback cannot pay, so it is considered for each task that waits for money, and takes none.
SETTINGS = {"limits.task.CNY": "50", "limits.day.CNY": "100000", "resume.fallback": f"{PLAN}/{MODELS[PLAN]}"}
TITLES = (
    "Port the parser to the new grammar",
    "把解析器迁移到新的语法，并补全所有测试",
    "Find out why the nightly build fails on Windows when the cache is cold, fix it, and add a test that shows it",
)
# Of every ten tasks.
MIX = (
    ("paused", EMPTY),
    ("running", FUNDED),
    ("parked", PLAN),
    ("finished", FUNDED),
    ("held", EMPTY),
    ("failed", FUNDED),
    ("paused", PLAN),
    ("running", FUNDED),
    ("parked", EMPTY),
    ("finished", FUNDED),
)


class CrowdHarness(ScriptedHarness):
    """A task that it wakes or moves keeps its title, and reports the route that it is on."""

    def __init__(self, home, providers):
        self.members = {}
        super().__init__(home, providers, profile="desktop")

    def _result(self, method, params):
        if method == "wake":
            member = self.members[params["task"]["session"]]
            member.report(woken=1)
            member.is_woken = True
            return True
        if method == "move":
            member = self.members[params["session"]]
            member.route = params["to"]["route"]
            member.report(in_turn=False, busy=False)
        return super()._result(method, params)


class Member:
    """One task, as its Harness sees it."""

    def __init__(self, harness, state, route, title):
        self.session = f"session-{uuid.uuid4()}"
        self.harness, self.state, self.route, self.title = harness, state, route, title
        self.is_woken, self._memo = False, None
        harness.members[self.session] = self

    def report(self, **fields):
        model, harness = MODELS[self.route], self.harness
        place = {"profile": harness.profile, "pid": 1, "boot": harness.boot, "cwd": "/projects/parser"}
        place |= {"route": self.route, "model": model, "title": self.title}
        contexts = [{"route": self.route, "model": model, "tokens": 60_000}]
        harness.report(self.session, self.route, place=place, contexts=contexts, **fields)

    def rename(self, **fields):
        """Returns the new title, which no other task has."""
        self.title = f"Renamed {uuid.uuid4().hex[:8]}"
        self.report(**fields)
        return self.title

    def ask_gate(self, **fields):
        """Returns the verdict. A call that has to wait for a live read asks until that is over."""
        order = self.harness.step(self.session, self.route, model=MODELS[self.route], memo=self._memo, **fields)
        self._memo = order.get("memo", self._memo)
        return self.ask_gate(again=True) if order["verdict"] == "check" else order["verdict"]

    def pay(self, route):
        usage = {"hit": 58_000, "miss": 2000, "output": 500}
        self.harness.reply(self.session, route, MODELS[route], self.title, usage, wait=False)

    def end_turn(self, **ending):
        self.report(ending=ending, in_turn=False, busy=False)
        self.harness.ask("left", session=self.session, root=self.session, route=self.route)


class Crowd:
    def __init__(self, gauge, count):
        self.gauge, self.count, self.members = gauge, count, []
        self.providers = {FUNDED: StandIn("50000"), EMPTY: StandIn("0"), PLAN: StandIn()}
        self.providers[PLAN].pages = plan_page(100, (time.time() + 5 * 3600) * 1000)
        self.app = psutil.Process(gauge.process.pid)
        self._titles = itertools.cycle(TITLES)
        # The app never calls these origins. It asks the Harness, which answers from the stand-ins.
        origins = {FUNDED: "https://api.deepseek.com", EMPTY: "https://api.deepseek.com", PLAN: "https://api.z.ai"}
        routes = {route: (origins[route], provider) for route, provider in self.providers.items()}
        self.harness = CrowdHarness(gauge.home, routes)
        self.harness.ask("catalogue", windows={route: {model: 1_000_000} for route, model in MODELS.items()})
        change_settings(gauge.home.config, SETTINGS)
        self.renew()

    def renew(self):
        """Replace all tasks with a fresh mix."""
        self._remove(self.members)
        self.providers[EMPTY].balance = Decimal(0)
        self.gauge.refresh()
        self.members = [self._add(*kind) for kind in itertools.islice(itertools.cycle(MIX), self.count)]
        self.settle()
        status = self.gauge.status()
        strays = {one.session for one in status.sessions} ^ {one.session for one in self.members}
        assert not (strays or status.problems), (strays, status.problems)
        assert {task.session for task in status.tasks} == {
            member.session for member in self.those("paused", "parked", "held")
        }

    def those(self, *states):
        return [member for member in self.members if member.state in states]

    @contextmanager
    def extra(self, state, route):
        """One more task for an action to use up, so that the mix stays as it is."""
        member = self._add(state, route)
        self.settle()
        yield member
        self._remove([member])

    def settle(self):
        """Wait until the app has nothing left to do. After a long tick it rests for up to 0.1 s before the next."""
        quiet_seconds = min(0.12, 0.02 + self.count / 5000)

        def is_quiet():
            before = cpu_seconds(self.app)
            time.sleep(quiet_seconds)
            return cpu_seconds(self.app) - before < 0.001

        wait_for(is_quiet, 120, step=0)

    def close(self):
        self.harness.close()
        for provider in self.providers.values():
            provider.close()

    def _add(self, state, route):
        member, failure = Member(self.harness, state, route, next(self._titles)), {"message": ERRORS[route]}
        member.report()
        member.pay(FUNDED)  # An answer on an empty account would make the app doubt its reading.
        if state == "running":
            assert member.ask_gate() == "go"
        elif state == "paused":
            assert member.ask_gate(failure=failure) == "pause"
        elif state == "finished":
            member.end_turn(kind="completed", replied=True, last_words="All 214 tests pass.")
        else:
            member.end_turn(kind="error", failure=failure)
        if state == "held":
            self.gauge.call("hold", member.session)
        time.sleep(2 / peer.PER_SECOND)  # The app hangs up on a Harness that sends too much.
        return member

    def _remove(self, members):
        self.settle()  # A wake that is under way would bring its task back.
        for member in members:
            if member.state != "finished":
                self.harness.ask("left", session=member.session, root=member.session, route=member.route)
        self.harness.ask("archived", sessions=[member.session for member in members])
