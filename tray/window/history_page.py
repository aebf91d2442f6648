"""History: the chart, events, and estimated spend."""

from datetime import UTC, datetime, timedelta

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QWidget

from dsh_gauge.core.storage import history
from dsh_gauge.core.storage.history import History, Mark, Series
from dsh_gauge.core.storage.store import Store
from dsh_gauge.core.views.account_status import AccountStatus
from dsh_gauge.core.views.status import Status

from ..history_text import Table as Rows
from ..history_text import as_tables
from .background import Background
from .chart import Chart
from .context import Context
from .fields import Choice
from .widgets import Table, Tabs, Text, column, row

RANGES = (1, 7, 30, 365)
MOST_ROWS = 500
RELOAD_MS = 3000

_Loaded = tuple[Series, list[Mark], tuple[Rows, ...]]


class HistoryPage(QWidget):
    def __init__(self, context: Context) -> None:
        super().__init__()
        words = context.words
        self._context, self._background = context, Background(self)
        self._accounts: dict[str, AccountStatus] | None = None
        self._request = 0
        self._account, self.range = (Choice([]), Choice([(days, words(f"history.days_{days}")) for days in RANGES]))
        self._account.setSizeAdjustPolicy(Choice.SizeAdjustPolicy.AdjustToContents)
        self.range.choose(7)
        for box, name in ((self._account, "account"), (self.range, "range")):
            box.setAccessibleName(words(f"history.{name}"))
            box.activated.connect(self.reload)
        self.chart, tabs, self._note = Chart(words), Tabs(words("window.history")), Text(" ", "muted")
        shares = ((23, 27, 26, 24), (40, 30, 30), (56, 22, 22), (50, 30, 20))
        empty = as_tables(History((), (), ()), words)
        self.tables = [Table(table.title, table.columns, share) for table, share in zip(empty, shares, strict=True)]
        for table in self.tables:
            tabs.addTab(table, table.accessibleName())
        layout = column(row(self._account, None, self.range), self.chart, tabs, self._note, spacing=10)
        layout.setStretchFactor(self.chart, 1)
        layout.setStretchFactor(tabs, 1)
        layout.setContentsMargins(20, 16, 20, 16)
        self.setLayout(layout)
        self._later = QTimer(self, singleShot=True, interval=RELOAD_MS)
        self._later.timeout.connect(self.reload)

    def show_status(self, status: Status) -> None:
        accounts = {account.id: account for account in status.accounts}
        known, self._accounts = self._accounts, accounts
        if known is not None and known.keys() == accounts.keys():
            if not self._later.isActive():
                self._later.start()
            return
        self._account.clear()
        for account in accounts.values():
            self._account.addItem(account.name, account.id)
        if worst := status.worst:
            self._account.choose(worst.id)
        self._account.setVisible(bool(accounts))
        self.reload()

    def reload(self) -> None:
        context, now = self._context, datetime.now(UTC)
        account = (self._accounts or {}).get(self._account.currentData())
        since = now - timedelta(days=self.range.currentData())
        self._request = request = self._request + 1

        def load() -> _Loaded:
            with Store.reader(context.home.database) as store:
                series = history.series(store.db, account.id if account else "", since, now)
                marks = history.marks(store.db, account.id, account.routes, since, now) if account else []
                return series, marks, as_tables(history.read(store.db, since, MOST_ROWS), context.words)

        def show(loaded: _Loaded) -> None:
            series, marks, tables = loaded
            if request == self._request:
                self.chart.plot(series, marks, now)
                for view, table in zip(self.tables, tables, strict=True):
                    view.set_rows(table.rows, tuple)
                self._note.say(
                    context.words("history.note" if any(table.rows for table in tables) else "history.empty")
                )

        self._background.run(load, show, lambda error: self._note.say(context.words.error(error)))
