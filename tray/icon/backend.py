"""The two ways to show a tray icon. A back end draws what it is given and decides nothing."""

import sys
from collections.abc import Callable
from typing import Protocol

from dsh_gauge.core.base.errors import GaugeError
from dsh_gauge.core.views.menu import Action, Menu

from ..system.display import DEBIAN_PACKAGES, require_display
from .look import Look
from .sheet import IconSheet


class Backend(Protocol):
    def run(self) -> None:
        """Own the main thread until `stop`."""

    def post(self, work: Callable[[], None], delay: float = 0) -> None:
        """Run `work` on the back end's thread. The only method that other threads may call."""

    def stop(self) -> None: ...

    def set_icon(self, look: Look) -> None: ...

    def set_tooltip(self, text: str) -> None: ...

    def set_menu(self, menu: Menu) -> None: ...

    def notify(self, title: str, body: str, on_click: Action) -> None:
        """Show a notification from the icon, in place of the last one."""


def open_backend(name: str | None, act: Callable[[Action], None]) -> Backend:
    """Raises `GaugeError` with what is missing."""
    try:
        if (name or ("pystray" if sys.platform == "win32" else "qt")) == "pystray":
            from .pystray_tray import PystrayTray

            return PystrayTray(act)
        require_display()
        icons = IconSheet()  # Drawn while Qt loads.
        from .qt_tray import QtTray

        return QtTray(act, icons)
    except ImportError as error:
        raise GaugeError("no_library", library=str(error).split(":")[0], packages=DEBIAN_PACKAGES) from None
