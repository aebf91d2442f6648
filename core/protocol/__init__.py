"""JSON-RPC 2.0 over a local socket, one message a line. `docs/architecture.md` lists the methods."""

from pathlib import Path

import msgspec
from msgspec import Struct

from ..base.errors import GaugeError

# The command line and the window speak the first, so that a newer one can still stop an older app.
PROTOCOL, PLUGIN_PROTOCOL = 1, 2

PARSE_ERROR, INVALID_REQUEST, UNKNOWN_METHOD, INVALID_PARAMS, INTERNAL_ERROR = (-32700, -32600, -32601, -32602, -32603)
# `FAILED` carries a sentence for the user. After `REFUSED` the connection is closed.
FAILED, REFUSED = -32000, -32001


class Endpoint(Struct, frozen=True):
    """The content of `endpoint.json`."""

    address: str
    token: str
    protocol: int
    pid: int


class Fault(Struct, frozen=True):
    code: int
    message: str


class Message(Struct, frozen=True):
    """A request, a notification or a response."""

    jsonrpc: str = ""
    id: int | str | None = None
    method: str | None = None
    params: msgspec.Raw = msgspec.Raw(b"{}")
    result: msgspec.Raw = msgspec.Raw(b"null")
    error: Fault | None = None


def line(**fields: object) -> bytes:
    return msgspec.json.encode({"jsonrpc": "2.0", **fields}) + b"\n"


def read_endpoint(path: Path) -> Endpoint:
    try:
        return msgspec.json.decode(path.read_bytes(), type=Endpoint)
    except (OSError, ValueError, msgspec.DecodeError):
        raise GaugeError("not_running") from None
