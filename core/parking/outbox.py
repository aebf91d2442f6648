"""Turn endings that the plugin left in `outbox/`. Removing a file acknowledges it."""

from collections.abc import Callable
from contextlib import suppress
from datetime import datetime
from pathlib import Path

import msgspec

from ..files import set_aside, write_atomic
from .facts import OUTBOX_VERSION, Ending

MAX_ENTRY_BYTES = 8 << 20


class _Versioned(msgspec.Struct):
    version: int = 0


def drain(folder: Path, store: Callable[[list[Ending]], None], now: datetime) -> list[Path]:
    """Hand all endings to `store`, and remove them once it has returned. Returns the files set aside."""
    endings: dict[Path, Ending] = {}
    damaged = []
    for path in folder.glob("*.json"):
        with suppress(OSError):  # The plugin replaced it, or a scanner has it open: it is read next time.
            try:
                if path.stat().st_size > MAX_ENTRY_BYTES:
                    raise ValueError(path)
                data = path.read_bytes()
                # An entry from a newer plugin is left for the app that understands it.
                if msgspec.json.decode(data, type=_Versioned).version <= OUTBOX_VERSION:
                    endings[path] = msgspec.json.decode(data, type=Ending)
            except (msgspec.DecodeError, ValueError, RecursionError):
                damaged.append(set_aside(path, now))
    if endings:
        store(list(endings.values()))
    for path in endings:
        with suppress(OSError):
            path.unlink()
    return damaged


def post(folder: Path, name: str, ending: Ending) -> None:
    entry = msgspec.structs.replace(ending, version=OUTBOX_VERSION)
    write_atomic(folder / f"{name}.json", msgspec.json.encode(entry))
