"""The interface of a provider adapter."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from datetime import timedelta
from fnmatch import fnmatchcase
from typing import NamedTuple
from urllib.parse import urlsplit

from .readings import Reading, Unreadable
from .reply import Reply

TIMEOUT_SECONDS = 10.0
HOUR, DAY, WEEK, MONTH = 60, 1440, 7 * 1440, 30 * 1440


class ReadLimit(NamedTuple):
    """How often one host may be read, with all its keys together: `burst` times at once, then once per `gap`."""

    gap: timedelta
    burst: int


@dataclass(frozen=True)
class Provider:
    id: str
    name: str
    # What is asked for one reading. `parse` gets the replies in this order.
    paths: tuple[str, ...]
    parse: Callable[..., Reading]
    # Each API host, with the page where its users top up. A relay has none, since it runs anywhere.
    hosts: Mapping[str, str] = field(default_factory=dict)
    # A pattern for the base paths on these hosts that this account does not pay for.
    other_paths: str | None = None
    # Where two kinds of account share a host, how the keys of this one begin.
    key_prefix: str = ""
    free_models: tuple[str, ...] = ()
    limit: ReadLimit | None = None
    # What tells two described balances apart.
    description: str = ""

    def read(self, status: int, body: bytes, origin: str, *later: Reply) -> Reading:
        """Turn the reply to the first path, and those to any later ones, into a reading. Raises `Unreadable`."""
        try:
            return self.parse(Reply(status, body, origin), *later)
        except ArithmeticError:
            raise Unreadable("malformed") from None

    def pays_for(self, base_path: str) -> bool:
        """Whether this account pays for a route with this path on the provider's own host."""
        return not (self.other_paths and re.match(self.other_paths, base_path))

    def is_free(self, model: str) -> bool:
        """Whether the model runs on an account that has no money."""
        return any(fnmatchcase(model, pattern) for pattern in self.free_models)

    def top_up_page(self, origin: str) -> str:
        """A proxy that passes on a provider's own balance is paid for at the provider, and a relay on its own site."""
        return self.hosts.get(urlsplit(origin).hostname or "") or next(iter(self.hosts.values()), origin)
