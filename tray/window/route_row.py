"""One `[routes.NAME]` in the settings form: its provider or the description of its balance, and a test of either."""

from collections.abc import Mapping, Sequence
from typing import cast

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QCompleter, QGridLayout, QLineEdit, QWidget

from dsh_gauge.core.base.errors import GaugeError
from dsh_gauge.core.base.money import CURRENCIES
from dsh_gauge.core.protocol.client import call
from dsh_gauge.core.providers import PROVIDERS
from dsh_gauge.core.providers.provider import TIMEOUT_SECONDS
from dsh_gauge.core.providers.readings import Reading
from dsh_gauge.core.settings import CUSTOM_PROVIDER, NO_PROVIDER
from dsh_gauge.core.settings.schema import read_route

from .background import Background
from .context import Context
from .fields import Choice, written
from .reading_text import works
from .widgets import Card, Text, button, column, row


class RouteRow(QWidget):
    edited = Signal()
    removed = Signal()

    def __init__(self, context: Context, name: str, table: Mapping[str, object], known_routes: Sequence[str]) -> None:
        super().__init__()
        words = context.words
        self._context, self._background = context, Background(self)
        self.name = QLineEdit(name, placeholderText=words("settings.route_name"))
        completer = QCompleter(list(known_routes), self.name)
        completer.setFilterMode(Qt.MatchFlag.MatchContains)
        self.name.setCompleter(completer)
        providers = [(one.id, one.name) for one in PROVIDERS.values() if one.id != CUSTOM_PROVIDER]
        special = [(one, words(f"option.provider_{one}")) for one in (CUSTOM_PROVIDER, NO_PROVIDER)]
        self._provider = Choice([special[0], *providers, special[1]])
        self._provider.choose(table.get("provider", CUSTOM_PROVIDER))
        self._currency = Choice([(code, code) for code in CURRENCIES])
        self._currency.choose(table.get("currency"))
        self._currency.setPlaceholderText(words("settings.route_choose"))
        examples = {"path": "/v1/balance", "field": "data.balance", "scale": "1"}
        self._lines = {key: QLineEdit(written(table.get(key, "")), placeholderText=examples[key]) for key in examples}
        self._inputs: dict[str, QWidget] = {"name": self.name, "provider": self._provider}
        self._inputs |= {"currency": self._currency, **self._lines}
        for key, widget in self._inputs.items():
            widget.setAccessibleName(words(f"settings.route_{key}"))
        for line in (self.name, *self._lines.values()):
            line.textChanged.connect(self._on_edit)
        for choice in (self._provider, self._currency):
            choice.activated.connect(self._on_edit)
        self._test = button(words("settings.key_test"), self._run_test)
        first_line = row(self.name, self._provider, self._test, button(words("settings.remove"), self.removed.emit))
        self._description, self._message = self._description_form(), Text()
        self.setLayout(column(Card(first_line, self._description, self._message)))
        self._show_what_applies()

    @property
    def route(self) -> str:
        return self.name.text().strip()

    @property
    def is_blank(self) -> bool:
        """A row that was added and left alone is not saved, and is no mistake."""
        return not self.route and self.table().keys() <= {"provider"}

    def table(self) -> dict[str, str]:
        """The keys of its table, as they were typed."""
        table = {"provider": self._provider.currentData() or ""}
        if table["provider"] == CUSTOM_PROVIDER:
            typed = {key: line.text().strip() for key, line in self._lines.items()}
            typed["currency"] = self._currency.currentData()
            table |= {key: typed[key] for key in ("path", "field", "currency", "scale") if typed[key]}
        return table

    def check(self) -> QWidget | None:
        """The input that is wrong, if one is. The reason is then shown under the row."""
        words = self._context.words
        if not self.route:
            return self.complain("name", words("settings.route_needed"))
        try:
            lacking = read_route(self.route, self.table()).lacking
        except GaugeError as error:
            return self.complain(error.setting.rpartition(".")[2], words.error(error, beside_field=True))
        return self.complain(lacking[0], words("settings.route_needed")) if lacking else None

    def complain(self, key: str, sentence: str) -> QWidget:
        words = self._context.words
        self._message.say(words("common.labelled", label=words(f"settings.route_{key}"), text=sentence), "critical")
        return self._inputs[key]

    def _description_form(self) -> QWidget:
        words, form = self._context.words, QWidget()
        grid = QGridLayout(form)
        grid.setContentsMargins(0, 0, 0, 0)
        grid.setVerticalSpacing(2)
        for index, (key, stretch) in enumerate((("path", 3), ("field", 3), ("currency", 0), ("scale", 2))):
            grid.addWidget(Text(words(f"settings.route_{key}"), "muted", wrap=False), 0, index)
            grid.addWidget(self._inputs[key], 1, index)
            grid.setColumnStretch(index, stretch)
        return form

    def _show_what_applies(self) -> None:
        self._description.setVisible(self._provider.currentData() == CUSTOM_PROVIDER)
        self._test.setEnabled(self._provider.currentData() != NO_PROVIDER)

    def _on_edit(self, *_: object) -> None:
        self._message.say("")
        self._show_what_applies()
        self.edited.emit()

    def _run_test(self) -> None:
        """The app makes the request, because the route's key stays in the Harness."""
        if wrong := self.check():
            wrong.setFocus()
            return
        home, words, route, table = self._context.home, self._context.words, self.route, self.table()

        def work() -> Reading:
            shape = cast(type[Reading], Reading)
            return call(home, "try_route", shape, timeout=TIMEOUT_SECONDS + 5, route=route, settings=table)

        def show(sentence: str, went_well: bool) -> None:
            if (route, table) == (self.route, self.table()):  # Otherwise it is the answer to an older question.
                self._message.say(sentence, "ok" if went_well else "critical")

        self._message.say(words("window.reading"), "muted")
        self._background.run(
            work,
            lambda reading: show(works(words, "settings.route_works", reading), True),
            lambda error: show(words.error(error), False),
        )
