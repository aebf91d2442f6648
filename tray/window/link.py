"""The window's connection to the app. It never blocks, and finds the app again after a restart."""

from collections.abc import Callable

import msgspec
from PySide6.QtCore import QObject, QTimer, Signal
from PySide6.QtNetwork import QLocalSocket

from dsh_gauge.core.base.errors import GaugeError
from dsh_gauge.core.base.home import Home
from dsh_gauge.core.protocol import PROTOCOL, Message, line, read_endpoint
from dsh_gauge.core.views.status import Status

from ..system import launch

RETRY_MS = 500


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
        self._token = endpoint.token
        self._socket.abort()
        self._socket.connectToServer(endpoint.address)

    def close(self) -> None:
        self._socket.blockSignals(True)
        self._socket.flush()
        self._socket.abort()
        self._retry.stop()

    def call(self, method: str, done: Callable[[], None] = lambda: None, /, **params: object) -> None:
        """`done` runs when the app has answered or has gone."""
        if self._socket.state() != QLocalSocket.LocalSocketState.ConnectedState:
            done()
            return
        number, self._next_id = self._next_id, self._next_id + 1
        self._done[number] = done
        self._socket.write(line(id=number, method=method, params=params))

    def open_session(self, session: str) -> None:
        """Show the session in the Harness's page."""
        number = self._next_id
        self.call("address", name=session)
        if number in self._done:
            self._openings.add(number)

    def _read(self) -> None:
        latest = None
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
        if latest is not None:
            self._was_lost = False
            self.status_changed.emit(msgspec.json.decode(latest, type=Status))

    def _on_lost(self) -> None:
        self._openings.clear()
        while self._done:
            self._done.popitem()[1]()
        self._retry.start()
        if not self._was_lost:
            self._was_lost = True
            self.lost.emit()
