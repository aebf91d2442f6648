"""The waiting tasks on the Overview, with the actions for the chosen one."""

from functools import partial
from pathlib import PurePath

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QMenu, QWidget

from dsh_gauge.core.base.text import one_line
from dsh_gauge.core.views.menu import task_actions
from dsh_gauge.core.views.status import Status, TaskStatus

from .context import Context
from .session_table import SessionTable
from .widgets import Text, button, column, heading, row


class TaskList(QWidget):
    def __init__(self, context: Context) -> None:
        super().__init__()
        words = context.words
        self._context = context
        self._tasks: dict[str, TaskStatus] = {}
        self._running = False
        columns = [words(f"column.{name}") for name in ("task", "folder", "why", "when")]
        self._table = SessionTable(words("window.tasks"), columns, (30, 14, 23, 33), self._show_choice)
        self._detail = Text(tone="muted")
        self._detail.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self._buttons = {
            name: button(words(f"menu.{name}"), partial(self._act, name)) for name in ("resume", "hold", "forget")
        }
        self._move = button(words("menu.continue_on"), self._offer_routes)
        self._all = button(words("menu.resume_now"), lambda: context.link.call("resume"))
        self._empty = Text(words("window.no_tasks"), "muted")
        self._filled = QWidget()
        resume, *others = self._buttons.values()
        self._filled.setLayout(column(self._table, row(None, resume, self._move, *others), self._detail))
        self.setLayout(column(row(heading(words("window.tasks")), self._all), self._empty, self._filled))

    def show_status(self, status: Status) -> None:
        words = self._context.words
        self._tasks, self._running = {task.session: task for task in status.tasks}, status.running
        kinds = {kind: words(f"kind.{kind}") for kind in {task.kind for task in status.tasks}}
        self._table.show_sessions(
            {task.session: (task.name, PurePath(task.folder).name, kinds[task.kind], task.why) for task in status.tasks}
        )
        self._filled.setVisible(bool(status.tasks))
        self._empty.setVisible(not status.tasks)
        waiting = len(status.waiting)
        self._all.setText(words("menu.resume_count", count=waiting) if waiting else words("menu.resume_now"))
        self._all.setEnabled(bool(waiting) and status.running)

    def _chosen(self) -> TaskStatus | None:
        return self._tasks.get(self._table.chosen or "")

    def _show_choice(self) -> None:
        task = self._chosen()
        for name, action in self._buttons.items():
            action.setEnabled(self._running and task is not None and name in task_actions(task))
        self._move.setEnabled(self._running and task is not None and bool(task.offers))
        if task is None:
            self._detail.say("")
            return
        phrases = self._context.phrases()
        stopped = phrases.words("window.stopped", age=phrases.words.age(task.parked_at, phrases.now))
        self._detail.say(task.command or " · ".join(filter(None, [stopped, one_line(task.reason, 140)])))

    def _act(self, name: str) -> None:
        if task := self._chosen():
            self._context.link.call(name, name=task.session)

    def _offer_routes(self) -> None:
        if (task := self._chosen()) is None:
            return
        menu = QMenu(self)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        for offer in task.offers:
            move = partial(self._context.link.call, "resume", name=task.session, on=offer.to)
            menu.addAction(offer.label.replace("&", "&&")).triggered.connect(lambda _=False, move=move: move())
        menu.popup(self._move.mapToGlobal(self._move.rect().bottomLeft()))
