"""A table with one row for each session, which keeps the chosen session as rows come and go."""

from collections.abc import Callable, Mapping, Sequence

from .widgets import Table

MOST_ROWS = 8


class SessionTable(Table):
    def __init__(self, name: str, columns: Sequence[str], shares: Sequence[int], on_choice: Callable[[], None]) -> None:
        super().__init__(name, columns, shares)
        self._sessions: list[str] = []
        self._on_choice = on_choice
        self.selectionModel().selectionChanged.connect(lambda *_: on_choice())

    @property
    def chosen(self) -> str | None:
        rows = self.selectionModel().selectedRows()
        return self._sessions[rows[0].row()] if rows and rows[0].row() < len(self._sessions) else None

    def show_sessions(self, rows: Mapping[str, Sequence[str]]) -> None:
        chosen, was_empty = self.chosen, not self._sessions
        self._sessions = list(rows)
        self.set_rows(list(rows.values()))
        # When the chosen session goes, nothing is chosen: a click meant for it must not hit its neighbour.
        if was_empty or chosen in rows:
            self.selectRow(self._sessions.index(chosen) if chosen in rows and chosen else 0)
        else:
            self.clearSelection()
        height = min(MOST_ROWS, max(1, len(rows))) * self.verticalHeader().defaultSectionSize()
        self.setFixedHeight(height + self.horizontalHeader().sizeHint().height() + 2 * self.frameWidth())
        self._on_choice()
