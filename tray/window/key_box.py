"""The API key: into the keyring and out of it, and a test against the provider."""

from collections.abc import Callable

from PySide6.QtWidgets import QLineEdit, QWidget

from dsh_gauge.core.base.errors import GaugeError
from dsh_gauge.core.providers import deepseek
from dsh_gauge.core.providers.readings import Unreadable
from dsh_gauge.core.settings import values
from dsh_gauge.core.storage import keys
from dsh_gauge.core.storage.proxy_password import load_proxy
from dsh_gauge.core.storage.setup import load_setup

from .background import Background
from .context import Context
from .reading_text import works
from .widgets import Text, button, column, row


class KeyBox(QWidget):
    def __init__(self, context: Context) -> None:
        super().__init__()
        words = context.words
        self._context, self._background = context, Background(self)
        self.origin = QLineEdit(next(iter(load_setup(context.home).keys), deepseek.ORIGIN))
        self.origin.setAccessibleName(words("settings.key_origin"))
        self.key = QLineEdit(echoMode=QLineEdit.EchoMode.Password)
        self.key.setAccessibleName(words("settings.key"))
        self.key.returnPressed.connect(self.store)
        self._message = Text()
        self._remove = button(words("settings.remove"), self._delete)
        self.setLayout(
            column(
                Text(words("settings.key_help"), "muted"),
                row(
                    self.key,
                    button(words("settings.key_test"), self._test),
                    button(words("settings.key_store"), self.store),
                    self._remove,
                ),
                row(Text(words("settings.key_origin"), "muted", wrap=False), self.origin),
                self._message,
            )
        )
        self._show_stored()

    def _show_stored(self) -> None:
        stored = load_setup(self._context.home).keys
        self.key.setPlaceholderText(
            self._context.words("settings.key_kept", origins=", ".join(stored)) if stored else "sk-…"
        )
        self._remove.setEnabled(bool(stored))

    def _run(self, waiting: str, work: Callable[[str, str], str], then: Callable[[], None] = lambda: None) -> None:
        """`work` gets the origin and the key as typed, and returns the sentence to show."""
        origin, typed, words = self.origin.text(), self.key.text(), self._context.words
        self._message.say(words(waiting), "muted")

        def done(sentence: str) -> None:
            self._message.say(sentence, "ok")
            then()

        self._background.run(
            lambda: work(values.origin(origin), typed),
            done,
            lambda error: self._message.say(words.error(error), "critical"),
        )

    def _keyring_changed(self) -> None:
        self.key.clear()
        self._show_stored()
        self._context.link.call("reload")

    def store(self) -> None:
        def work(origin: str, typed: str) -> str:
            keys.store_key(self._context.home, origin, values.api_key(typed))
            return self._context.words("cli.key_stored", origin=origin)

        self._run("settings.key_waiting", work, self._keyring_changed)

    def _delete(self) -> None:
        def work(origin: str, _typed: str) -> str:
            return self._context.words(
                "cli.key_deleted" if keys.delete_keys(self._context.home, origin) else "cli.no_key"
            )

        self._run("settings.key_waiting", work, self._keyring_changed)

    def _test(self) -> None:
        home, words = self._context.home, self._context.words

        def work(origin: str, typed: str) -> str:
            from dsh_gauge.core.providers.key_trial import try_key

            if not typed.strip() and origin in load_setup(home).keys:
                typed = keys.read_secret(home, origin) or ""
            try:
                reading = try_key(origin, values.api_key(typed), load_proxy(home))
            except Unreadable as error:
                raise GaugeError("said", sentence=words.problem(error.problem)) from None
            return works(words, "settings.key_works", reading) if reading else words("settings.key_on_limited_relay")

        self._run("window.reading", work)
