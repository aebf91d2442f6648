"""The list of `[routes.NAME]` tables in the settings form."""

from collections import defaultdict
from collections.abc import Mapping
from contextlib import suppress

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from dsh_gauge.core.base.errors import GaugeError
from dsh_gauge.core.settings.schema import key_named
from dsh_gauge.core.storage.diagnosis import profile_notes
from dsh_gauge.core.storage.store import Store

from .context import Context
from .route_row import RouteRow
from .widgets import Text, button, column, heading, row


class RoutesEditor(QWidget):
    edited = Signal()

    def __init__(self, context: Context) -> None:
        super().__init__()
        self._context = context
        self._rows: list[RouteRow] = []
        self._column = column()
        add = button(context.words("settings.add_route"), lambda: self._add("", {}).name.setFocus())
        help_text = context.words.join(map(context.words, ("settings.routes_help", "settings.route_description_help")))
        title = heading(context.words("settings.routes"))
        self.setLayout(column(title, Text(help_text, "muted"), self._column, row(add, None)))

    def values(self) -> dict[str, object]:
        """By dotted key, as they were typed."""
        named = (one for one in self._rows if not one.is_blank)
        return {f"routes.{one.route}.{key}": value for one in named for key, value in one.table().items()}

    def set_values(self, settings: Mapping[str, object]) -> None:
        """Show the routes among these settings, which are given by dotted key."""
        tables: dict[str, dict[str, object]] = defaultdict(dict)
        for name, value in settings.items():
            with suppress(GaugeError):
                if (key := key_named(name))[0] == "routes":
                    tables[key[1]][key[2]] = value
        for one in list(self._rows):
            self._remove(one)
        for route, table in tables.items():
            self._add(route, table)

    def check(self) -> QWidget | None:
        """The first input that is wrong. Each wrong row shows its reason."""
        rows = [one for one in self._rows if not one.is_blank]
        names = [one.route for one in rows]
        twice = self._context.words("settings.route_twice")
        wrong = [
            one.complain("name", twice) if one.route in names[:index] else one.check() for index, one in enumerate(rows)
        ]
        return next(filter(None, wrong), None)

    def _add(self, name: str, table: Mapping[str, object]) -> RouteRow:
        one = RouteRow(self._context, name, table, self._known_routes())
        one.edited.connect(self.edited)
        one.removed.connect(lambda: self._remove(one))
        one.removed.connect(self.edited)
        self._rows.append(one)
        self._column.addWidget(one)
        return one

    def _remove(self, one: RouteRow) -> None:
        self._rows.remove(one)
        one.hide()
        one.deleteLater()

    def _known_routes(self) -> list[str]:
        with suppress(GaugeError), Store.reader(self._context.home.database) as store:
            return sorted({route.name for profile in profile_notes(store).values() for route in profile.routes})
        return []
