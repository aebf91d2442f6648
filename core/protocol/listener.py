"""The listening end: a Unix socket in a private folder, or a named pipe with a random name."""

import asyncio
import os
import sys
import tempfile
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress
from pathlib import Path

from ..base.errors import GaugeError

# macOS allows 103 bytes for a socket's path.
MAX_FOLDER_BYTES = 70

Accept = Callable[[asyncio.StreamReader, asyncio.StreamWriter], Awaitable[None]]


@asynccontextmanager
async def listen(accept: Accept) -> AsyncIterator[str]:
    """Yields the address."""
    if sys.platform == "win32":
        address = rf"\\.\pipe\dsh-gauge-{os.urandom(16).hex()}"
        loop = asyncio.get_running_loop()
        [pipe] = await loop.start_serving_pipe(  # type: ignore[attr-defined]
            lambda: asyncio.StreamReaderProtocol(asyncio.StreamReader(), accept), address
        )
        try:
            yield address
        finally:
            pipe.close()
    else:
        places = (os.environ.get("XDG_RUNTIME_DIR", ""), tempfile.gettempdir(), "/tmp")
        base = next(p for p in places if len(os.fsencode(p)) <= MAX_FOLDER_BYTES and os.access(p, os.W_OK))
        try:
            address = str(Path(tempfile.mkdtemp(prefix="dsh-gauge-", dir=base)) / "socket")
            server = await asyncio.start_unix_server(accept, address, backlog=1024)
        except OSError as error:
            raise GaugeError("file_write", path=base, cause=error.strerror) from None
        try:
            yield address
        finally:
            server.close()
            remove_socket(address)


def remove_socket(address: str) -> None:
    """Also for the one that a killed app left behind."""
    path = Path(address)
    if path.name == "socket" and path.parent.name.startswith("dsh-gauge-"):
        with suppress(OSError):
            path.unlink(missing_ok=True)
            path.parent.rmdir()
