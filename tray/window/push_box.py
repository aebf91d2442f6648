"""The push URLs: into the keyring and out of it, and a test of each."""

from collections.abc import Callable
from functools import partial

from PySide6.QtWidgets import QLineEdit, QWidget

from dsh_gauge.core.base.errors import GaugeError
from dsh_gauge.core.storage.push_urls import delete_urls, target_name
from dsh_gauge.core.storage.setup import PushTarget, load_setup

from ..system import launch
from .background import Background
from .context import Context
from .widgets import Text, Tone, button, column, row

FORMATS_PAGE = "https://github.com/caronc/apprise#supported-notifications"


class PushBox(QWidget):
    def __init__(self, context: Context) -> None:
        super().__init__()
        words = context.words
        self._context, self._background = context, Background(self)
        self.url = QLineEdit(echoMode=QLineEdit.EchoMode.Password, placeholderText=words("push.example"))
        self.url.setAccessibleName(words("push.url"))
        self.url.returnPressed.connect(self.add)
        self._rows: dict[PushTarget, QWidget] = {}
        self._list = column(spacing=4)
        self._message = Text()
        self.setLayout(
            column(
                Text(words("push.help"), "muted"),
                row(
                    self.url,
                    button(words("push.add"), self.add),
                    button(words("push.test"), self._test),
                    button(words("push.formats"), lambda: launch.web_page(FORMATS_PAGE)),
                ),
                self._list,
                self._message,
            )
        )
        self.show_stored()

    def show_stored(self) -> None:
        words, stored = self._context.words, load_setup(self._context.home).push
        for target in self._rows.keys() - set(stored):
            gone = self._rows.pop(target)
            gone.hide()
            gone.deleteLater()
        for target in stored:
            if target not in self._rows:
                remove = button(words("settings.remove"), partial(self._remove, target))
                self._rows[target] = line = QWidget()
                line.setLayout(row(Text(target_name(target, words)), remove))
                self._list.addWidget(line)

    def add(self, then: Callable[[], None] = lambda: None) -> None:
        from dsh_gauge.core.service.push_setup import add_urls

        home, words, pasted = self._context.home, self._context.words, self.url.text()

        def added(sentences: list[str]) -> None:
            self.url.clear()
            self._keyring_changed("\n".join(sentences))
            then()

        self._message.say(words("settings.key_waiting"), "muted")
        self._background.run(lambda: add_urls(home, pasted, words), added, self._failed)

    def _remove(self, target: PushTarget) -> None:
        words = self._context.words
        self._message.say(words("settings.key_waiting"), "muted")
        self._background.run(
            lambda: words("push.removed", count=delete_urls(self._context.home, target.id)),
            self._keyring_changed,
            self._failed,
        )

    def _test(self) -> None:
        """A URL that is still in the field is added first."""
        from dsh_gauge.core.service.push_setup import try_urls

        if self.url.text().strip():
            self.add(self._test)
            return
        home, words = self._context.home, self._context.words

        def work() -> tuple[str, Tone]:
            reports = try_urls(home, words)
            if not reports:
                return words("push.paste_first"), "muted"
            lines = (words("common.labelled", label=report.name, text=report.text) for report in reports)
            return "\n".join(lines), "ok" if all(report.is_fine for report in reports) else "critical"

        self._message.say(words("push.sending"), "muted")
        self._background.run(work, lambda outcome: self._message.say(*outcome), self._failed)

    def _keyring_changed(self, sentence: str) -> None:
        self._message.say(sentence, "ok")
        self.show_stored()
        self._context.link.call("reload")

    def _failed(self, error: GaugeError) -> None:
        self._message.say(self._context.words.error(error), "critical")
