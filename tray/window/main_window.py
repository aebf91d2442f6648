"""The frame: three pages, each made when first opened, in the language of the moment."""

from collections.abc import Callable
from datetime import UTC, datetime
from functools import partial
from typing import TYPE_CHECKING, Protocol

from PySide6.QtCore import QSize, QTimer
from PySide6.QtGui import QCloseEvent, QKeySequence, QShortcut
from PySide6.QtWidgets import QMainWindow, QMessageBox, QWidget

from dsh_gauge.core.base.errors import GaugeError
from dsh_gauge.core.base.home import Home
from dsh_gauge.core.base.language import words_for
from dsh_gauge.core.settings.file import language_setting
from dsh_gauge.core.views.status import Status

from .context import Context
from .link import Link
from .widgets import Tabs, column

if TYPE_CHECKING:
    from .settings_page import SettingsPage

PAGES = ("overview", "settings", "history")
# Places on the settings page that can be opened by name.
PLACES = ("key", "push")
AGE_MS = 20_000
COMPLAINT_MS = 15_000


class Page(Protocol):
    def show_status(self, status: Status) -> None: ...


class MainWindow(QMainWindow):
    def __init__(self, home: Home, page: str = "overview") -> None:
        super().__init__()
        self.setWindowTitle("dsh-gauge")
        self.resize(QSize(820, 660).boundedTo(self.screen().availableSize() * 0.9))
        self.setMinimumSize(620, 440)
        self.status: Status | None = None
        self.pages: dict[str, QWidget] = {}
        self._settings: SettingsPage | None = None
        self._home = home
        self._link = Link(home, self)
        self._link.status_changed.connect(self._show_status)
        self._link.lost.connect(self._show_stored)
        self._link.failed.connect(self._complain)
        self._link.show_page.connect(self._raise)
        self._link.close_asked.connect(self.close)
        self._build(words_for(language_setting(home.config)).language, page)
        shortcuts: dict[str, Callable[[], object]] = {
            "Ctrl+W": lambda: self._may_close() and self.close(),
            "F5": lambda: self._link.call("refresh"),
        }
        shortcuts |= {f"Ctrl+{n}": partial(self.open_page, name) for n, name in enumerate(PAGES, 1)}
        for keys, action in shortcuts.items():
            QShortcut(QKeySequence(keys), self).activated.connect(action)
        ages = QTimer(self, interval=AGE_MS)
        ages.timeout.connect(self._update_page)
        ages.start()
        self._link.open()

    def open_page(self, name: str) -> None:
        """One of `PAGES`, or of `PLACES`."""
        self._tabs.setCurrentIndex(PAGES.index("settings" if name in PLACES else name))
        self._update_page()
        if name in PLACES and self._settings:
            QTimer.singleShot(0, self, self._settings.go_to_key if name == "key" else self._settings.go_to_push)

    def closeEvent(self, event: QCloseEvent) -> None:
        if event.spontaneous() and not self._may_close():
            event.ignore()
        else:
            self._link.close()

    def _may_close(self) -> bool:
        if not self._has_unsaved():
            return True
        words = self._context.words
        box = QMessageBox(QMessageBox.Icon.Question, "dsh-gauge", words("window.unsaved"), parent=self)
        discard = box.addButton(words("window.discard"), QMessageBox.ButtonRole.DestructiveRole)
        box.setDefaultButton(box.addButton(words("window.keep"), QMessageBox.ButtonRole.RejectRole))
        box.exec()
        return box.clickedButton() is discard

    def _has_unsaved(self) -> bool:
        return self._settings is not None and self._settings.has_unsaved()

    def _follow_language(self, *, just_saved: bool = False) -> None:
        """The pages are made anew in a new language, once that throws nothing away."""
        words = words_for(
            language_setting(self._home.config) if just_saved or not self.status else self.status.language
        )
        if words is not self._context.words and not self._has_unsaved():
            self._build(words.language, PAGES[self._tabs.currentIndex()])
            if just_saved:
                self.statusBar().showMessage(words("settings.saved"), 4000)

    def _build(self, language: str, page: str) -> None:
        words = words_for(language)
        self._context = Context(self._home, self._link, words, self.open_page, self._complain)
        self.pages, self._settings = {}, None
        self._tabs = Tabs(words("window.pages"))
        for name in PAGES:
            holder = QWidget()
            holder.setLayout(column())
            self._tabs.addTab(holder, words(f"window.{name}"))
        self.setCentralWidget(self._tabs)
        self.open_page(page)
        self._tabs.currentChanged.connect(self._update_page)

    def _make(self, name: str) -> QWidget:
        if name == "overview":
            from .overview import Overview

            return Overview(self._context)
        if name == "history":
            from .history_page import HistoryPage

            return HistoryPage(self._context)
        from .settings_page import SettingsPage

        self._settings = SettingsPage(self._context)
        self._settings.saved.connect(
            lambda: QTimer.singleShot(0, self, partial(self._follow_language, just_saved=True))
        )
        return self._settings

    def _update_page(self) -> None:
        name = PAGES[self._tabs.currentIndex()]
        if name not in self.pages:
            self.pages[name] = self._make(name)
            self._tabs.currentWidget().layout().addWidget(self.pages[name])  # type: ignore[union-attr]
        if self.status:
            page: Page = self.pages[name]  # type: ignore[assignment]
            page.show_status(self.status)

    def _show_status(self, status: Status) -> None:
        self.status = status
        self._follow_language()
        self._update_page()

    def _show_stored(self) -> None:
        from dsh_gauge.core.service.status_report import stored_status

        now = datetime.now(UTC)
        try:
            self._show_status(stored_status(self._home, now))
        except GaugeError as error:
            self._show_status(Status(False, (), (), (), now, problems=(self._context.words.error(error),)))

    def _complain(self, sentence: str) -> None:
        self.statusBar().showMessage(sentence, COMPLAINT_MS)

    def _raise(self, page: str | None) -> None:
        if page in (*PAGES, *PLACES):
            self.open_page(str(page))
        self.showNormal()
        self.raise_()
        self.activateWindow()
