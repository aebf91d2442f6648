"""Turn endings that the plugin left in `outbox/`. Removing a file acknowledges it."""

from collections.abc import Callable
from contextlib import suppress
from datetime import datetime
from pathlib import Path

import msgspec

from ..base.files import set_aside, write_atomic
from ..tasks.facts import OUTBOX_VERSION, Ending

MAX_ENTRY_BYTES = 8 << 20


class _Versioned(msgspec.Struct):
    version: int = 0


def read(folder: Path) -> tuple[dict[Path, Ending], list[Path]]:
    """The endings that wait, and the files that are damaged."""
    endings: dict[Path, Ending] = {}
    damaged = []
    for path in folder.glob("*.json"):
        try:
            if path.stat().st_size > MAX_ENTRY_BYTES:
                raise ValueError(path)
            data = path.read_bytes()
            # An entry from a newer plugin is left for the app that understands it.
            if msgspec.json.decode(data, type=_Versioned).version <= OUTBOX_VERSION:
                endings[path] = msgspec.json.decode(data, type=Ending)
        except OSError:
            continue  # The plugin withdrew it, or a scanner has it open: it is read next time.
        except (msgspec.DecodeError, ValueError, RecursionError):
            damaged.append(path)
    return endings, damaged


def drain(folder: Path, store: Callable[[list[Ending]], None], now: datetime) -> list[Path]:
    """Hand all endings to `store`, and remove them once it has returned. Returns the files set aside."""
    endings, damaged = read(folder)
    if endings:
        store(list(endings.values()))
    aside = []
    with suppress(OSError):  # What stays is seen again, and changes nothing.
        for path in endings:
            path.unlink(missing_ok=True)
        for path in damaged:
            aside.append(set_aside(path, now))
    return aside


def post(folder: Path, name: str, ending: Ending) -> None:
    entry = msgspec.structs.replace(ending, version=OUTBOX_VERSION)
    write_atomic(folder / f"{name}.json", msgspec.json.encode(entry))
