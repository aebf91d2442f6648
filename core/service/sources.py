"""The two ways to ask a provider: through a Harness that holds the key, or with a key from the keyring."""

import asyncio
import threading
from concurrent.futures import Future
from contextlib import suppress
from typing import NamedTuple

from ..protocol.peer import Gone
from ..protocol.routes import Fetched, Route
from ..providers import deepseek
from ..providers.provider import TIMEOUT_SECONDS, Provider
from ..providers.readings import Reading, Unreadable
from ..providers.reply import MAX_REPLY_BYTES, Reply
from .harnesses import Harness
from .keyring_source import Key


class InHarness(NamedTuple):
    harness: Harness
    route: Route

    @property
    def origin(self) -> str:
        return self.route.origin

    @property
    def credential(self) -> str:
        return self.route.account

    async def get(self, path: str) -> Reply:
        request = {"route": self.route.name, "path": path, "seconds": TIMEOUT_SECONDS, "limit": MAX_REPLY_BYTES}
        try:
            reply = await self.harness.peer.request("read", request, Fetched, TIMEOUT_SECONDS + 1)
        except Gone:
            raise Unreadable("harness_silent") from None
        if reply.error or reply.account != self.credential:  # With another key, the reply is another account's.
            raise Unreadable(reply.error or "no_key")
        return Reply(reply.status, reply.body.encode(), self.origin)


class InKeyring(NamedTuple):
    credential: str
    key: Key
    proxy: str

    @property
    def origin(self) -> str:
        return self.key.origin

    async def get(self, path: str) -> Reply:
        """On a daemon thread, because Quit never waits for a dead proxy."""
        result: Future[Reply] = Future()

        def run() -> None:
            from ..providers.fetch import get

            if result.set_running_or_notify_cancel():
                try:
                    result.set_result(get(self.origin, path, self.key.secret, self.proxy))
                except Exception as error:
                    result.set_exception(error)

        threading.Thread(target=run, daemon=True).start()
        with suppress(TimeoutError):
            return await asyncio.wait_for(asyncio.wrap_future(result), TIMEOUT_SECONDS + 1)
        raise Unreadable("timeout")


# A source's `credential` is the salted hash of its origin and key.
Source = InHarness | InKeyring


async def ask(source: Source, provider: Provider) -> list[Reply]:
    """The replies that one reading needs. They are asked for together, so two take no longer than one."""
    return await asyncio.gather(*map(source.get, provider.paths))


def interpret(source: Source, provider: Provider, replies: list[Reply]) -> Reading:
    first, *later = replies
    if isinstance(source, InHarness) and source.route.signed_in:
        return deepseek.parse_signed_in(first.body)
    return provider.read(first.status, first.body, source.origin, *later)
