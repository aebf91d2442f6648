"""The window: a process of its own, which talks to the app over the socket."""

import signal

from filelock import FileLock, Timeout
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QApplication

from dsh_gauge.core.home import ASSETS, Home

from .main_window import MainWindow


def run(home: Home, page: str) -> None:
    """Show the window until it is closed. If one is open already, there is nothing to do."""
    home.create()
    lock = FileLock(home.window_lock)
    try:
        lock.acquire(blocking=False)
    except Timeout:
        return
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    application = QApplication(["dsh-gauge"])
    application.setDesktopFileName("dsh-gauge")
    application.setWindowIcon(QIcon(str(ASSETS / "icon.png")))
    window = MainWindow(home, page)
    window.show()
    application.exec()
    lock.release()
