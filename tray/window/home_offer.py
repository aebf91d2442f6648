"""The offer to move to the Harness home of a desktop wrapper."""

import subprocess
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QWidget

from dsh_gauge.core.base.errors import GaugeError
from dsh_gauge.core.views.status import Status

from ..system import launch
from ..system.harness_homes import offered_home
from .background import Background
from .context import Context
from .widgets import Card, Text, button, column, row


class HomeOffer(QWidget):
    def __init__(self, context: Context) -> None:
        super().__init__()
        self._context, self._offered = context, offered_home(context.home)
        if self._offered:
            move = button(context.words("homes.move"), partial(self._move, self._offered))
            text = Text(context.words("homes.offer", path=self._offered))
            self.setLayout(column(Card(row(text, move), tone="low")))
        self.hide()

    def show_status(self, status: Status) -> None:
        self.setVisible(self._offered is not None and not status.harnesses)

    def _move(self, path: Path) -> None:
        """The command stops this home's app, which closes this window. So it runs in a process of its own."""
        context = self._context

        def move() -> None:
            command = launch.command(context.home, "home", str(path))
            done = subprocess.run(command, capture_output=True, start_new_session=True)
            if done.returncode:
                raise GaugeError("said", sentence=done.stderr.decode(errors="replace").strip())

        Background(self).run(move, lambda _: None, lambda error: context.complain(context.words.error(error)))
