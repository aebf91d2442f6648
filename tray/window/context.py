"""What every page is given."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime

from PySide6.QtWidgets import QCheckBox

from dsh_gauge.core.base.errors import GaugeError
from dsh_gauge.core.base.home import Home
from dsh_gauge.core.base.language import Words
from dsh_gauge.core.views.phrases import Phrases

from ..system.autostart import login_entry
from .link import Link


@dataclass(frozen=True)
class Context:
    """`complain` shows a sentence that belongs to no field."""

    home: Home
    link: Link
    words: Words
    open_page: Callable[[str], None]
    complain: Callable[[str], None]

    def phrases(self) -> Phrases:
        return Phrases(self.words, datetime.now(UTC))

    def attempt(self, work: Callable[[], object]) -> None:
        """Change a file, and have the app apply it."""
        try:
            work()
        except GaugeError as error:
            self.complain(self.words.error(error))
        self.link.call("reload")

    def login_box(self) -> QCheckBox:
        entry = login_entry(self.home)
        box = QCheckBox(self.words("settings.autostart"))
        box.setChecked(entry.exists())
        box.clicked.connect(lambda: self.attempt(lambda: entry.set(box.isChecked())))
        box.clicked.connect(lambda: box.setChecked(entry.exists()))
        return box
