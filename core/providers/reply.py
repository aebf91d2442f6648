"""One HTTP reply from a provider, and the checks that it passes before an adapter believes it."""

from datetime import UTC, datetime
from typing import Any, NamedTuple, TypeVar
from urllib.parse import urlsplit

import msgspec

from ..base import json_limits
from ..base.text import provider_text
from .readings import Unreadable

MAX_REPLY_BYTES = 128 * 1024

T = TypeVar("T")


class Reply(NamedTuple):
    status: int
    body: bytes
    origin: str

    @property
    def host(self) -> str:
        return urlsplit(self.origin).hostname or ""

    @property
    def is_page(self) -> bool:
        return self.body.lstrip().startswith(b"<")

    def mentions(self, *phrases: str) -> bool:
        return any(phrase.encode() in self.body for phrase in phrases)

    def decode(self, shape: type[T]) -> T:
        """The body of a successful reply. Any other raises `Unreadable`. Numbers may be written as strings."""
        self._check_status()
        if len(self.body) > MAX_REPLY_BYTES:
            raise Unreadable("too_large")
        if self.is_page or not self.body.strip():
            raise Unreadable("html" if self.is_page else "empty")
        body = self.body.removeprefix(b"\xef\xbb\xbf")
        try:
            _check_for_error(json_limits.decode(body, object))
            return json_limits.decode(body, shape, strict=False)
        except msgspec.DecodeError:
            raise Unreadable("malformed") from None

    def _check_status(self) -> None:
        if self.status == 407 or (self.status == 403 and self.is_page):
            raise Unreadable("blocked", self.status)
        if 300 <= self.status < 400:
            raise Unreadable("redirect")
        if self.status != 200:
            codes = {401: "key_refused", 403: "forbidden", 404: "not_found", 405: "not_found", 429: "throttled"}
            raise Unreadable(codes.get(self.status, "http"), self.status)


def reported(message: object) -> Unreadable:
    """An error that the provider put inside a 200."""
    return Unreadable("provider", provider_text(str(message), 120))


def _check_for_error(document: Any) -> None:
    """An error often comes with zeros where the amounts would be, and they are not a reading."""
    if not isinstance(document, dict):
        return
    error = document.get("error")
    if error or document.get("success") is False or document.get("code") is False:
        said = error if isinstance(error, dict) else document
        texts = (said.get("message"), said.get("msg"), error)
        raise reported(next((text for text in texts if text and isinstance(text, str)), "?"))


def moment(value: datetime | float | None) -> datetime | None:
    """A reset time from a date or from epoch milliseconds, to the second.

    One that makes no sense is left out, because what is left in the window is still worth knowing.
    """
    if not value or (isinstance(value, datetime) and value.tzinfo is None):
        return None
    seconds = value.timestamp() if isinstance(value, datetime) else value / 1000
    return datetime.fromtimestamp(int(seconds), UTC) if 1e9 < seconds < 1e10 else None
