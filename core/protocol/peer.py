"""One connection, within limits that keep a bad client from costing the others anything."""

import asyncio
import itertools
import logging
import time
from collections.abc import Callable, Coroutine, Mapping
from typing import Any, NamedTuple, TypeVar

import msgspec

from ..base import json_limits
from ..base.errors import GaugeError
from . import (
    FAILED,
    INTERNAL_ERROR,
    INVALID_PARAMS,
    INVALID_REQUEST,
    PARSE_ERROR,
    REFUSED,
    UNKNOWN_METHOD,
    Fault,
    Message,
    line,
)

MAX_LINE = 1 << 20
MAX_UNREAD = 16 << 20
MAX_OPEN_CALLS = 256
BURST, PER_SECOND = 5000, 2000
# The handshake, and any line once begun, must be complete within this time.
LINE_SECONDS = 2.0

T = TypeVar("T")
log = logging.getLogger(__name__)


class Gone(Exception):
    """The other side closed, failed or did not answer in time."""


class Refusal(Exception):
    def __init__(self, message: str, code: int = REFUSED) -> None:
        self.fault = Fault(code, message)


class Method(NamedTuple):
    """A plain handler runs before the next message is read; a coroutine runs beside them."""

    params: type
    handler: Callable[["Peer", Any], object]


class Peer:
    def __init__(
        self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter, say: Callable[[GaugeError], str]
    ) -> None:
        self._reader, self._writer, self._say = reader, writer, say
        self._ids = itertools.count(1)
        self._waiting: dict[int | str | None, asyncio.Future[Message | None]] = {}
        self._calls: set[asyncio.Task[None]] = set()
        self._allowance, self._counted_at = float(BURST), time.monotonic()
        self._buffer = bytearray()

    async def serve(self, admit: Callable[["Peer", Message], Mapping[str, Method]]) -> None:
        """Run until the connection ends. `admit` checks the first message and returns the peer's methods."""
        first = None
        try:
            async with asyncio.timeout(LINE_SECONDS):
                first = await self._next()
            methods = admit(self, first)
            first = None
            while True:
                self._dispatch(await self._next(), methods)
        except TimeoutError:
            self._send(line(id=None, error=Fault(REFUSED, "no complete line in time")))
        except Refusal as refusal:
            self._send(line(id=first and first.id, error=refusal.fault))
        except (Gone, OSError):
            pass
        finally:
            self.close()

    def close(self) -> None:
        if self._writer.transport.get_write_buffer_size():
            # A last answer gets a moment to leave; a client that does not read gets no more.
            asyncio.get_running_loop().call_later(LINE_SECONDS, self._writer.transport.abort)
        self._writer.close()
        for waiting in self._waiting.values():
            if not waiting.done():
                waiting.set_result(None)
        for call in self._calls:
            call.cancel()

    def answer(self, request: Message, result: object) -> None:
        if request.id is not None:
            self._send(line(id=request.id, result=result))

    def notify(self, method: str, params: object) -> None:
        self._send(line(method=method, params=params))

    async def request(self, method: str, params: object, shape: type[T], seconds: float) -> T:
        if self._writer.is_closing():
            raise Gone
        number = next(self._ids)
        waiting = self._waiting[number] = asyncio.get_running_loop().create_future()
        self._send(line(id=number, method=method, params=params))
        try:
            async with asyncio.timeout(seconds):
                answer = await waiting
            if answer is None or answer.error:
                raise Gone(answer.error.message[:200] if answer and answer.error else "closed")
            return msgspec.json.decode(answer.result, type=shape)
        except (TimeoutError, ValueError, msgspec.DecodeError) as error:
            raise Gone(repr(error)[:200]) from None
        finally:
            del self._waiting[number]

    def _send(self, data: bytes) -> None:
        if self._writer.is_closing():
            return
        if self._writer.transport.get_write_buffer_size() + len(data) > MAX_UNREAD:
            self._writer.transport.abort()
        else:
            self._writer.write(data)

    async def _next(self) -> Message:
        data = await self._line()
        now = time.monotonic()
        self._allowance = min(BURST, self._allowance + (now - self._counted_at) * PER_SECOND) - 1
        self._counted_at = now
        if self._allowance < 0:
            raise Refusal(f"more than {PER_SECOND} messages a second")
        try:
            message = json_limits.decode(data, Message)
        except msgspec.DecodeError as error:
            code = INVALID_REQUEST if isinstance(error, msgspec.ValidationError) else PARSE_ERROR
            raise Refusal(str(error)[:200], code) from None
        if message.jsonrpc != "2.0" or (message.method is None and message.id is None):
            raise Refusal("not a JSON-RPC 2.0 message", INVALID_REQUEST)
        return message

    async def _line(self) -> bytes:
        buffer, searched, deadline = self._buffer, 0, None
        if b"\n" in buffer:
            await asyncio.sleep(0)  # A client with a backlog takes turns with the others.
        while (end := buffer.find(b"\n", searched)) < 0 and len(buffer) <= MAX_LINE:
            searched = len(buffer)
            if buffer and deadline is None:
                deadline = asyncio.get_running_loop().time() + LINE_SECONDS
            async with asyncio.timeout_at(deadline):
                chunk = await self._reader.read(1 << 16)
            if not chunk:
                raise Gone
            buffer += chunk
        if not 0 <= end <= MAX_LINE:
            raise Refusal(f"a line is longer than {MAX_LINE} bytes")
        data = bytes(buffer[:end])
        del buffer[: end + 1]
        return data

    def _dispatch(self, message: Message, methods: Mapping[str, Method]) -> None:
        if self._writer.is_closing():
            raise Gone
        if message.method is None:
            if (waiting := self._waiting.get(message.id)) and not waiting.done():
                waiting.set_result(message)
            return
        if (method := methods.get(message.method)) is None:
            self._fail(message, Fault(UNKNOWN_METHOD, "unknown method"))
            return
        if len(self._calls) >= MAX_OPEN_CALLS:
            raise Refusal(f"more than {MAX_OPEN_CALLS} calls at once")
        try:
            params: object = msgspec.json.decode(message.params, type=method.params)
        except (msgspec.DecodeError, ValueError) as error:
            self._fail(message, Fault(INVALID_PARAMS, str(error)[:200]))
            return
        try:
            result = method.handler(self, params)
        except Exception as error:
            self._fail(message, self._fault_for(error))
            return
        if isinstance(result, Coroutine):
            call = asyncio.create_task(self._finish(message, result))
            self._calls.add(call)
            call.add_done_callback(self._calls.discard)
        else:
            self.answer(message, result)

    async def _finish(self, message: Message, work: Coroutine[Any, Any, object]) -> None:
        try:
            self.answer(message, await work)
        except Exception as error:
            self._fail(message, self._fault_for(error))

    def _fault_for(self, error: Exception) -> Fault:
        if isinstance(error, GaugeError):
            return Fault(FAILED, self._say(error))
        log.error("A method failed", exc_info=error)
        return Fault(INTERNAL_ERROR, self._say(GaugeError("internal")))

    def _fail(self, request: Message, fault: Fault) -> None:
        if request.id is not None:
            self._send(line(id=request.id, error=fault))
