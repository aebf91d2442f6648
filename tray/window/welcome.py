"""The first start: what the app does, and three things that are worth setting up. It shows until "Got it"."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QGridLayout, QLayout, QLineEdit, QWidget

from dsh_gauge.core.base.errors import GaugeError
from dsh_gauge.core.base.money import SYMBOLS
from dsh_gauge.core.settings.file import change_settings
from dsh_gauge.core.storage.setup import change_setup, load_setup
from dsh_gauge.core.views.status import LimitsStatus, Status

from ..system.autostart import login_entry
from .context import Context
from .fields import written
from .widgets import Card, Text, button, column, heading, row


class Welcome(QWidget):
    def __init__(self, context: Context) -> None:
        super().__init__()
        words = context.words
        self._context = context
        self._limits = LimitsStatus()
        self._caps = {name: QLineEdit(placeholderText=words("welcome.no_cap")) for name in ("task", "day")}
        self._symbols = {name: Text(" ", "muted", wrap=False) for name in self._caps}
        self._cap_outcome = Text()
        self._phones = Text(" ", "muted")
        self._login = context.login_box()
        self._connection = Text(" ", "muted")
        offers = QGridLayout()
        offers.setHorizontalSpacing(16)
        offers.setVerticalSpacing(10)
        offers.setContentsMargins(0, 6, 0, 6)
        offers.setColumnStretch(1, 1)
        contents = {
            "cap": self._cap_row(),
            "phone": row(button(words("welcome.set_up_phone"), lambda: context.open_page("push")), self._phones),
            "login": row(self._login, Text(words("welcome.login_help"), "muted")),
        }
        for index, (name, content) in enumerate(contents.items()):
            offers.addWidget(Text(words(f"welcome.{name}"), bold=True, wrap=False), 2 * index, 0)
            offers.addLayout(content, 2 * index, 1)
        offers.addWidget(self._cap_outcome, 1, 1, Qt.AlignmentFlag.AlignTop)
        card = Card(
            heading(words("welcome.title")),
            Text(words("welcome.purpose")),
            offers,
            row(self._connection, button(words("welcome.dismiss"), self._dismiss)),
            tone="accent",
        )
        self.setLayout(column(card))
        self.hide()

    def show_status(self, status: Status) -> None:
        words, setup = self._context.words, load_setup(self._context.home)
        self.setVisible(setup.welcome_open)
        if not setup.welcome_open:
            return
        self._limits = status.limits
        for name, field in self._caps.items():
            self._symbols[name].say(SYMBOLS[status.limits.currency])
            if not field.isModified():
                cap = getattr(status.limits, name)
                field.setText(written(cap) if cap else "")
        services = ", ".join(target.service for target in setup.push)
        self._phones.say(words("welcome.phones", services=services) if services else words("welcome.phone_help"))
        self._login.setChecked(login_entry(self._context.home).exists())
        installed = words("welcome.installed") if status.plugin_installed else ""
        self._connection.say(words.join([installed, self._context.phrases().connection(status)]))

    def _cap_row(self) -> QLayout:
        words = self._context.words
        parts: list[QWidget] = []
        for name, field in self._caps.items():
            field.setAccessibleName(words(f"settings.{name}"))
            field.setFixedWidth(64)
            field.returnPressed.connect(self._save_caps)
            parts += [Text(words(f"welcome.{name}"), wrap=False), self._symbols[name], field]
        return row(*parts, button(words("welcome.set_cap"), self._save_caps), None, spacing=6)

    def _save_caps(self) -> bool:
        """Returns whether all that was typed is saved. An empty field switches its cap off."""
        words = self._context.words
        changes = {
            f"limits.{name}.{self._limits.currency}": field.text().strip() or "0"
            for name, field in self._caps.items()
            if field.isModified()
        }
        if not changes:
            return True
        try:
            change_settings(self._context.home.config, changes)
        except GaugeError as error:
            self._cap_outcome.say(words.error(error, beside_field=error.setting in changes), "critical")
            return False
        for field in self._caps.values():
            field.setModified(False)
        self._cap_outcome.say(words("settings.saved"), "ok")
        self._context.link.call("reload")
        return True

    def _dismiss(self) -> None:
        home = self._context.home
        if self._save_caps():
            self._context.attempt(lambda: change_setup(home, welcome_open=False))
            self.setVisible(load_setup(home).welcome_open)
