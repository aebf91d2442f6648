"""The window: a process of its own, which talks to the app over the socket."""

import os
import signal
import sys

from filelock import FileLock, Timeout
from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QApplication

from dsh_gauge.core.base.home import ASSETS, Home

from .main_window import MainWindow
from .widgets import is_dark


def run(home: Home, page: str) -> None:
    """Show the window until it is closed. If one is open already, there is nothing to do."""
    home.create()
    lock = FileLock(home.window_lock)
    try:
        lock.acquire(blocking=False)
    except Timeout:
        return
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    if sys.platform == "linux":
        # The settings portal tells light from dark on every desktop. This theme wraps the desktop's own.
        os.environ["QT_QPA_PLATFORMTHEME"] = "xdgdesktopportal"
    application = QApplication(["dsh-gauge"])
    application.setDesktopFileName("dsh-gauge")
    application.setWindowIcon(QIcon(str(ASSETS / "icon.png")))
    application.styleHints().colorSchemeChanged.connect(lambda _: QTimer.singleShot(0, _follow_scheme))
    window = MainWindow(home, page)
    window.show()
    application.exec()
    lock.release()


def _follow_scheme() -> None:
    """On desktops that Qt has no theme for, it notices a change to light or dark but keeps its colours."""
    if is_dark() != (QApplication.styleHints().colorScheme() == Qt.ColorScheme.Dark):
        QApplication.setPalette(QApplication.style().standardPalette())
    for widget in QApplication.allWidgets():
        widget.setPalette(QApplication.palette())
