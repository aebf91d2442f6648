"""What the plugin reports of its Harness's routes, and its answer to a balance request."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

from ..tasks.facts import Name


class Route(Struct, frozen=True):
    """`account` is the salted hash of the route's origin and key, or of the signed-in id."""

    name: Name
    origin: Name
    account: Name
    signed_in: bool = False
    top_up_url: Name | None = None


class Setup(Struct, frozen=True):
    """What a Harness has: its routes, the service that wakes sessions, and any plugin that we replace."""

    routes: Annotated[tuple[Route, ...], Meta(max_length=200)]
    resumable: bool = False
    rivals: tuple[Name, ...] = ()


class Fetched(Struct, frozen=True):
    """The plugin's answer to `read`. `error` is a problem code."""

    account: str = ""
    status: int = 0
    body: str = ""
    error: Literal["timeout", "network", "too_large", "no_key", "signed_out", "account_failed"] | None = None
