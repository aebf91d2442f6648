"""The running tasks on the Overview, each of which can be held."""

from PySide6.QtWidgets import QWidget

from dsh_gauge.core.base.money import show
from dsh_gauge.core.views.status import Status

from .context import Context
from .session_table import SessionTable
from .widgets import button, column, heading, row


class RunningList(QWidget):
    def __init__(self, context: Context) -> None:
        super().__init__()
        words = context.words
        self._context = context
        columns = [words(f"column.{name}") for name in ("task", "detail", "spend")]
        self._table = SessionTable(words("window.running"), columns, (48, 36, 16), self._show_choice)
        self._hold = button(words("menu.hold"), lambda: context.link.call("hold", name=self._table.chosen))
        self._hold.setAccessibleName(words("window.hold_running"))
        pause_all = button(words("menu.hold_all"), lambda: context.link.call("hold"))
        self.setLayout(column(row(heading(words("window.running")), self._hold, pause_all), self._table))

    def show_status(self, status: Status) -> None:
        sessions, running = status.at_work if status.running else (), self._context.words("task.running")
        self._table.show_sessions(
            {one.session: (one.name, one.detail or running, show(one.cost, one.currency)) for one in sessions}
        )
        self.setVisible(bool(sessions))

    def _show_choice(self) -> None:
        self._hold.setEnabled(self._table.chosen is not None)
