"""The tray on Linux and macOS."""

import signal
import socket
import sys
from collections.abc import Callable

from PySide6.QtCore import QObject, QSocketNotifier, QTimer, Signal
from PySide6.QtGui import QColor, QIcon, QImage, QPalette, QPixmap
from PySide6.QtWidgets import QApplication, QMenu, QSystemTrayIcon

from dsh_gauge.core.views.menu import OVERVIEW, Action, Menu

from .look import Look
from .qt_menu import QtMenu
from .sheet import IconSheet

LOOK_FOR_TRAY_MS = 2000
# Tooltips and notifications are markup on some Linux desktops and plain text on others, with no way to ask.
# These look-alikes read the same on both.
_NO_MARKUP = str.maketrans("<>&", "＜＞＆") if sys.platform == "linux" else {}


class QtTray(QObject):
    _posted = Signal(object, float)

    def __init__(self, act: Callable[[Action], None], icons: IconSheet) -> None:
        self._application = QApplication(["dsh-gauge"])
        super().__init__()
        if sys.platform == "darwin":
            _leave_the_dock()
        self._application.setQuitOnLastWindowClosed(False)
        self._act, self._icons = act, icons
        self._tray: QSystemTrayIcon | None = None
        self._icon, self._tooltip = QIcon(), ""
        self._on_message = OVERVIEW
        self._menu = QMenu()
        # The status line is greyed out because it does nothing, but it still has to be read.
        palette = self._menu.palette()
        palette.setColor(QPalette.ColorGroup.Disabled, QPalette.ColorRole.Text, QColor("#808080"))
        self._menu.setPalette(palette)
        self._next_menu: Menu | None = None
        self._entries = QtMenu(self._menu, act)
        self._menu.aboutToHide.connect(lambda: QTimer.singleShot(100, self._fill_menu))
        self._posted.connect(self._run_posted)

    def run(self) -> None:
        # Python's signal handlers wait for Python code to run. This makes a signal run some.
        wake, woken = socket.socketpair()
        wake.setblocking(False)
        signal.set_wakeup_fd(wake.fileno())
        notifier = QSocketNotifier(woken.fileno(), QSocketNotifier.Type.Read)
        notifier.activated.connect(lambda: woken.recv(64))
        QTimer.singleShot(0, self._appear)
        self._application.exec()
        signal.set_wakeup_fd(-1)

    def post(self, work: Callable[[], None], delay: float = 0) -> None:
        self._posted.emit(work, delay)

    def stop(self) -> None:
        if self._tray:
            self._tray.hide()
        self._application.exit()

    def set_icon(self, look: Look) -> None:
        self._icon = QIcon()
        for size, pixels in self._icons.pixels(look).items():
            self._icon.addPixmap(QPixmap.fromImage(QImage(pixels, size, size, QImage.Format.Format_RGBA8888).copy()))
        if self._tray:
            self._tray.setIcon(self._icon)

    def set_tooltip(self, text: str) -> None:
        self._tooltip = text.translate(_NO_MARKUP)
        if self._tray:
            self._tray.setToolTip(self._tooltip)

    def set_menu(self, menu: Menu) -> None:
        self._next_menu = menu
        self._fill_menu()

    def notify(self, title: str, body: str, on_click: Action) -> None:
        self._on_message = on_click
        if self._tray:  # Without its own icon the tray would show a light bulb for a while.
            self._tray.showMessage(title.translate(_NO_MARKUP), body.translate(_NO_MARKUP), self._icon)

    def _run_posted(self, work: Callable[[], None], delay: float) -> None:
        if delay:
            QTimer.singleShot(round(delay * 1000), work)
        else:
            work()

    def _appear(self) -> None:
        """An icon made before the tray exists never shows, and at login the tray often comes later."""
        if self._icon.isNull():  # The first status is still to come.
            QTimer.singleShot(10, self._appear)
            return
        if not QSystemTrayIcon.isSystemTrayAvailable():
            QTimer.singleShot(LOOK_FOR_TRAY_MS, self._appear)
            return
        self._tray = tray = QSystemTrayIcon(self._icon)
        tray.setToolTip(self._tooltip)
        tray.setContextMenu(self._menu)
        tray.activated.connect(self._on_click)
        tray.messageClicked.connect(lambda: self._act(self._on_message))
        tray.show()

    def _on_click(self, reason: QSystemTrayIcon.ActivationReason) -> None:
        if reason == QSystemTrayIcon.ActivationReason.Trigger and sys.platform != "darwin":
            self._act(OVERVIEW)

    def _fill_menu(self) -> None:
        """Never while it is open: the item under the pointer would change."""
        if self._next_menu is not None and not self._menu.isVisible():
            items, self._next_menu = self._next_menu, None
            self._entries.show(items)


def _leave_the_dock() -> None:
    """A menu bar app has no icon there. Qt gives it one, whose Quit would end the app."""
    from AppKit import NSApplication, NSApplicationActivationPolicyAccessory

    NSApplication.sharedApplication().setActivationPolicy_(NSApplicationActivationPolicyAccessory)
