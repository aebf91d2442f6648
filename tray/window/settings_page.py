"""Settings: a form over `config.toml`. Only what was changed is written, and all of it or none."""

import sys
from contextlib import suppress
from datetime import UTC, datetime
from functools import partial
from typing import cast

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import QFormLayout, QGridLayout, QLayout, QLineEdit, QToolButton, QWidget

from dsh_gauge.core.base.errors import GaugeError
from dsh_gauge.core.base.files import stamp
from dsh_gauge.core.base.money import CURRENCIES, SYMBOLS, Currency, linked
from dsh_gauge.core.settings import ResumeSettings, Settings, values
from dsh_gauge.core.settings.file import change_settings, load_settings, written_values
from dsh_gauge.core.settings.schema import AMOUNTS, as_table, key_named, read_value
from dsh_gauge.core.storage.proxy_password import store_password
from dsh_gauge.core.tasks.schedule import next_reset
from dsh_gauge.core.views.account_phrases import AccountPhrases
from dsh_gauge.core.views.explanation import explain_failure
from dsh_gauge.core.views.status import Status

from ..system.autostart import login_entry
from ..system.notifications import require_notifier
from . import fields
from .background import Background
from .context import Context
from .fields import Field
from .key_box import KeyBox
from .push_box import PushBox
from .routes_editor import RoutesEditor
from .widgets import Card, Text, button, column, heading, row, scrolling

LABEL_WIDTH = 150


class SettingsPage(QWidget):
    saved = Signal()

    def __init__(self, context: Context) -> None:
        super().__init__()
        words = self._words = context.words
        self._context = context
        self.fields: dict[str, Field] = {}
        self._loaded: dict[str, object] = {}
        self._stamp: object = None
        self._mend = ""
        self._next_reset, self._verdict, self._outcome = (Text(" ", "muted", wrap=False), Text(tone="muted"), Text())
        self._sample = QLineEdit(placeholderText=words("settings.sample"))
        self._sample.setAccessibleName(words("settings.sample"))
        self._sample.textChanged.connect(self._preview)
        self._routes = RoutesEditor(context)
        self._routes.edited.connect(self._on_edit)
        self._login, self._key_box = context.login_box(), KeyBox(context)
        self._push_box, self._no_notifications = PushBox(context), Text(tone="low")
        self._uncounted, self._lines_in_force = Text(tone="low"), Text(tone="low")
        parts = [
            heading(words("settings.limits")),
            self._limits(),
            heading(words("settings.balance")),
            self._balance(),
            heading(words("settings.resume")),
            self._resume(),
            heading(words("push.heading")),
            Card(self._push_box),
            heading(words("settings.key")),
            Card(self._key_box),
            heading(words("settings.general")),
            self._general(),
        ]
        self._advanced = QWidget()
        self._advanced.setLayout(column(self._advanced_card(), self._routes, spacing=10))
        self._more = QToolButton(autoRaise=True)
        self._more.setText(words("settings.advanced"))
        self._more.setCheckable(True)
        self._more.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        self._more.toggled.connect(self._show_advanced)
        self._scroll = scrolling(column(*parts, self._more, self._advanced, None, spacing=10))
        footer = row(
            self._outcome,
            None,
            button(words("settings.revert"), self._load),
            button(words("settings.save"), self._save),
        )
        footer.setContentsMargins(20, 8, 20, 12)
        self.setLayout(column(self._scroll, footer, spacing=0))
        QShortcut(QKeySequence(QKeySequence.StandardKey.Save), self).activated.connect(self._save)
        self._show_advanced(False)
        self._load()
        if sys.platform != "win32":  # There the tray shows them.
            Background(self).run(
                require_notifier, lambda _: None, lambda error: self._no_notifications.say(words.error(error))
            )

    def show_status(self, status: Status) -> None:
        """Follow edits made elsewhere, unless that would throw away what was typed here."""
        routes = ", ".join(status.limits.uncounted)
        self._uncounted.say(self._words("limits.uncounted", routes=routes) if routes else "")
        raised = ((account.name, AccountPhrases(self._words, account).raised_lines()) for account in status.accounts)
        self._lines_in_force.say(
            "\n".join(self._words("common.labelled", label=name, text=text) for name, text in raised if text)
        )
        self._login.setChecked(login_entry(self._context.home).exists())
        self._push_box.show_stored()
        if stamp(self._context.home.config) != self._stamp and not self._changes():
            self._load()

    def has_unsaved(self) -> bool:
        return bool(self._changes() or self._key_box.key.text() or self._push_box.url.text())

    def go_to_key(self) -> None:
        self._key_box.key.setFocus()
        self._scroll.ensureWidgetVisible(self._key_box)

    def go_to_push(self) -> None:
        self._push_box.url.setFocus()
        self._scroll.ensureWidgetVisible(self._push_box, 0, self.height() // 4)

    def _add(self, key: str, field: Field, name: str | None = None) -> QWidget:
        self.fields[key] = field
        field.widget.setAccessibleName(name or self._label(key))
        field.edited.connect(self._on_edit)
        if isinstance(field.widget, QLineEdit):
            field.widget.returnPressed.connect(self._save)
        return field.widget

    def _label(self, key: str) -> str:
        return self._words(f"settings.{key.rpartition('.')[2]}")

    def _switch(self, key: str) -> tuple[str, QLayout]:
        return "", column(self._add(key, fields.switch(self._label(key))), self.fields[key].error)

    def _input(self, key: str, field: Field, *beside: QWidget | None) -> tuple[str, QLayout]:
        return self._label(key), column(row(self._add(key, field), *beside), field.error, spacing=3)

    def _choice(self, key: str, *options: str) -> tuple[str, QLayout]:
        name = key.rpartition(".")[2]
        return self._input(key, fields.choice([(one, self._words(f"option.{name}_{one}")) for one in options]), None)

    def _hint(self, name: str) -> Text:
        return Text(self._words(f"settings.{name}"), "muted")

    def _form(self, *rows: tuple[str, QLayout]) -> Card:
        form = QFormLayout(verticalSpacing=8)
        form.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
        for label, content in rows:
            if label:
                text = Text(label)
                text.setFixedWidth(LABEL_WIDTH)
                form.addRow(text, content)
            else:
                form.addRow(content)
        return Card(form)

    def _amounts(self, key: str) -> tuple[str, QLayout]:
        """One field for each currency."""
        grid, label = QGridLayout(), self._label(key)
        for index, code in enumerate(CURRENCIES):
            field = fields.line(90)
            grid.addWidget(Text(f"{'   ' if index else ''}{SYMBOLS[code]}", "muted", wrap=False), 0, 2 * index)
            grid.addWidget(self._add(f"{key}.{code}", field, f"{label} {code}"), 0, 2 * index + 1)
            field.edited.connect(partial(self._convert, key, code))
        grid.setColumnStretch(2 * len(CURRENCIES), 1)
        errors = [self.fields[f"{key}.{code}"].error for code in CURRENCIES]
        return label, column(grid, self._hint(f"{key.rpartition('.')[2]}_help"), *errors, spacing=3)

    def _explained(self, name: str, labelled: tuple[str, QLayout]) -> tuple[str, QLayout]:
        """A row of the form, with a line under it that says what the setting does."""
        label, content = labelled
        return label, column(content, self._hint(f"{name}_help"), spacing=3)

    def _limits(self) -> Card:
        return self._form(
            *map(self._amounts, ("limits.task", "limits.day", "limits.alarm")),
            self._switch("limits.off_peak_only"),
            ("", column(self._uncounted)),
        )

    def _balance(self) -> Card:
        return self._form(
            *map(self._amounts, ("balance.low", "balance.critical")),
            ("", column(self._lines_in_force)),
            self._input("balance.plan_low_percent", fields.line(70), self._hint("percent_left")),
            self._choice("balance.snapshots", "every-step", "on-change", "off"),
            self._switch("balance.link_currencies"),
            self._switch("balance.guard"),
        )

    def _resume(self) -> Card:
        return self._form(
            self._switch("resume.enabled"),
            self._explained("reset_hours", self._input("resume.reset_hours", fields.line(220), self._next_reset, None)),
            self._explained("fallback", self._input("resume.fallback", fields.line())),
            self._choice("resume.interrupted", "ask", "auto"),
            self._explained("scripts", self._choice("resume.scripts", "brief", "wait", "fail")),
        )

    def _general(self) -> Card:
        return self._form(
            self._choice("language", "auto", "en", "zh"),
            ("", column(self._switch("notifications")[1], self._no_notifications, spacing=3)),
            self._switch("keep_awake"),
            self._switch("start_with_harness"),
            ("", column(self._login)),
        )

    def _advanced_card(self) -> Card:
        words = self._words
        return self._form(
            self._input("resume.message", fields.text(words("agent.resume_go"))),
            self._input("resume.max_attempts", fields.line(70), self._hint("no_limit")),
            self._input("resume.patterns", fields.text(words("settings.patterns_help"))),
            (words("settings.try"), column(self._sample, self._verdict, spacing=3)),
            self._switch("resume.all_errors"),
            self._explained("proxy", self._input("proxy", fields.line())),
        )

    def _show_advanced(self, shown: bool) -> None:
        self._more.setArrowType(Qt.ArrowType.DownArrow if shown else Qt.ArrowType.RightArrow)
        self._advanced.setVisible(shown)

    def _values(self) -> dict[str, object]:
        return {key: field.get() for key, field in self.fields.items()} | self._routes.values()

    def _changes(self) -> dict[str, object]:
        now = self._values()
        return {key: now.get(key) for key in self._loaded | now if now.get(key) != self._loaded.get(key)}

    def _load(self) -> None:
        self._stamp, problem = stamp(self._context.home.config), ""
        self._mend = ""
        try:
            table = as_table(load_settings(self._context.home.config))
        except GaugeError as error:  # The values that are good still show, and Save mends the bad one.
            table, problem, self._mend = as_table(Settings()), self._words.error(error), error.setting
            for key, value in written_values(self._context.home.config).items():
                if key.startswith("routes."):  # A route's keys have no defaults, so a bad one shows as it is written.
                    table[key] = value
                with suppress(GaugeError):
                    table[key] = read_value(key_named(key), value)
        for key, field in self.fields.items():
            field.set(table[key])
            field.error.say(self._words("settings.bad_in_file") if key == self._mend else "")
        self._routes.set_values(table)
        self._loaded = self._values()
        self._preview()
        self._outcome.say(problem, "critical")

    def _on_edit(self, *_: object) -> None:
        self._outcome.say(self._words("settings.unsaved") if self._changes() else "", "muted")
        self._preview()

    def _convert(self, key: str, source: Currency, typed: str) -> None:
        if self.fields["balance.link_currencies"].get():
            with suppress(GaugeError):  # Half a number; Save says what is wrong with a whole one.
                for code, amount in linked(values.amount(typed, source), source).items():
                    if code != source:
                        self.fields[f"{key}.{code}"].set(amount)

    def _read(self, key: str) -> object | None:
        """A field's value, or None with the reason beside it."""
        field = self.fields[key]
        try:
            value = read_value(key_named(key), field.get())
        except GaugeError as error:
            field.error.say(self._words.error(error, beside_field=True))
            return None
        field.error.say("")
        return value

    def _preview(self) -> None:
        now, hours = datetime.now(UTC), ResumeSettings().reset_hours
        self._next_reset.say("")
        with suppress(GaugeError):
            hours = values.hours(self.fields["resume.reset_hours"].get())
            self._next_reset.say(self._words("task.next_reset", at=self._words.clock(next_reset(now, hours), now)))
        self._verdict.say("")
        if self._sample.text().strip() and (patterns := self._read("resume.patterns")) is not None:
            all_errors = bool(self.fields["resume.all_errors"].get())
            settings = ResumeSettings(
                reset_hours=hours, all_errors=all_errors, patterns=cast(tuple[str, ...], patterns)
            )
            self._verdict.say("\n".join(explain_failure(self._sample.text(), settings, self._words, now)))

    def _save(self) -> None:
        wrong = [field.widget for key, field in self.fields.items() if self._read(key) is None]
        if first_wrong := next(filter(None, [*wrong, self._routes.check()]), None):
            self._point_at(first_wrong)
            return
        if self._key_box.key.text():
            self._key_box.store()
            self.go_to_key()
        if self._push_box.url.text():
            self._push_box.add()
            self.go_to_push()
        changes = self._changes() | {key: field.get() for key, field in self.fields.items() if key == self._mend}
        if self._mend.startswith("routes."):
            changes.setdefault(self._mend, self._routes.values().get(self._mend))
        for amount in AMOUNTS:  # All three as shown, so that none is converted again behind the form.
            keys = [f"{amount}.{code}" for code in CURRENCIES]
            if changes.keys() & keys:
                changes |= {key: self.fields[key].get() for key in keys}
        if "proxy" not in changes:
            self._write(changes)
            return
        # The keyring may open a dialog, so it is asked in the background.
        home, proxy = self._context.home, values.proxy(changes["proxy"])
        Background(self).run(
            lambda: store_password(home, proxy),
            lambda public: self._write(changes | {"proxy": public}),
            self._refuse_proxy,
        )

    def _refuse_proxy(self, error: GaugeError) -> None:
        cause = GaugeError("proxy_no_keyring") if error.key == "keyring_missing" else error
        self.fields["proxy"].error.say(self._words.error(cause))
        self._point_at(self.fields["proxy"].widget)

    def _write(self, changes: dict[str, object]) -> None:
        try:
            change_settings(self._context.home.config, changes)
        except GaugeError as error:
            if error.setting in self.fields and error.key == "order":
                self.fields[error.setting].error.say(self._words.error(error, beside_field=True))
                self._point_at(self.fields[error.setting].widget)
            else:
                self._outcome.say(self._words.error(error), "critical")
            return
        self._load()
        self._outcome.say(self._words("settings.saved"), "ok")
        self._context.link.call("reload")
        self.saved.emit()

    def _point_at(self, widget: QWidget) -> None:
        self._outcome.say(self._words("settings.not_saved"), "critical")
        if self._advanced.isAncestorOf(widget):
            self._more.setChecked(True)
        widget.setFocus()
        self._scroll.ensureWidgetVisible(widget)
