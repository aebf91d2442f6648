"""The parked tasks on the Overview, with the actions for the chosen one."""

from functools import partial
from pathlib import PurePath

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QWidget

from dsh_gauge.core.base.text import one_line
from dsh_gauge.core.views.menu import task_actions
from dsh_gauge.core.views.status import Status, TaskStatus

from .context import Context
from .widgets import Table, Text, button, column, heading, row

MOST_ROWS = 8


class TaskList(QWidget):
    def __init__(self, context: Context) -> None:
        super().__init__()
        words = context.words
        self._context = context
        self._tasks: tuple[TaskStatus, ...] = ()
        self._running = False
        columns = [words(f"column.{name}") for name in ("task", "folder", "why", "when")]
        self._table = Table(words("window.tasks"), columns, (32, 16, 22, 30))
        self._table.selectionModel().selectionChanged.connect(self._show_choice)
        self._detail = Text(tone="muted")
        self._detail.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self._buttons = {
            name: button(words(f"menu.{name}"), partial(self._act, name)) for name in ("resume", "hold", "forget")
        }
        self._all = button(words("menu.resume_now"), lambda: context.link.call("resume"))
        self._empty = Text(words("window.no_tasks"), "muted")
        self._filled = QWidget()
        self._filled.setLayout(column(self._table, row(None, *self._buttons.values()), self._detail))
        self.setLayout(column(row(heading(words("window.tasks")), self._all), self._empty, self._filled))

    def show_status(self, status: Status) -> None:
        words, chosen = self._context.words, self._chosen()
        first = not self._tasks
        self._tasks, self._running = status.tasks, status.running
        kinds = {kind: words(f"kind.{kind}") for kind in {task.kind for task in status.tasks}}
        self._table.set_rows(
            [(task.name, PurePath(task.folder).name, kinds[task.kind], task.why) for task in status.tasks]
        )
        # When the chosen task goes, nothing is chosen: a click meant for it must not hit its neighbour.
        sessions = [task.session for task in status.tasks]
        if first or (chosen and chosen.session in sessions):
            self._table.selectRow(sessions.index(chosen.session) if chosen else 0)
        else:
            self._table.clearSelection()
        rows = min(MOST_ROWS, max(2, len(sessions))) * self._table.verticalHeader().defaultSectionSize()
        self._table.setFixedHeight(
            rows + self._table.horizontalHeader().sizeHint().height() + 2 * self._table.frameWidth()
        )
        self._filled.setVisible(bool(sessions))
        self._empty.setVisible(not sessions)
        waiting = len(status.waiting)
        self._all.setText(words("menu.resume_count", count=waiting) if waiting else words("menu.resume_now"))
        self._all.setEnabled(bool(waiting) and status.running)
        self._show_choice()

    def _chosen(self) -> TaskStatus | None:
        rows = self._table.selectionModel().selectedRows()
        return self._tasks[rows[0].row()] if rows and rows[0].row() < len(self._tasks) else None

    def _show_choice(self) -> None:
        task = self._chosen()
        for name, action in self._buttons.items():
            action.setEnabled(self._running and task is not None and name in task_actions(task))
        if task is None:
            self._detail.say("")
            return
        phrases = self._context.phrases()
        stopped = phrases.words("window.stopped", age=phrases.words.age(task.parked_at, phrases.now))
        self._detail.say(task.command or " · ".join(filter(None, [stopped, one_line(task.reason, 140)])))

    def _act(self, name: str) -> None:
        if task := self._chosen():
            self._context.link.call(name, name=task.session)
