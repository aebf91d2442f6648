"""What the plugin reports of its Harness's routes, and its answer to a balance request."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

from ..tasks.facts import Name

_ReadError = Literal[
    "timeout", "network", "too_large", "no_key", "other_origin", "signed_out", "account_failed", "harness_lacks"
]


class Route(Struct, frozen=True):
    """`account` is the salted hash of the route's origin and key, or of the signed-in id.

    `origin` is empty where the Harness does not tell the address. `path` is the rest of that address.
    `key_start` is the label that a key begins with, such as `sk-api-`, and holds nothing secret.
    `is_built_in` means that the address is the one that the Harness itself has for this provider.
    """

    name: Name
    origin: Name
    account: Name
    signed_in: bool = False
    top_up_url: Name | None = None
    path: Name = ""
    key_start: Name = ""
    is_built_in: bool = False


class Setup(Struct, frozen=True):
    """What a Harness has: its routes, the service that wakes sessions, any plugin that we replace, and a version."""

    routes: Annotated[tuple[Route, ...], Meta(max_length=200)]
    resumable: bool = False
    rivals: tuple[Name, ...] = ()
    version: Name = ""


class Fetched(Struct, frozen=True):
    """The plugin's answer to `read`. `error` is a problem code."""

    account: str = ""
    status: int = 0
    body: str = ""
    error: _ReadError | None = None


class Trial(Struct, frozen=True):
    """A route, and the keys of its `[routes.NAME]` as they were typed."""

    route: Name
    settings: dict[str, str]
