"""The Harness's pages: where they are."""

from contextlib import suppress
from urllib.parse import quote

from msgspec import Struct

from ..base.errors import GaugeError
from ..base.text import one_line
from ..protocol.peer import Gone
from .harnesses import Harness
from .state import State

ADDRESS_SECONDS = 3
# No URL of the Harness names a session. Our part of the page opens the one that this fragment names.
FRAGMENT = "#dsh-gauge-open="


class Address(Struct, frozen=True):
    """`url` signs a browser in, so it is asked for each time and never kept or logged."""

    url: str
    has_session: bool


class Pages:
    def __init__(self, state: State) -> None:
        self._state = state

    async def address(self, session: str | None) -> str:
        """The URL that opens the page, at a session if one is named. It is a secret: hand it only to a browser."""
        session = (session or "").strip() or None
        error = GaugeError("no_page")
        for harness in self._likeliest_first(session):
            with suppress(Gone):
                answer = await harness.peer.request("address", {"session": session}, Address, ADDRESS_SECONDS)
                if answer.url.startswith(("http://", "https://")):
                    if session is None:
                        return answer.url
                    if answer.has_session:
                        return answer.url + FRAGMENT + quote(session, safe="")
                    error = GaugeError("no_session", session=one_line(session, 80))
        raise error

    def _likeliest_first(self, session: str | None) -> list[Harness]:
        """First the Harness that runs the task, and then the one that started last."""
        task = self._state.tasks.by_session.get(session or "")
        own = task and self._state.harnesses.serving(task.place)
        newest_first = list(self._state.harnesses)[::-1]
        return sorted(newest_first, key=lambda harness: harness is not own)
