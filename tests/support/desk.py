"""The app's use of the rules, on plain data: no socket, disk or event loop, and a clock that the test moves.

It calls the rules in the order in which `core/service` does.
"""

from decimal import Decimal

import msgspec
from msgspec.structs import replace

from dsh_gauge.core.service.worlds import needs_wake
from dsh_gauge.core.settings import Settings
from dsh_gauge.core.tasks import lifecycle
from dsh_gauge.core.tasks.blockers import blocker_for
from dsh_gauge.core.tasks.budget import Budget, Room
from dsh_gauge.core.tasks.decide import decide
from dsh_gauge.core.tasks.decisions import Capped, Checking, Go, NeedsMoney, Until
from dsh_gauge.core.tasks.gate import Block, ReadFirst, admit
from dsh_gauge.core.tasks.guard import News, tell
from dsh_gauge.core.tasks.lines import with_lines
from dsh_gauge.core.tasks.reports import absorb, lose
from dsh_gauge.core.tasks.standing import Standing, after_report, after_spending
from dsh_gauge.core.tasks.task import Handoff, Task
from dsh_gauge.core.tasks.world import Payer, World
from tests.support.facts import T0

# Every call costs this much.
COST = Decimal(1)


class Desk:
    def __init__(self, routes):
        self.now, self.settings = T0, Settings()
        self.payers = {route: Payer(route, "ok", polled_at=T0) for route in routes}
        self.cap, self.peak_ends_at = None, None
        self.tasks, self.standings, self.orders = {}, {}, {}
        # The Harness that is connected, its calls that wait at the gate, and the tries that got through.
        self.boot, self.paused, self.proofs = None, {}, {}

    def restart(self):
        """Only what is stored is left."""
        self.tasks = msgspec.json.decode(msgspec.json.encode(self.tasks), type=dict[str, Task])
        self.paused, self.proofs = {}, {}

    def change(self, session, rule, *arguments, **options):
        if session in self.tasks:
            self._put(session, rule(self.tasks[session], *arguments, **options))

    def take_report(self, report):
        if report.order <= self.orders.get(report.opening, 0):
            return
        self.orders[report.opening] = report.order
        self.standings[report.session] = after_report(self.standings.get(report.session, Standing()), report)
        self._put(report.session, absorb(self.tasks.get(report.session), report, self.settings.resume))
        original = self.tasks.get(report.fork_of)
        if original and original.waits and not original.hold:
            self.change(original.session, lifecycle.hold, "fork", self.now)

    def take_failure(self, call):
        """Returns whether waiting may help."""
        if blocker := blocker_for(call.failure, self.now, self.settings.resume, billed=call.billed):
            self.change(call.root, lifecycle.block, call.session, call.route, blocker, self.now)
        return blocker is not None

    def gate(self, call):
        self.paused[call.session] = call
        if self.payers[call.route].level == "ok":
            self.change(call.root, replace, lifted=False)
        decision = admit(call, self.tasks[call.root], self._world(call.root, call.route))
        if isinstance(decision, Block):
            self.change(call.root, lifecycle.block, call.session, call.route, decision.blocker, self.now)
        if isinstance(decision, Block | ReadFirst):
            return Checking()
        if isinstance(decision, Go):
            del self.paused[call.session]
            if decision.is_try:
                self.change(call.root, lifecycle.begin_try, call.session, call.route, self.now)
        return decision

    def brief(self, call):
        """The memo of a call that goes."""
        task = self.tasks[call.root]
        news = News(call.route, self.payers[call.route].level, lifted=task.lifted)
        memo = tell(call, news, self.settings.balance).memo
        if not call.is_subagent and (memo.hands_off or task.handoff):
            self.change(call.root, replace, handoff=Handoff("GOAL.md", under_way=memo.hands_off))
        return memo

    def take_progress(self, rule, call):
        """`rule` is `begin_answer` or `take_reply`."""
        wait = self.tasks[call.root].waits.get(call.route)
        self.change(call.root, rule, call.session, call.route)
        if wait and wait != self.tasks[call.root].waits.get(call.route):
            self.proofs[call.route, wait.blocker.kind] = self.now

    def take_cost(self, call):
        self.standings[call.root] = after_spending(self.standings[call.root], call.route, COST)

    def resume(self, session, by, *, is_named):
        self.change(session, lifecycle.ask, by, self.now, lift=is_named)
        if is_named:
            self.standings[session] = replace(self.standings[session], tab={})

    def tick(self):
        """Let time pass. Returns the parked tasks that are to be woken, each with its route and decision."""
        self.payers = {route: replace(payer, polled_at=self.now) for route, payer in self.payers.items()}
        self.proofs = {key: min(at, self.now) for key, at in self.proofs.items()}
        for session, task in list(self.tasks.items()):
            self.change(session, lifecycle.let_time_pass, self.settings.resume, None, self.now)
            if task.busy and task.place.boot != self.boot:
                self.change(session, lose, self.settings.resume, self.now)
        wakes = []
        for task, world in self._cases():
            wait, decision = task.waits[world.route], decide(task, world)
            if wait.asked_by and isinstance(decision, NeedsMoney | Capped | Until):
                self.change(task.session, lifecycle.decline, world.route)
            elif world.obstacle == "working" and lifecycle.is_deserted(task, wait):
                self.change(task.session, lifecycle.without_wait, world.route)
            elif isinstance(decision, Go) and needs_wake(task, world.route, world.root_is_paused):
                wakes.append((task.session, world.route, decision))
        return wakes

    def _put(self, session, after):
        if isinstance(after, Task):
            self.tasks[session] = after
        else:
            self.tasks.pop(session, None)

    def _world(self, session, route):
        if route not in self.tasks[session].waits:
            return self._bare_world(self.tasks[session], route)
        return next(world for task, world in self._cases() if (task.session, world.route) == (session, route))

    def _cases(self):
        cases = [(task, self._bare_world(task, route)) for task in self.tasks.values() for route in task.waits]
        return with_lines(cases, self.proofs)

    def _bare_world(self, task, route):
        paused = [call.session for call in self.paused.values() if (call.root, call.route) == (task.session, route)]
        if needs_wake(task, route, task.session in paused):
            obstacle = None if self.boot else "closed"
        else:
            obstacle = None if paused else "working"
        spent = sum(self.standings[task.session].tab.values())
        return World(
            self.now,
            self.settings,
            route,
            self.payers[route],
            obstacle=obstacle,
            root_is_paused=task.session in paused,
            budget=self.cap and Budget("CNY", (Room("task", self.cap, spent),), COST),
            peak_ends_at=self.peak_ends_at if self.peak_ends_at and self.peak_ends_at > self.now else None,
        )
