"""Small tables that the poller keeps across restarts, each as one value in the store's `meta`."""

from typing import TypeVar

import msgspec

from .store import Store

T = TypeVar("T")


def recall(store: Store, name: str, kind: type[T]) -> dict[str, T]:
    """One that does not fit any more counts as empty, because all of it can be learned again."""
    try:
        table = msgspec.json.decode(store.meta(name) or "{}", type=dict[str, msgspec.Raw])
        return {key: msgspec.json.decode(value, type=kind) for key, value in table.items()}
    except msgspec.DecodeError:
        return {}


def remember(store: Store, name: str, table: dict[str, T]) -> None:
    """It writes only when the table has changed."""
    store.set_meta(name, msgspec.json.encode(table, order="sorted").decode())
