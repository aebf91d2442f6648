"""The tray on Windows."""

import ctypes
import logging
import os
import queue
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from dsh_gauge.core.views.menu import OVERVIEW, Action, Menu

from .drawing import draw_icon
from .look import Look

if sys.platform == "linux":
    # Its X11 back end has no menu and crashes on Chinese text.
    os.environ["PYSTRAY_BACKEND"] = "appindicator"

import pystray

MENU_OPEN_RETRY_SECONDS = 0.3
# pystray takes one image and scales it; the drawing's grid divides this evenly.
SIZE = 64
# What Windows tells the icon when its notification is clicked.
NIN_BALLOONUSERCLICK = 0x405
SIGNAL_CHECK_MS = 250

log = logging.getLogger(__name__)


def fit(text: str, units: int) -> str:
    """Windows counts UTF-16 units, and raises on one too many."""
    return text.encode("utf-16-le")[: units * 2].decode("utf-16-le", "ignore")


class PystrayTray:
    """pystray owns the main thread, and takes its updates from the one thread that it starts for them."""

    def __init__(self, act: Callable[[Action], None]) -> None:
        self._act = act
        self._work: queue.SimpleQueue[Callable[[], None] | None] = queue.SimpleQueue()
        self._next_menu: Menu | None = None
        self._stopped = threading.Event()
        if sys.platform == "win32":
            with suppress(OSError, AttributeError):  # Without this, Windows stretches a 16 px icon.
                ctypes.windll.shcore.SetProcessDpiAwareness(1)
        self._icon = pystray.Icon("dsh-gauge", draw_icon(Look(), SIZE))
        self._on_message = OVERVIEW
        if sys.platform == "win32":
            self._hear_clicks_on_messages()

    def run(self) -> None:
        """The app matters more than its icon, so this lasts until `stop` even if pystray gives up before."""
        _wake_for_signals()
        try:
            self._icon.run(self._work_loop)
        except Exception:
            log.exception("The tray failed, and the app goes on without it")
            threading.Thread(target=self._do_work, name="tray", daemon=True).start()
        while not self._stopped.wait(SIGNAL_CHECK_MS / 1000):
            pass

    def post(self, work: Callable[[], None], delay: float = 0) -> None:
        if not delay:
            self._work.put(work)
            return
        timer = threading.Timer(delay, self._work.put, [work])
        timer.daemon = True
        timer.start()

    def stop(self) -> None:
        self._stopped.set()
        self._work.put(None)

    def set_icon(self, look: Look) -> None:
        self._icon.icon = draw_icon(look, SIZE)

    def set_tooltip(self, text: str) -> None:
        self._icon.title = fit(text, 127)

    def set_menu(self, menu: Menu) -> None:
        self._next_menu = menu
        self._apply_menu()

    def notify(self, title: str, body: str, on_click: Action) -> None:
        self._on_message = on_click
        self._icon.notify(fit(body, 255) or " ", fit(title, 63))

    def _hear_clicks_on_messages(self) -> None:
        """pystray ignores them, so its handler of the icon's events is wrapped."""
        from pystray._util.win32 import WM_NOTIFY

        usual = self._icon._message_handlers[WM_NOTIFY]

        def handle(wparam: int, event: int) -> object:
            return self._act(self._on_message) if event == NIN_BALLOONUSERCLICK else usual(wparam, event)

        self._icon._message_handlers[WM_NOTIFY] = handle

    def _work_loop(self, icon: Any) -> None:
        _attempt(lambda: setattr(icon, "visible", True))
        self._do_work()
        icon.stop()

    def _do_work(self) -> None:
        while work := self._work.get():
            _attempt(work)

    def _apply_menu(self) -> None:
        """Replacing the menu while it is open freezes it and loses the click."""
        if _menu_is_open():
            self.post(self._apply_menu, MENU_OPEN_RETRY_SECONDS)
        elif self._next_menu is not None:
            on_click = pystray.MenuItem("dsh-gauge", lambda: self._act(OVERVIEW), default=True, visible=False)
            self._icon.menu = pystray.Menu(*self._items(self._next_menu), on_click)
            self._next_menu = None

    def _items(self, menu: Menu) -> list[Any]:
        def convert(label: str, action: Action | None, checked: bool | None, children: Menu) -> Any:
            if not label:
                return pystray.Menu.SEPARATOR
            label = label.replace("&", "&&") if sys.platform == "win32" else label
            if children:
                return pystray.MenuItem(label, pystray.Menu(*self._items(children)))
            is_checked = None if checked is None else lambda _: checked
            return pystray.MenuItem(label, lambda: action and self._act(action), is_checked, enabled=action is not None)

        return [convert(*item) for item in menu]


def _attempt(work: Callable[[], None]) -> None:
    try:
        work()
    except Exception:
        log.exception("The tray failed")


def _wake_for_signals() -> None:
    """Python notices Ctrl+C only when its main thread runs, and that thread sleeps until it gets a window message.

    A timer sends it messages. Without a console there is no Ctrl+C, and so no timer.
    """
    if sys.platform == "win32" and ctypes.windll.kernel32.GetConsoleCP():
        ctypes.windll.user32.SetTimer(None, 0, SIGNAL_CHECK_MS, None)


def _menu_is_open() -> bool:
    """Whether the main thread is showing a pop-up menu, whose window class is `#32768`."""
    if sys.platform != "win32":
        return False
    user32, window = ctypes.windll.user32, None
    user32.FindWindowExW.restype = ctypes.c_void_p
    while found := user32.FindWindowExW(None, window, "#32768", None):
        window = ctypes.c_void_p(found)
        if (
            user32.IsWindowVisible(window)
            and user32.GetWindowThreadProcessId(window, None) == threading.main_thread().native_id
        ):
            return True
    return False
