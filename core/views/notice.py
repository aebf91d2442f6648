"""One message to the user, on the desktop or on their phone."""

from typing import NamedTuple


class Notice(NamedTuple):
    title: str
    body: str
    # The session that a click opens, if the notice is about one.
    session: str | None = None
