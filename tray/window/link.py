"""The window's connection to the app. It never blocks, and finds the app again after a restart."""

from collections.abc import Callable

import msgspec
from PySide6.QtCore import QObject, QTimer, Signal
from PySide6.QtNetwork import QLocalSocket

from dsh_gauge.core.base.errors import GaugeError
from dsh_gauge.core.base.home import Home
from dsh_gauge.core.base.language import words_for
from dsh_gauge.core.protocol import PROTOCOL, Message, line, read_endpoint
from dsh_gauge.core.protocol.pipe import is_busy
from dsh_gauge.core.settings.file import language_setting
from dsh_gauge.core.views.status import Status

from ..system import launch

RETRY_MS = 500
# After this much silence the app is asked for a sign of life, and after as much again it counts as frozen.
SILENCE_MS = 2500


class Link(QObject):
    status_changed = Signal(object)
    lost = Signal()
    failed = Signal(str)
    show_page = Signal(object)
    close_asked = Signal()

    def __init__(self, home: Home, parent: QObject) -> None:
        super().__init__(parent)
        self._home = home
        self._next_id = 1
        # The calls whose answer is the address of a page to open.
        self._openings: set[int | str | None] = set()
        self._done: dict[int | str | None, Callable[[], None]] = {}
        self._token = ""
        self._was_lost = False
        self._has_status = False
        self._asked_for_sign = False
        self._silence = QTimer(self, singleShot=True, interval=SILENCE_MS)
        self._silence.timeout.connect(self._on_silence)
        self._retry = QTimer(self, singleShot=True, interval=RETRY_MS)
        self._retry.timeout.connect(self.open)
        self._socket = QLocalSocket(self)
        self._socket.connected.connect(lambda: self.call("hello", token=self._token, protocol=PROTOCOL, role="window"))
        self._socket.readyRead.connect(self._read)
        self._socket.disconnected.connect(self._on_lost)
        self._socket.errorOccurred.connect(self._on_lost)

    def open(self) -> None:
        try:
            endpoint = read_endpoint(self._home.endpoint)
        except GaugeError:
            self._on_lost()
            return
        if is_busy(endpoint.address):  # Qt would wait for a free end, and the window would hang meanwhile.
            self._retry.start()
            self._on_frozen()
            return
        self._token = endpoint.token
        self._socket.abort()
        self._socket.connectToServer(endpoint.address)

    def close(self) -> None:
        self._socket.blockSignals(True)
        self._socket.flush()
        self._socket.abort()
        self._retry.stop()
        self._silence.stop()

    def call(self, method: str, done: Callable[[], None] = lambda: None, /, **params: object) -> None:
        """`done` runs when the app has answered, has gone or is frozen."""
        if self._socket.state() != QLocalSocket.LocalSocketState.ConnectedState:
            done()
            return
        number, self._next_id = self._next_id, self._next_id + 1
        self._done[number] = done
        self._socket.write(line(id=number, method=method, params=params))
        if not self._silence.isActive():
            self._silence.start()

    def open_session(self, session: str) -> None:
        """Show the session in the Harness's page."""
        number = self._next_id
        self.call("address", name=session)
        if number in self._done:
            self._openings.add(number)

    def _read(self) -> None:
        latest = None
        self._asked_for_sign = False
        while self._socket.canReadLine():
            message = msgspec.json.decode(self._socket.readLine().data(), type=Message)
            if message.method == "status":
                latest = message.params
            elif message.method == "show":
                self.show_page.emit(msgspec.json.decode(message.params)["name"])
            elif message.method == "close":
                self.close_asked.emit()
            elif done := self._done.pop(message.id, None):
                done()
                if message.error:
                    self.failed.emit(message.error.message)
                elif message.id in self._openings:
                    launch.web_page(msgspec.json.decode(message.result, type=str))
                self._openings.discard(message.id)
        if self._done:
            self._silence.start()
        else:
            self._silence.stop()
        if latest is not None:
            self._was_lost, self._has_status = False, True
            self.status_changed.emit(msgspec.json.decode(latest, type=Status))

    def _on_silence(self) -> None:
        """A slow answer, as to `refresh`, is no fault while the app still answers a quick question."""
        if self._asked_for_sign:
            self._on_frozen()
        else:
            self._asked_for_sign = True
            self.call("status")

    def _on_frozen(self) -> None:
        """The connection stays open, so the window goes on as soon as the app does."""
        self._end_calls()
        if not self._has_status:
            self._report_lost()
        self.failed.emit(words_for(language_setting(self._home.config)).error(GaugeError("not_answering")))

    def _on_lost(self) -> None:
        self._end_calls()
        self._retry.start()
        self._report_lost()

    def _end_calls(self) -> None:
        self._silence.stop()
        self._asked_for_sign = False
        self._openings.clear()
        while self._done:
            self._done.popitem()[1]()

    def _report_lost(self) -> None:
        if not self._was_lost:
            self._was_lost = True
            self.lost.emit()
