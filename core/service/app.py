"""The app's main loop: facts come in, `tick` decides, and the status goes out."""

import asyncio
import logging
import os
import time
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime, timedelta
from pathlib import Path

import msgspec

from ..base.errors import GaugeError
from ..base.files import stamp, write_atomic, write_if_changed
from ..protocol import PROTOCOL, Endpoint, read_endpoint
from ..protocol.listener import listen, remove_socket
from ..providers.readings import Plan
from ..storage import outbox
from ..storage.history import Entry, add_entries
from ..views.status import Status
from .actions import Actions
from .contract import contract
from .poller import Demand, Poller
from .report import build_status
from .resumer import Resumer
from .server import Server
from .state import State
from .steps import Steps
from .tools import Tools

# Timers stand still while a machine sleeps, so the wall clock and the user's files are looked at this often.
HEARTBEAT_SECONDS = 2.0
CLOCK_JUMP_SECONDS = 10
LONGEST_REST = timedelta(seconds=28)
PRUNE_EVERY = timedelta(days=1)

log = logging.getLogger(__name__)


class App:
    def __init__(self, state: State, clock: Callable[[], datetime]) -> None:
        self.state, self.clock = state, clock
        self.on_status: Callable[[Status], None] = lambda _: None
        self.poller = Poller(state, clock, self.changed)
        self.resumer = Resumer(state, clock, self.changed, self.drain)
        self.steps = Steps(state, self.poller, clock, self.changed)
        self.actions = Actions(state, self.poller, self.resumer, clock, self.changed)
        self.tools = Tools(state, self.actions, self.current_status, clock)
        self.server = Server(self)
        self._status: Status | None = None
        self._stamps: dict[str, object] = {}
        self._alarm = asyncio.Event()
        self._stopping = False
        self._dirty = True
        self._due_at = self._ticked_at = clock()
        self._pruned_at = clock() - PRUNE_EVERY + timedelta(minutes=10)

    async def run(self, ready: Callable[[Status], None] = lambda _: None) -> None:
        """Serve until `stop`. The caller holds the instance lock."""
        state, home = self.state, self.state.home
        if state.store.set_aside:
            self._report_damage(state.store.set_aside)
        with suppress(GaugeError):
            remove_socket(read_endpoint(home.endpoint).address)
        for account in state.accounts.by_id.values():
            account.rewind(self.clock())
        async with listen(self.server.accept) as address:
            status = self.current_status()
            write_atomic(
                home.endpoint, msgspec.json.encode(Endpoint(address, self.server.token, PROTOCOL, os.getpid()))
            )
            try:
                ready(status)
                await self._beat()
            finally:
                home.endpoint.unlink(missing_ok=True)
                self.server.close()
                with state.problems.storing(self.clock()):
                    state.accounts.write_spend()

    def stop(self) -> None:
        self._stopping = True
        self._alarm.set()

    def changed(self, *, soon: bool = True) -> None:
        """Something happened. Unless `soon`, it can wait for the next heartbeat."""
        self._dirty = True
        if soon:
            self._alarm.set()

    def current_status(self) -> Status:
        self.notice_files()
        return self._tick() if self._dirty or self._status is None else self._status

    def drain(self) -> None:
        state, now = self.state, self.clock()
        with state.problems.storing(now):
            for path in outbox.drain(state.home.outbox, lambda endings: state.ledger.take_endings(endings, now), now):
                self._report_damage(path)
        self._dirty = True

    def notice_files(self) -> None:
        """Apply edits to the settings, the prices and the setup, and take in new endings."""
        state, home = self.state, self.state.home
        if self._differs("settings", (stamp(home.config), stamp(home.prices))):
            state.load_files()
            with state.problems.reporting("contract"):
                state.store.set_meta("settings", msgspec.json.encode(state.settings).decode())
                if write_if_changed(home.contract, contract(state.settings, state.words, state.store.salt())):
                    for harness in state.harnesses:
                        harness.peer.notify("contract", {})
            if state.problems.of("contract"):
                del self._stamps["settings"]
            self.poller.find_sources()
        if self._differs("setup", (stamp(home.setup), stamp(home.patch))):
            state.files.load_setup()
            self.poller.keyring.sync()
            state.installation.check(state.files.setup.plugin_wanted)
            self.changed()
        if self._differs("outbox", stamp(home.outbox)) or state.problems.of("store"):
            self._dirty = True

    def reload(self) -> None:
        """Another process has changed files, perhaps also in the profiles, which are not watched."""
        self._stamps.pop("setup", None)
        self.notice_files()

    def _differs(self, name: str, value: object) -> bool:
        differs = name not in self._stamps or self._stamps[name] != value
        self._stamps[name] = value
        return differs

    async def _beat(self) -> None:
        loop = asyncio.get_running_loop()
        wall, steady = self.clock(), time.monotonic()
        while not self._stopping:
            rest = min(HEARTBEAT_SECONDS, max(0.01, (self._due_at - self.clock()).total_seconds()))
            timer = loop.call_later(rest, self._alarm.set)
            await self._alarm.wait()
            timer.cancel()
            now, started = self.clock(), time.monotonic()
            # Whether a sleep shows as a jump of the wall clock or as a late beat depends on the system.
            gap = (now - wall).total_seconds()
            if abs(gap - (started - steady)) > CLOCK_JUMP_SECONDS or gap > rest + CLOCK_JUMP_SECONDS:
                self.poller.wake()
                self._dirty = True
            wall, steady = now, started
            try:
                self.notice_files()
                self._alarm.clear()
                if not self._stopping and (self._dirty or now >= self._due_at):
                    self._tick()
            except Exception:
                log.exception("A tick failed")
                self._alarm.clear()
                self._due_at = now + LONGEST_REST
            # With very many tasks, deciding takes no more than a quarter of the time.
            if (spent := time.monotonic() - started) > 0.002:
                await asyncio.sleep(min(3 * spent, 0.1))

    def _tick(self) -> Status:
        state, now = self.state, self.clock()
        if hasattr(time, "tzset"):
            time.tzset()  # The machine may have moved to another zone.
        self.drain()
        self._dirty = False
        self._tend(now)
        retry_at = self.resumer.release(now)
        poll_at = self.poller.start_due(self._demands(now), now)
        waits = state.waits(now)
        self.resumer.start(waits)
        times = [retry_at, poll_at, now + LONGEST_REST, *(wait.until for wait in waits.values())]
        self._due_at = min(at for at in times if at and at > now)
        status = build_status(state, waits, now)
        if status != self._status:
            self._status = status
            self.server.publish(status)
            self.on_status(status)
        return status

    def _demands(self, now: datetime) -> dict[str, Demand]:
        stops: dict[str, datetime] = {}
        for task in self.state.ledger.tasks.values():
            waits = task.state != "held" or (task.held_by == "one_shot" and now - task.parked_at < timedelta(hours=72))
            if waits and task.kind == "balance" and (account := self.state.account_of(task)):
                stops[account.record.id] = max(task.parked_at, stops.get(account.record.id, task.parked_at))
        return {name: Demand(at, for_money=True) for name, at in stops.items()}

    def _tend(self, now: datetime) -> None:
        """Let time pass for accounts, tasks and history."""
        state = self.state
        stopped = {state.account_of(task) for task in state.ledger.tasks.values() if task.kind == "balance"}
        for account in state.accounts.by_id.values():
            if now < self._ticked_at:
                account.rewind(now)
            account.meter.expire(now)
            if isinstance(account.record.reading, Plan) and account.record.read_at:
                stopped_before = [
                    t
                    for t in state.ledger.tasks.values()
                    if state.account_of(t) is account and t.parked_at < account.record.read_at
                ]
                state.ledger.take_plan(stopped_before, account.record.reading, now)
            if account not in stopped and not account.meter.any_running:
                account.record.stopped_early = False
        self._ticked_at = now
        while state.ledger.answered:
            task = state.ledger.answered.pop()
            state.proven_at[state.payer(state.account_of(task), task.place.route, now).id] = now
        state.proven_at = {name: min(at, now) for name, at in state.proven_at.items()}
        with state.problems.storing(now):
            state.ledger.sweep(now)
            if abs(now - self._pruned_at) > PRUNE_EVERY:
                self._pruned_at = now
                state.store.prune(now)

    def _report_damage(self, path: Path) -> None:
        state, now = self.state, self.clock()
        state.problems.report(f"damage in {path.parent.name}", GaugeError("set_aside", path=path))
        with state.problems.storing(now), state.store.writing() as db:
            add_entries(db, [Entry(now, "set_aside", detail=path.name)])
