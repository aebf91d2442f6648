"""The window's pages, drawn in this process on an X server, and the app's own tray, read over D-Bus."""

from datetime import UTC, datetime

from PySide6.QtCore import QEvent
from PySide6.QtWidgets import QApplication

from dsh_gauge.demo.harness import wait_for
from dsh_gauge.tray.window.main_window import PAGES, MainWindow
from tests.bench.scale.crowd import FUNDED
from tests.bench.timing import seconds


class Window:
    def __init__(self, home):
        self._home, self._frame = home, None

    def open(self, page, days=None):
        self._frame = frame = MainWindow(self._home, page)
        if days:
            frame.pages[page].range.choose(days)
        frame.show()
        self._draw_when(lambda: frame.status and (page != "history" or frame.pages[page].tables[0].model().rowCount()))

    def follow(self, task):
        """Change a task, and wait until the page has been drawn with that status."""
        title = task.rename()
        self._draw_when(lambda: any(session.title == title for session in self._frame.status.sessions))

    def close(self):
        self._frame.close()
        self._frame.deleteLater()
        QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)

    def _draw_when(self, is_ready):
        wait_for(lambda: QApplication.processEvents() or is_ready(), step=0.001)
        self._frame.repaint()


def window_pages(crowd):
    window = Window(crowd.gauge.home)
    with crowd.extra("running", FUNDED) as task:
        for page in PAGES:
            yield f"Window: {page}", seconds(lambda page=page: window.open(page))
            crowd.settle()
            yield f"Window: {page}, after one task changes", seconds(lambda: window.follow(task))
            window.close()
            crowd.settle()
        yield "Window: history, the whole year", seconds(lambda: window.open("history", 365))
        window.close()


def tray_menu(crowd, panel):
    def follow(task):
        # The menu has room for only a few tasks, and the latest question comes first.
        title = task.rename(question={"kind": "question", "text": "Which grammar?", "at": datetime.now(UTC)})
        wait_for(lambda: any(title in label for label in panel.menu()), step=0.002)

    with crowd.extra("running", FUNDED) as task:
        yield "Tray: reading the menu", seconds(panel.menu)
        yield "Tray: the menu, after one task changes", seconds(lambda: follow(task))
