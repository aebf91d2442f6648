"""The listening end: a Unix socket in a private folder, or a named pipe with a random name."""

import asyncio
import os
import sys
import tempfile
from collections.abc import Awaitable, Callable
from contextlib import suppress
from pathlib import Path
from typing import Protocol

import msgspec

from ..base.errors import GaugeError
from ..base.files import file_id, write_atomic
from ..base.home import Home
from . import PROTOCOL, Endpoint, read_endpoint

# macOS allows 103 bytes for a socket's path.
MAX_FOLDER_BYTES = 70

Accept = Callable[[asyncio.StreamReader, asyncio.StreamWriter], Awaitable[None]]


class Entrance:
    """The address, and the `endpoint.json` that names it. Only the holder of the app's lock may make one."""

    def __init__(self, home: Home, accept: Accept, token: str) -> None:
        self._home, self._accept, self._token = home, accept, token
        self._server: _Server | None = None
        self._address = ""
        self._endpoint_id: int | None = None

    async def keep_open(self) -> None:
        """Either can be removed under a running app: a logout takes `XDG_RUNTIME_DIR` with it."""
        is_gone = sys.platform != "win32" and not Path(self._address).is_socket()
        if self._server is None or is_gone:
            await self._stop_listening()
            self._server, self._address = await _listen(self._accept)
            self._endpoint_id = None
        if not self._has_endpoint():
            with suppress(GaugeError):  # An app that was killed leaves its socket behind.
                if (left_behind := read_endpoint(self._home.endpoint).address) != self._address:
                    _remove_socket(left_behind)
            endpoint = Endpoint(self._address, self._token, PROTOCOL, os.getpid())
            write_atomic(self._home.endpoint, msgspec.json.encode(endpoint))
            self._endpoint_id = file_id(self._home.endpoint)

    async def close(self) -> None:
        if self._has_endpoint():
            with suppress(OSError):  # On Windows a reader may have it open. It then names an address that is closed.
                self._home.endpoint.unlink()
        await self._stop_listening()

    def _has_endpoint(self) -> bool:
        return self._endpoint_id is not None and self._endpoint_id == file_id(self._home.endpoint)

    async def _stop_listening(self) -> None:
        """Those who are connected stay so."""
        if self._server:
            _remove_socket(self._address)
            # From Python 3.13, asyncio prints a traceback for a connection that it was just accepting.
            await asyncio.sleep(0.01)
            self._server.close()
        self._server = None


class _Server(Protocol):
    def close(self) -> None: ...


async def _listen(accept: Accept) -> tuple[_Server, str]:
    if sys.platform == "win32":
        address = rf"\\.\pipe\dsh-gauge-{os.urandom(16).hex()}"
        loop = asyncio.get_running_loop()
        [pipe] = await loop.start_serving_pipe(  # type: ignore[attr-defined]
            lambda: asyncio.StreamReaderProtocol(asyncio.StreamReader(), accept), address
        )
        return pipe, address
    places = (os.environ.get("XDG_RUNTIME_DIR", ""), tempfile.gettempdir(), "/tmp")
    base = next(p for p in places if len(os.fsencode(p)) <= MAX_FOLDER_BYTES and os.access(p, os.W_OK))
    try:
        address = str(Path(tempfile.mkdtemp(prefix="dsh-gauge-", dir=base)) / "socket")
        return await asyncio.start_unix_server(accept, address, backlog=1024), address
    except OSError as error:
        raise GaugeError("file_write", path=base, cause=error.strerror) from None


def _remove_socket(address: str) -> None:
    path = Path(address)
    if path.name == "socket" and path.parent.name.startswith("dsh-gauge-"):
        with suppress(OSError):
            path.unlink(missing_ok=True)
            path.parent.rmdir()
