"""The reports that the plugin has left in `outbox/`. Removing a file says that its report is stored."""

from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import msgspec

from ..base.files import write_atomic
from ..tasks.facts import Report

VERSION = 2
MAX_ENTRY_BYTES = 64 << 20


class _Versioned(msgspec.Struct):
    version: int = 0


class Contents(NamedTuple):
    """`reports` are in the order in which they were made."""

    reports: list[Report]
    files: list[Path]
    damaged: list[Path]


def read(folder: Path) -> Contents:
    found: dict[Path, Report] = {}
    damaged = []
    for path in folder.glob("*.json"):
        try:
            if report := _read_entry(path):
                found[path] = report
        except OSError:
            continue  # The plugin withdrew it, or a scanner has it open: it is read next time.
        except (msgspec.DecodeError, ValueError, RecursionError):
            damaged.append(path)
    # Within one stay of a session the count decides, since the clock may have been changed.
    began = {report.opening: report.at for report in sorted(found.values(), key=lambda report: -report.order)}
    reports = sorted(found.values(), key=lambda report: (began[report.opening], report.order))
    return Contents(reports, list(found), damaged)


def acknowledge(files: list[Path]) -> None:
    for path in files:
        with suppress(OSError):  # What stays is seen again, and changes nothing.
            path.unlink()


def post(folder: Path, name: str, report: Report) -> None:
    write_atomic(folder / f"{name}.json", msgspec.json.encode(msgspec.structs.replace(report, version=VERSION)))


def _read_entry(path: Path) -> Report | None:
    """An entry from a newer plugin is left for the app that understands it."""
    if path.stat().st_size > MAX_ENTRY_BYTES:
        raise ValueError(path)
    data = path.read_bytes()
    version = msgspec.json.decode(data, type=_Versioned).version
    if version < VERSION:
        from .format_1 import read_ending

        return read_ending(data)
    return msgspec.json.decode(data, type=Report) if version == VERSION else None
