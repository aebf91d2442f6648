"""Answering the plugin at the gate, from memory, and keeping track of the calls that wait there."""

import asyncio
from collections.abc import Callable
from datetime import datetime

from msgspec.structs import replace

from ..accounts.account import Account
from ..protocol.messages import Order, Whereabouts
from ..tasks import lifecycle
from ..tasks.blockers import Balance, Blocker, Quota, blocker_for
from ..tasks.decide import decide
from ..tasks.decisions import Checking, Decision, Fail, Go
from ..tasks.facts import Call
from ..tasks.gate import Block, ReadFirst, admit
from ..tasks.task import Task
from ..views.waits import ending_sentence, script_notice
from .briefer import Briefer
from .harnesses import Harness
from .mover import Mover
from .poller import Poller
from .state import State
from .task_book import Change
from .worlds import Ruling, Worlds, needs_wake


class Gatekeeper:
    def __init__(
        self,
        state: State,
        worlds: Worlds,
        poller: Poller,
        mover: Mover,
        clock: Callable[[], datetime],
        changed: Callable[..., None],
    ) -> None:
        self._state, self._worlds, self._poller, self._clock, self._changed = state, worlds, poller, clock, changed
        self._mover = mover
        self._briefer = Briefer(state, poller)
        self._live_reads: dict[str, asyncio.Task[None]] = {}

    def ask(self, harness: Harness, call: Call) -> Order:
        state, now = self._state, self._clock()
        task = state.tasks.by_session.get(call.root)
        if task is None or (not call.is_subagent and 0 < call.turn < task.turn):
            # A call that has outlived its task or its turn belongs to no work that anyone waits for.
            if call.again:
                return Order("fail", sentence=state.words("agent.ended"))
            return Order("pass" if call.failure else "go")
        state.caps.end_call(call.session, call.purpose)
        if home := self._mover.way_back(call, task, now):
            order = self.ask(harness, replace(call, route=home.route, model=home.model))
            return replace(order, go_back_to=home)
        account = state.account_at(task.place, call.route)
        if call.failure and not self._take_failure(call, account, now):
            return Order("pass")
        if call.purpose is None:
            harness.pause(replace(call, again=True, failure=None))
        if account and call.purpose is None:
            self._briefer.prepare(call, account, now)
        decision = self._decide(call, account, now)
        task = state.tasks.by_session[call.root]
        if isinstance(decision, Go | Fail) and call.purpose is None:
            harness.release(call.root, call.session)
        if isinstance(decision, Go):
            return self._let_go(harness, call, task, account, decision, now)
        if call.purpose is None and task.waits:
            self.finish(harness, call.session)
        self._store(now)
        wait = task.waits.get(call.route) or task.main_wait
        sentence = ending_sentence(task, wait, isinstance(decision, Fail), state.words)
        if isinstance(decision, Fail):
            return Order("fail", sentence=sentence)
        notice = script_notice(task, wait, state.words) if wait and task.place.is_script else None
        return Order("pause" if task.waits else "check", sentence=sentence, notice=notice)

    def read_live(self, session: str, account: Account) -> None:
        """Keep the task's next decision back until the account has been read anew."""
        if session not in self._live_reads:
            self._worlds.note_live_read(session, True)
            self._live_reads[session] = asyncio.create_task(self._read_live(session, account))

    def count_call_in_flight(self, harness: Harness, call: Call) -> None:
        """A call that was sent while the app was away is still out."""
        if task := self._state.tasks.by_session.get(call.root):
            self._state.caps.begin_call(call, task, self._state.account_at(task.place, call.route), self._clock())
            harness.running.add(call.session)

    def begin_answer(self, where: Whereabouts) -> None:
        self._progress(where, lambda task: lifecycle.begin_answer(task, where.session, where.route))

    def take_reply(self, where: Whereabouts) -> None:
        self._progress(where, lambda task: lifecycle.take_reply(task, where.session, where.route))

    def leave(self, harness: Harness, where: Whereabouts) -> None:
        """The session's turn is over."""
        self.finish(harness, where.session)
        task = self._state.tasks.by_session.get(where.root)
        harness.release(where.root, where.session)
        self._changed(soon=bool(harness.paused or (task and task.waits)))

    def finish(self, harness: Harness, session: str) -> None:
        """The session makes no more calls for now."""
        harness.running.discard(session)
        self._state.caps.end_call(session)
        for name, account in self._state.accounts.by_id.items():
            if account.meter.is_running(session):
                account.meter.finish(session)
                self._poller.want(name)

    def send_ask_again(self, rulings: list[Ruling]) -> None:
        """Have the plugin ask again about the paused calls whose answer has changed."""
        decided = {(ruling.task.session, ruling.wait.route): ruling for ruling in rulings}
        for harness in self._state.harnesses:
            sessions = [
                call.session
                for calls in harness.paused.values()
                for call in calls.values()
                if self._has_news(call, decided.get((call.root, call.route)))
            ]
            if sessions:
                harness.peer.notify("ask_again", {"sessions": sessions})

    def _has_news(self, call: Call, ruling: Ruling | None) -> bool:
        if ruling is None:
            task = self._state.tasks.by_session.get(call.root)
            return not (task and task.hold) and not self._worlds.is_reading_live(call.root)
        task, wait, world, decision = ruling
        if decision == Go(is_try=True) and call.is_subagent:
            # The root session makes the try where it can.
            return not world.root_is_paused and not needs_wake(task, wait.route, world.root_is_paused)
        return isinstance(admit(call, task, world), Go | Fail | Block)

    def _take_failure(self, call: Call, account: Account | None, now: datetime) -> bool:
        """Returns whether waiting may help."""
        settings = self._state.settings.resume
        blocker = call.failure and blocker_for(call.failure, now, settings, billed=call.billed)
        if account and isinstance(blocker, Balance | Quota):
            account.take_refusal()
        blocker = blocker or self._mover.false_start(call)
        if blocker:
            self._block(call, blocker, now)
        return blocker is not None

    def _block(self, call: Call, blocker: Blocker, now: datetime) -> None:
        self._change(call.root, lambda task: lifecycle.block(task, call.session, call.route, blocker, now), now)

    def _decide(self, call: Call, account: Account | None, now: datetime) -> Decision:
        tasks = self._state.tasks.by_session
        world = self._worlds.world_at_gate(tasks[call.root], call.route, now)
        match admit(call, tasks[call.root], world):
            case ReadFirst():
                if account:
                    self.read_live(call.root, account)
                return Checking()
            case Block(blocker):
                self._block(call, blocker, now)
                decision = decide(tasks[call.root], self._worlds.world_at_gate(tasks[call.root], call.route, now))
                # A call that has just been blocked must ask again before it goes, even if its wait is over already.
                return Checking() if isinstance(decision, Go) else decision
            case decision:
                return decision

    def _let_go(
        self, harness: Harness, call: Call, task: Task, account: Account | None, go: Go, now: datetime
    ) -> Order:
        spare_calls = self._state.caps.begin_call(call, task, account, now)
        if call.purpose:
            return Order("go")
        if go.is_try:
            self._change(call.root, lambda task: lifecycle.begin_try(task, call.session, call.route, now), now)
            self._store(now)
        if account:
            self._changed(soon=not account.meter.is_running(call.session))
            account.meter.step(call.session, now)
            account.record.used_at = now
            harness.running.add(call.session)
        order = self._briefer.order(call, account, is_try=call.route in task.waits, now=now)
        begins_handoff = order.memo and order.memo.hands_off and not call.memo.hands_off
        notice = self._state.words("agent.script_hands_off") if begins_handoff and task.place.is_script else None
        return replace(order, spare_calls=spare_calls, notice=notice)

    def _progress(self, where: Whereabouts, change: Change) -> None:
        now, tasks = self._clock(), self._state.tasks.by_session
        before = tasks.get(where.root)
        if before is None or not self._change(where.root, change, now):
            return
        wait = before.waits.get(where.route)
        if wait and wait != tasks[where.root].waits.get(where.route):
            self._worlds.note_proof(before, wait, now)

    def _change(self, session: str, change: Change, now: datetime) -> bool:
        has_changed = self._state.tasks.change(session, change, now)
        if has_changed:
            self._changed()
        return has_changed

    def _store(self, now: datetime) -> None:
        """With a full disk the gate still holds, and the pause is stored once there is room."""
        with self._state.problems.storing(now):
            self._state.save()

    async def _read_live(self, session: str, account: Account) -> None:
        try:
            await self._poller.read_live(account)
        finally:
            del self._live_reads[session]
            self._worlds.note_live_read(session, False)
            self._changed()
