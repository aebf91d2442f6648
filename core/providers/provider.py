"""The interface of a provider adapter, and the checks that every reply passes first."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import TypeVar
from urllib.parse import urlsplit

import msgspec

from ..base import json_limits
from .readings import Reading, Unreadable

MAX_REPLY_BYTES = 128 * 1024
TIMEOUT_SECONDS = 10.0
HOUR, DAY, WEEK, MONTH = 60, 1440, 7 * 1440, 30 * 1440

T = TypeVar("T")


@dataclass(frozen=True)
class Provider:
    """`hosts` maps each API host to the page where its users top up; `parse` gets a body and its host."""

    id: str
    name: str
    path: str
    hosts: Mapping[str, str]
    parse: Callable[[bytes, str], Reading]

    def read(self, status: int, body: bytes, origin: str) -> Reading:
        """Turn the reply to `GET origin + path` into a reading, or raise `Unreadable`."""
        is_page = body.lstrip().startswith(b"<")
        if status == 401 or (status == 403 and not is_page):
            raise Unreadable("key_refused", status)
        if status in (403, 407):
            raise Unreadable("blocked", status)
        if 300 <= status < 400:
            raise Unreadable("redirect")
        if status != 200:
            raise Unreadable("http", status)
        if len(body) > MAX_REPLY_BYTES:
            raise Unreadable("too_large")
        if is_page or not body.strip():
            raise Unreadable("html" if is_page else "empty")
        try:
            return self.parse(body, urlsplit(origin).hostname or "")
        except (msgspec.DecodeError, ArithmeticError):
            raise Unreadable("malformed") from None

    def top_up_page(self, origin: str) -> str:
        """A relay that passes on the provider's own balance is paid for at the provider."""
        return self.hosts.get(urlsplit(origin).hostname or "") or next(iter(self.hosts.values()))


def decode(body: bytes, shape: type[T]) -> T:
    """Providers write numbers as numbers or as strings; both fit."""
    return json_limits.decode(body, shape, strict=False)


def moment(value: datetime | float | None) -> datetime | None:
    """A reset time from a date or from epoch milliseconds, to the second. 0 means none."""
    if not value:
        return None
    if isinstance(value, datetime) and value.tzinfo is None:
        raise Unreadable("malformed")
    seconds = value.timestamp() if isinstance(value, datetime) else value / 1000
    if not 1e9 < seconds < 1e10:
        raise Unreadable("malformed")
    return datetime.fromtimestamp(int(seconds), UTC)
