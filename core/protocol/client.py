"""A blocking client, for the command line."""

import io
import socket
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import IO, Any, TypeVar

import msgspec

from ..base.errors import GaugeError
from ..base.home import Home
from . import PROTOCOL, Message, line, read_endpoint

T = TypeVar("T")


class Client:
    def __init__(self, stream: IO[bytes]) -> None:
        self._stream = stream

    def call(self, method: str, shape: type[T], /, **params: object) -> T:
        try:
            self._stream.write(line(id=1, method=method, params=params))
            self._stream.flush()
            answer = msgspec.json.decode(self._stream.readline(), type=Message)
        except TimeoutError:
            raise GaugeError("not_answering") from None
        except (OSError, msgspec.DecodeError):
            raise GaugeError("not_running") from None
        if answer.error:
            raise GaugeError("said", sentence=answer.error.message)
        return msgspec.json.decode(answer.result, type=shape)


@contextmanager
def connect(home: Home, timeout: float = 5) -> Iterator[Client]:
    """Raises `GaugeError("not_running")` when no app listens."""
    endpoint = read_endpoint(home.endpoint)
    with ExitStack() as stack:
        stream: Any
        try:
            if sys.platform == "win32":
                from .pipe import Pipe

                pipe = stack.enter_context(Pipe(endpoint.address, timeout))
                stream = io.BufferedRWPair(pipe, pipe)
            else:
                connection = stack.enter_context(socket.socket(socket.AF_UNIX))
                connection.settimeout(timeout)
                connection.connect(endpoint.address)
                stream = connection.makefile("rwb")
                stack.callback(_close, stream)
        except (BlockingIOError, TimeoutError):  # It listens, but has stopped accepting.
            raise GaugeError("not_answering") from None
        except OSError:
            raise GaugeError("not_running") from None
        client = Client(stream)
        client.call("hello", object, token=endpoint.token, protocol=PROTOCOL, role="client")
        yield client


def _close(stream: IO[bytes]) -> None:
    """Closing sends what a failed write has left, and fails again."""
    with suppress(OSError):
        stream.close()


def call(home: Home, method: str, shape: type[T], /, *, timeout: float = 5, **params: object) -> T:
    with connect(home, timeout) as client:
        return client.call(method, shape, **params)
