"""The app's main loop: facts come in, `tick` decides, and the status goes out."""

import asyncio
import logging
import time
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime, timedelta
from pathlib import Path

from ..base.errors import GaugeError
from ..base.files import set_aside, stamp, write_if_changed
from ..protocol.listener import Entrance
from ..storage import outbox
from ..storage.history import Entry, add_entries
from ..tasks.decisions import InLine, Trying, Until
from ..tasks.fallback import moves_at
from ..views.notice_board import Notice, NoticeBoard
from ..views.phrases import Phrases
from ..views.status import Status
from .actions import Actions
from .contract import contract
from .folder import Folder
from .gatekeeper import Gatekeeper
from .intake import take_outbox
from .lifetime import Lifetime, Start
from .mover import Mover
from .pages import Pages
from .poller import Poller
from .pusher import Pusher
from .server import Server
from .state import State
from .status_report import build_status
from .tools import Tools
from .upkeep import Upkeep
from .waker import Waker
from .worlds import Worlds

# Timers stand still while a machine sleeps, so the wall clock and the user's files are looked at this often.
HEARTBEAT_SECONDS = 2.0
CLOCK_JUMP_SECONDS = 10
SAVE_AFTER_SECONDS = 0.1
RESTORED_SHOWN_SECONDS = 60
LONGEST_REST = timedelta(seconds=28)

log = logging.getLogger(__name__)


class App:
    def __init__(self, state: State, folder: Folder, start: Start, clock: Callable[[], datetime]) -> None:
        self.state, self.clock = state, clock
        self.on_status: Callable[[Status], None] = lambda _: None
        self.on_notices: Callable[[list[Notice]], None] = lambda _: None
        self.worlds = Worlds(state)
        self.upkeep = Upkeep(state, clock())
        self.poller = Poller(state, clock, self.changed)
        self.mover = Mover(state, self.worlds, clock, self.changed)
        self.gatekeeper = Gatekeeper(state, self.worlds, self.poller, self.mover, clock, self.changed)
        self.waker = Waker(state, self.worlds, clock, self.changed, self.drain)
        self.actions = Actions(
            state, self.worlds, self.poller, self.gatekeeper, self.waker, self.mover, clock, self.changed
        )
        self.tools = Tools(state, self.actions, self.current_status, clock)
        self.pages = Pages(state, self.actions, self.current_status, clock)
        self.pusher = Pusher(state, self.poller.keyring, clock, self.changed)
        self.server = Server(self)
        self.lifetime = Lifetime(state, start)
        self._folder = folder
        self._entrance = Entrance(state.home, self.server.accept, self.server.token)
        self._status = build_status(state, self.worlds, self.worlds.rulings(clock()), clock())
        self._notices = NoticeBoard(self._status, retells_waits=not start.by_harness)
        state.tasks.subscribe(self._notices.hear)
        self._stamps: dict[str, object] = {}
        self._alarm = asyncio.Event()
        self._saving: asyncio.Task[bool] | None = None
        self._stopping = False
        self._dirty = True
        self._due_at = clock()

    async def run(self, ready: Callable[[Status], None] = lambda _: None) -> None:
        """Serve until `stop`. The caller holds the instance lock."""
        state = self.state
        if state.store.set_aside:
            self._report_damage(state.store.set_aside)
        for account in state.accounts.by_id.values():
            account.rewind(self.clock())
        self.lifetime.check_push_urls()
        status = self.current_status()
        try:
            await self._entrance.keep_open()
            ready(status)
            self.changed()
            await self._beat()
        finally:
            await self._entrance.close()
            self.server.close()
            with state.problems.storing(self.clock()):
                state.save()

    def stop(self) -> None:
        self._stopping = True
        self._alarm.set()

    def quit(self) -> None:
        """Stop at the user's word. The plugin does not start the app again."""
        self.lifetime.note_quit()
        self.server.close_window()
        self.stop()

    def changed(self, *, soon: bool = True) -> None:
        """Something happened. Unless `soon`, it can wait for the next heartbeat, if no page is watching."""
        self._dirty = True
        if soon or self.pages.are_open:
            self._alarm.set()

    async def saved(self) -> bool:
        """Returns whether all that has been taken in so far is stored. Callers that come together share one write."""
        if self._saving is None:
            self._saving = asyncio.create_task(self._save_soon())
        return await asyncio.shield(self._saving)

    async def _save_soon(self) -> bool:
        await asyncio.sleep(SAVE_AFTER_SECONDS)
        self._saving = None
        with self.state.problems.storing(self.clock()):
            self.state.save()
            return True
        return False

    def current_status(self) -> Status:
        """The status as of now. Looking starts nothing: that is left to the next tick."""
        self.notice_files()
        if not self._dirty:
            return self._status
        self.drain()
        now = self.clock()
        return build_status(self.state, self.worlds, self.worlds.rulings(now), now)

    def drain(self) -> None:
        """Take in the reports in the outbox, and remove them once they are stored."""
        state, now = self.state, self.clock()
        contents = outbox.read(state.home.outbox)
        take_outbox(state, contents, now)
        with state.problems.storing(now):
            state.save()
            outbox.acknowledge(contents.files)
        for path in contents.damaged:
            with suppress(OSError):
                self._report_damage(set_aside(path, now))
        if contents.files:
            self.changed()

    def notice_files(self) -> None:
        """Apply edits to the settings, the prices and the setup, and notice new reports."""
        state, home = self.state, self.state.home
        if self._stopping or (self._folder.is_lost() and not self._restore_folder()):
            return
        if self._differs("settings", (stamp(home.config), stamp(home.prices), stamp(home.public_prices))):
            state.load_files()
            self._folder.copy_user_files()
            self.lifetime.keep_order()
            self.poller.find_sources()
        if self._differs("contract", (state.settings, state.caps.routes())):
            self._write_contract()
        if self._differs("setup", (stamp(home.setup), stamp(home.patch))):
            state.files.load_setup()
            self._folder.copy_user_files()
            self.poller.keyring.sync()
            state.installation.check(state.files.setup.plugin_wanted)
            self.changed()
        if self._differs("outbox", stamp(home.outbox)) or state.problems.of("store"):
            self._dirty = True

    def reload(self) -> None:
        """Another process has changed files, perhaps also in the profiles, which are not watched."""
        self._stamps.pop("setup", None)
        self.notice_files()

    def _restore_folder(self) -> bool:
        """Returns whether the app goes on. It keeps its tasks and caps, as if nothing had been removed."""
        state = self.state
        try:
            goes_on = self._folder.restore(state.store)
        except GaugeError:
            goes_on = False
        if goes_on:
            state.problems.report("folder", GaugeError("folder_restored", path=state.home.folder))
            asyncio.get_running_loop().call_later(RESTORED_SHOWN_SECONDS, state.problems.clear, "folder")
            state.installation.forget()
            self._stamps.clear()
        else:
            self.stop()
        return goes_on

    def _write_contract(self) -> None:
        state = self.state
        with state.problems.reporting("contract"):
            state.files.remember_settings()
            text = contract(state.home, state.settings, state.words, state.store.salt(), state.caps.routes())
            if write_if_changed(state.home.contract, text):
                for harness in state.harnesses:
                    harness.peer.notify("contract", {})
        if state.problems.of("contract"):
            del self._stamps["contract"]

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
                self.upkeep.wake_up(now)
                self._dirty = True
            wall, steady = now, started
            try:
                self.notice_files()
                if self.lifetime.is_over(is_in_use=self.server.has_peers or self.pusher.is_sending):
                    self.stop()
                if not self._stopping:
                    with self.state.problems.reporting("entrance"):
                        await self._entrance.keep_open()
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

    def _tick(self) -> None:
        state, now = self.state, self.clock()
        if hasattr(time, "tzset"):
            time.tzset()  # The machine may have moved to another zone.
        self.drain()
        self._dirty = False
        times = [
            now + LONGEST_REST,
            self.upkeep.let_time_pass(now),
            self.waker.release(now),
            self.poller.start_due(self.upkeep.demands(now), now),
        ]
        rulings = self.worlds.rulings(now)
        if self.upkeep.drop_needless(rulings, now):
            rulings = self.worlds.rulings(now)
        with state.problems.storing(now):
            state.save()
        self.waker.share_parked()
        self.waker.start(rulings)
        self.mover.start(rulings)
        self.gatekeeper.send_ask_again(rulings)
        self._show(build_status(state, self.worlds, rulings, now), now)
        times += [decision.at for *_, decision in rulings if isinstance(decision, Until | InLine | Trying)]
        times += [moves_at(task, wait) for task, wait, world, _ in rulings if world.fallback]
        self._due_at = min(at for at in [*times, self._notices.due_at, self.pusher.due_at] if at and at > now)

    def _show(self, status: Status, now: datetime) -> None:
        if status != self._status:
            self._status = status
            self.server.publish(status)
            self.on_status(status)
        self.pages.show(status)
        if notices := self._notices.review(status, Phrases(self.state.words, now)):
            self.on_notices(notices)
        self.pusher.deliver(notices, now)

    def _report_damage(self, path: Path) -> None:
        state, now = self.state, self.clock()
        state.problems.report(f"damage in {path.parent.name}", GaugeError("set_aside", path=path))
        with state.problems.storing(now), state.store.writing() as db:
            add_entries(db, [Entry(now, "set_aside", detail=path.name)])
