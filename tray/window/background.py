"""Work that may block, such as the keyring, the network or a long query, kept off the window's thread."""

import threading
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import TypeVar

from PySide6.QtCore import QObject, Qt, Signal

from dsh_gauge.core.base.errors import GaugeError

T = TypeVar("T")


class Background(QObject):
    """Results are dropped once the parent is gone. A thread that still hangs does not keep the process."""

    _finished = Signal(object)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._finished.connect(self._deliver, Qt.ConnectionType.QueuedConnection)

    def run(self, work: Callable[[], T], done: Callable[[T], None], failed: Callable[[GaugeError], None]) -> None:
        def thread() -> None:
            outcome: Callable[[], None]
            try:
                outcome = partial(done, work())
            except GaugeError as error:
                outcome = partial(failed, error)
            with suppress(RuntimeError):
                self._finished.emit(outcome)

        threading.Thread(target=thread, daemon=True).start()

    def _deliver(self, outcome: Callable[[], None]) -> None:
        outcome()
