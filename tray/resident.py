"""Running the app, with a tray where one can be shown."""

import asyncio
import logging
import signal
import sys
import threading
from collections.abc import Callable, Coroutine
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING

from dsh_gauge.core.base.errors import GaugeError
from dsh_gauge.core.base.home import Home
from dsh_gauge.core.service.instance import open_app
from dsh_gauge.core.service.lifetime import Start
from dsh_gauge.core.storage.push_urls import take_from_environment
from dsh_gauge.core.storage.setup import change_setup
from dsh_gauge.core.views.menu import OVERVIEW, Action
from dsh_gauge.core.views.notice import Notice
from dsh_gauge.core.views.quitting import after_quit, at_stake
from dsh_gauge.core.views.status import Status

from .system import launch
from .system.awake import KeepAwake
from .system.harness_homes import advice
from .system.notifications import open_notifier

if TYPE_CHECKING:
    from dsh_gauge.core.service.app import App

    from .icon.backend import Backend

log = logging.getLogger(__name__)


def run(home: Home, tray: str | None, headless: bool, by_harness: bool, say: Callable[[str], None]) -> None:
    options = ["--headless"] if headless else ["--tray", tray] if tray else []
    start = Start(launch.command_for_plugin(home, *options), by_harness)
    with open_app(home, start=start) as app, asyncio.Runner() as runner:
        if not app.lifetime.is_wanted():
            return
        resident = _Resident(app, runner.get_loop(), say, is_quiet=by_harness)
        # The keyboard's signals are the user's Quit. The others come from a logout or a closed terminal.
        endings = {"SIGINT": resident.quit, "SIGBREAK": resident.quit, "SIGTERM": app.stop, "SIGHUP": app.stop}
        for name, end in endings.items():
            # A signal that is ignored, as by `nohup`, stays ignored.
            if hasattr(signal, name) and (name != "SIGHUP" or signal.getsignal(signal.SIGHUP) != signal.SIG_IGN):
                signal.signal(getattr(signal, name), lambda *_, end=end: resident.in_app(end))
        backend = None if headless else resident.open_tray(tray)
        if backend is None:
            runner.run(resident.serve(resident.greet))
        else:
            resident.run_with_tray(backend, runner)


def _on_click(notices: list[Notice]) -> Action:
    """A notification about one session opens that session, and any other opens the window."""
    session, *others = {notice.session for notice in notices}
    return Action("open", session) if session and not others else OVERVIEW


class _Resident:
    def __init__(
        self, app: "App", loop: asyncio.AbstractEventLoop, say: Callable[[str], None], *, is_quiet: bool
    ) -> None:
        """A quiet start leaves the welcome for the first start that the user sees."""
        self._app, self._loop, self._say, self._is_quiet = app, loop, say, is_quiet
        self._background: set[asyncio.Task[None]] = set()
        self._awake = KeepAwake()
        self._notifier = open_notifier(lambda notice: self._act(_on_click([notice])))
        self._one_batch_at_a_time = asyncio.Lock()
        # These two do nothing until there is a tray.
        self._show_in_tray: Callable[[Status], None] = lambda _: None
        self._tell_in_tray: Callable[[list[Notice]], None] = lambda _: None

    def in_app(self, work: Callable[[], None]) -> None:
        with suppress(RuntimeError):  # It has stopped already.
            self._loop.call_soon_threadsafe(work)

    def open_tray(self, name: str | None) -> "Backend | None":
        from .icon.backend import open_backend

        try:
            return open_backend(name, lambda action: self.in_app(partial(self._act, action)))
        except GaugeError as error:
            self._app.state.load_files()
            words = self._app.state.words
            self._say(words.join([words.error(error), words("cli.headless")]))
            return None

    async def serve(self, ready: Callable[[Status], None]) -> None:
        """Run the app until it stops, with the desktop following it."""

        def begin(status: Status) -> None:
            ready(status)
            self._show(status)
            self._in_background(self._check_notifier())

        self._app.on_status, self._app.on_notices = self._show, self._tell
        try:
            await self._app.run(begin)
        finally:
            for task in self._background:
                task.cancel()
            await self._notifier.close()

    def quit(self) -> None:
        status = self._app.current_status()
        self._app.quit()
        with suppress(OSError):  # The terminal may be gone.
            self._say(after_quit(status, self._app.state.words))

    def greet(self, status: Status) -> None:
        state = self._app.state
        lines = [state.words("cli.running"), *status.problems]
        if state.settings.start_with_harness and status.plugin_installed:
            lines.insert(1, state.words("start.may_close"))
        if status.first_start and not self._is_quiet:
            lines.insert(0, state.words("welcome.purpose"))
            lines += [state.words("cli.installed", path=state.home.patch)] if status.plugin_installed else []
            lines += [] if status.limits.task or status.limits.day else [state.words("welcome.offer_cap")]
            lines += [] if state.files.setup.push or take_from_environment() else [state.words("welcome.offer_phone")]
            lines.append(state.words("cli.offer_autostart"))
            with state.problems.reporting("setup"):
                change_setup(state.home, welcomed=True, welcome_open=True)
        lines += advice(state.home, state.words)
        if status.old_plugins:
            lines.append(state.words("doctor.old_plugins", names=", ".join(status.old_plugins)))
        self._say("\n".join(lines))

    def run_with_tray(self, backend: "Backend", runner: asyncio.Runner) -> None:
        """The toolkit gets the main thread, and the app a thread of its own."""
        from .icon.presenter import Presenter

        app, presenters, failures = self._app, [], []

        def ready(status: Status) -> None:
            backend.post(lambda: presenters.append(Presenter(backend, status)))
            self._app.lifetime.has_tray = True
            self._show_in_tray = lambda newer: backend.post(lambda: presenters[0].show(newer))
            self._tell_in_tray = lambda notices: backend.post(lambda: presenters[0].tell(notices, _on_click(notices)))
            self.greet(status)
            if status.first_start and not self._is_quiet:
                from .system.autostart import set_menu_entry

                launch.window(app.state.home, "overview")
                with suppress(GaugeError):
                    set_menu_entry(app.state.home, True)

        def serve() -> None:
            try:
                runner.run(self.serve(ready))
            except Exception as error:
                failures.append(error)
            finally:
                backend.post(backend.stop)

        thread = threading.Thread(target=serve, name="app")
        thread.start()
        try:
            backend.run()
        finally:
            self.in_app(app.stop)
            thread.join()
        if failures:
            raise failures[0]

    def _in_background(self, work: Coroutine[object, None, None]) -> None:
        task = asyncio.create_task(work)
        self._background.add(task)
        task.add_done_callback(self._background.discard)

    def _show(self, status: Status) -> None:
        self._awake.set(status.keeps_awake)
        self._show_in_tray(status)

    def _tell(self, notices: list[Notice]) -> None:
        if self._app.state.settings.notifications:
            self._in_background(self._notify(notices))

    async def _notify(self, notices: list[Notice]) -> None:
        """What the desktop's own service cannot show is left to the tray."""
        async with self._one_batch_at_a_time:
            for index, notice in enumerate(notices):
                try:
                    await self._notifier.show(notice, self._app.state.words)
                except GaugeError:
                    self._tell_in_tray(notices[index:])
                    return

    async def _check_notifier(self) -> None:
        """Say so if there can be no notifications. On Windows a tray is all that they need."""
        state = self._app.state
        if state.settings.notifications and not (self._app.lifetime.has_tray and sys.platform == "win32"):
            try:
                await self._notifier.check()
            except GaugeError as error:
                self._say(state.words.error(error))

    async def _quit_from_menu(self) -> None:
        """There may be no terminal, so what is at stake is told in a notice."""
        status, words = self._app.current_status(), self._app.state.words
        if at_stake(status, words) and self._app.state.settings.notifications:
            with suppress(TimeoutError):
                await asyncio.wait_for(self._notify([Notice(words("cli.quit"), after_quit(status, words))]), 2)
        self.quit()

    async def _open(self, session: str | None) -> None:
        words = self._app.state.words
        try:
            launch.web_page(await self._app.pages.address(session))
        except GaugeError as error:
            await self._notify([Notice(words("notice.not_opened"), words.error(error))])

    async def _resume_on(self, session: str | None, model: str) -> None:
        """A menu has no place for an error, so it is told in a notice."""
        words = self._app.state.words
        try:
            await self._app.actions.resume_on(session, model)
        except GaugeError as error:
            await self._notify([Notice(words("notice.not_moved"), words.error(error))])

    def _act(self, action: Action) -> None:
        """A click in the tray or on a notification, on the app's thread."""
        app, (name, target, on) = self._app, action
        try:
            if on:
                self._in_background(self._resume_on(target, on))
            elif name == "open":
                self._in_background(self._open(target))
            elif name in ("resume", "hold", "forget", "dismiss"):
                getattr(app.actions, name)(target)
            elif name == "resume_held":
                app.actions.resume(None, held_too=True)
            elif name == "auto":
                app.actions.set_auto_resume(not app.state.settings.resume.enabled)
            elif name == "refresh":
                self._in_background(app.actions.refresh(None))
            elif name == "top_up" and target and (url := app.state.accounts.by_id[target].record.top_up_url):
                app.actions.top_up(target)
                launch.web_page(url)
            elif name == "window" and not app.server.show_window(target):
                launch.window(app.state.home, target or "overview")
            elif name == "quit":
                self._in_background(self._quit_from_menu())
        except GaugeError as error:
            # A task that has just ended is no fault. Anything else is the store, which could not be written.
            if error.key not in ("no_task", "not_waiting"):
                with app.state.problems.storing(app.clock()):
                    raise
                app.changed()
