"""What the app leaves for `doctor`: how each route is read, and the shape of each account's last replies."""

from msgspec import Struct

from ..base.errors import Problem
from .meta_tables import recall, remember
from .store import Store

_PROFILES, _SHAPES = "route_notes", "reply_shapes"


class RouteNote(Struct, frozen=True):
    """A route has an account, or a problem that says why it has none."""

    name: str
    account: str | None = None
    problem: Problem | None = None


class ProfileNote(Struct, frozen=True):
    harness_version: str
    routes: tuple[RouteNote, ...]


class LastRead(Struct, frozen=True):
    """`shapes` has one entry for each request. `problem` is a problem's code, without its detail."""

    provider: str
    shapes: tuple[str, ...]
    problem: str | None = None


def profile_notes(store: Store) -> dict[str, ProfileNote]:
    """By profile, as its Harness last reported."""
    return recall(store, _PROFILES, ProfileNote)


def note_profiles(store: Store, notes: dict[str, ProfileNote]) -> None:
    remember(store, _PROFILES, profile_notes(store) | notes)


def last_reads(store: Store) -> dict[str, LastRead]:
    """By account. A host that no probe has fitted is listed under the hash of its origin and key."""
    return recall(store, _SHAPES, LastRead)


def note_read(store: Store, account: str, read: LastRead) -> None:
    known = last_reads(store)
    if not read.shapes and account in known:  # Nothing came back, so the last replies are still the earlier ones.
        read = LastRead(read.provider, known[account].shapes, read.problem)
    if known.get(account) != read:
        remember(store, _SHAPES, known | {account: read})
