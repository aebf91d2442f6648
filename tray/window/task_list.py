"""Every task on the Overview, with the actions for the chosen one."""

import time
from datetime import datetime
from functools import partial
from pathlib import PurePath

from PySide6.QtCore import QEvent, QModelIndex, Qt
from PySide6.QtWidgets import QMenu, QWidget

from dsh_gauge.core.base.text import one_line
from dsh_gauge.core.views.menu import can_hold_all, resume_item, session_actions
from dsh_gauge.core.views.status import SessionStatus, Status, TaskStatus

from .context import Context
from .widgets import Table, Text, Tone, button, column, heading, row

MOST_ROWS = 12
COLUMNS = {"task": 24, "state": 11, "detail": 42, "spend": 8, "since": 8, "link": 7}
ACTIONS = ("resume", "hold", "forget", "dismiss")
TONES: dict[str, Tone] = {"needs_you": "low", "failed": "critical", "running": "ok"}


class TaskList(QWidget):
    def __init__(self, context: Context) -> None:
        super().__init__()
        words = context.words
        self._context = context
        self._status: Status | None = None
        # What was over before this time had been seen when the window opened.
        self._seen_until: datetime | None = None
        self._opened_at = 0.0
        titles = [words(f"column.{name}") for name in COLUMNS]
        self._table = Table(words("window.tasks"), titles, tuple(COLUMNS.values()))
        self._table.selectionModel().selectionChanged.connect(self._show_choice)
        self._table.clicked.connect(self._on_click)
        self._table.activated.connect(lambda _: self._open())
        self._detail = Text(tone="muted")
        self._detail.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self._buttons = {name: button(words(f"menu.{name}"), partial(self._act, name)) for name in ACTIONS}
        self._opener = button(words("menu.open"), self._open)
        self._mover = button(words("menu.continue_on"), self._offer_routes)
        self._resume_all = button(words("menu.resume_now"), self._resume_every)
        self._hold_all = button(words("menu.hold_all"), lambda: context.link.call("hold"))
        self._empty = Text(words("window.no_tasks"), "muted")
        self._filled = QWidget()
        # The buttons keep their places, so that a double click never lands on another one.
        actions = row(self._opener, *self._buttons.values(), self._mover, None)
        self._filled.setLayout(column(self._table, self._detail, actions))
        header = row(heading(words("window.tasks")), self._resume_all, self._hold_all)
        self.setLayout(column(header, self._empty, self._filled))

    def show_status(self, status: Status) -> None:
        words, chosen = self._context.words, self._chosen()
        was_empty = not (self._status and self._status.sessions)
        is_first = self._status is None
        scrolled = self._table.verticalScrollBar().value()
        if is_first:
            self._seen_until = status.looked_at
        self._status = status
        self._table.set_rows(status.sessions, self._cells, self._tones)
        # When the chosen task goes, nothing is chosen: a click meant for it must not hit its neighbour.
        sessions = [one.session for one in status.sessions]
        if was_empty or (chosen and chosen.session in sessions):
            self._table.selectRow(sessions.index(chosen.session) if chosen else 0)
        else:
            self._table.clearSelection()
        # The list does not follow a chosen row down, away from what needs the user.
        self._table.verticalScrollBar().setValue(scrolled)
        rows = min(MOST_ROWS, len(sessions)) * self._table.verticalHeader().defaultSectionSize()
        self._table.setFixedHeight(
            rows + self._table.horizontalHeader().sizeHint().height() + 2 * self._table.frameWidth()
        )
        self._filled.setVisible(bool(sessions))
        self._empty.setVisible(not sessions)
        resume = resume_item(status, words)
        self._resume_all.setText(resume.label)
        self._resume_all.setEnabled(resume.action is not None and status.running)
        self._hold_all.setEnabled(can_hold_all(status) and status.running)
        self._show_choice()
        if is_first:
            self._note_look()

    def event(self, event: QEvent) -> bool:
        if event.type() == QEvent.Type.WindowActivate:
            self._note_look()
        return super().event(event)

    def _note_look(self) -> None:
        """A window that was left open is not being read, so only opening it or coming back to it counts."""
        if self._status and any(map(self._status.is_new, self._status.sessions)):
            self._context.link.call("looked")

    def _resume_every(self) -> None:
        self._context.link.call("resume", held_too=not (self._status and self._status.waiting))

    def _cells(self, session: SessionStatus) -> tuple[str, ...]:
        phrases = self._context.phrases()
        words, cost = phrases.words, phrases.cost(session)
        since = words.clock(session.since, phrases.now)
        return session.name, words(f"state.{session.state}"), session.detail, cost, since, words("window.open_link")

    def _tones(self, session: SessionStatus) -> tuple[Tone, ...]:
        """Rows that the user had already seen, and that need nothing, are greyed."""
        is_seen = session.is_over and self._seen_until is not None and session.since <= self._seen_until
        usual: Tone = "muted" if is_seen and not session.needs_user else "plain"
        is_loud = session.needs_user or (session.state == "running" and bool(self._status and self._status.running))
        return usual, TONES.get(session.state, "low") if is_loud else usual, usual, usual, usual, "accent"

    def _chosen(self) -> SessionStatus | None:
        rows, sessions = self._table.selectionModel().selectedRows(), self._status.sessions if self._status else ()
        return sessions[rows[0].row()] if rows and rows[0].row() < len(sessions) else None

    def _wait_of(self, session: SessionStatus | None) -> TaskStatus | None:
        tasks = self._status.tasks if self._status and session else ()
        return next((task for task in tasks if session and task.session == session.session), None)

    def _show_choice(self) -> None:
        session, is_running = self._chosen(), bool(self._status and self._status.running)
        task = self._wait_of(session)
        offered = session_actions(session, task) if session else []
        for name, action in self._buttons.items():
            action.setEnabled(is_running and name in offered)
        self._mover.setVisible(bool(task and task.offers))
        self._opener.setEnabled(is_running and session is not None)
        self._detail.say(self._explain(session, task) if session else "")

    def _explain(self, session: SessionStatus, task: TaskStatus | None) -> str:
        """The line under the table has room for what a cell cuts off."""
        phrases = self._context.phrases()
        if task and task.command:
            return task.command
        started = phrases.words("window.started", age=phrases.words.age(session.started_at, phrases.now))
        reason = task.reason if task and task.reason != session.detail else ""
        parts = [
            one_line(session.detail, 200),
            one_line(reason, 140),
            started,
            PurePath(task.folder).name if task else "",
        ]
        return " · ".join(filter(None, parts))

    def _act(self, name: str) -> None:
        # The button is about to be disabled, and the focus must not wander off with the page in tow.
        self._table.setFocus()
        if session := self._chosen():
            self._context.link.call(name, name=session.session)

    def _on_click(self, index: QModelIndex) -> None:
        if index.column() == list(COLUMNS).index("link"):
            self._open()

    def _open(self) -> None:
        session, is_double_click = self._chosen(), time.monotonic() - self._opened_at < 1
        if session and not is_double_click:
            self._opened_at = time.monotonic()
            self._context.link.open_session(session.session)

    def _offer_routes(self) -> None:
        if (task := self._wait_of(self._chosen())) is None:
            return
        menu = QMenu(self)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        for offer in task.offers:
            move = partial(self._context.link.call, "resume", name=task.session, on=offer.to)
            menu.addAction(offer.label.replace("&", "&&")).triggered.connect(lambda _=False, move=move: move())
        menu.popup(self._mover.mapToGlobal(self._mover.rect().bottomLeft()))
