"""`[routes.NAME]`: naming the provider behind a route whose host does not tell."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QLineEdit, QWidget

from dsh_gauge.core.base.language import Words
from dsh_gauge.core.providers import PROVIDERS
from dsh_gauge.core.settings import RouteSettings

from .fields import Choice
from .widgets import button, column, row


class RoutesEditor(QWidget):
    edited = Signal()

    def __init__(self, words: Words) -> None:
        super().__init__()
        self._words = words
        self._rows: dict[QWidget, tuple[QLineEdit, Choice]] = {}
        self._column = column()
        self.setLayout(
            column(
                self._column, row(button(words("settings.add_route"), lambda: self._add().setFocus()), None), spacing=4
            )
        )

    def values(self) -> dict[str, object]:
        rows = ((name.text().strip(), provider.currentData()) for name, provider in self._rows.values())
        return {f"routes.{name}.provider": provider for name, provider in rows if name}

    def set_routes(self, routes: dict[str, RouteSettings]) -> None:
        for holder in list(self._rows):
            self._remove(holder)
        for name, route in routes.items():
            self._add(name, route.provider)

    def _add(self, name: str = "", provider: str = "deepseek") -> QLineEdit:
        holder, edit = QWidget(), QLineEdit(name, placeholderText=self._words("settings.route_name"))
        choice = Choice([(known.id, known.name) for known in PROVIDERS.values()])
        choice.choose(provider)
        edit.setAccessibleName(self._words("settings.route_name"))
        choice.setAccessibleName(self._words("settings.route_provider"))
        remove = button(self._words("settings.remove"), lambda: self._remove(holder))
        for signal in (edit.textEdited, choice.activated, remove.clicked):
            signal.connect(lambda *_: self.edited.emit())
        holder.setLayout(row(edit, choice, remove))
        self._rows[holder] = edit, choice
        self._column.addWidget(holder)
        return edit

    def _remove(self, holder: QWidget) -> None:
        del self._rows[holder]
        holder.hide()
        holder.deleteLater()
