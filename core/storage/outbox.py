"""The reports and calls that the plugin has left in `outbox/`. Removing a file says that it is stored."""

from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import msgspec

from ..base.files import write_atomic
from ..tasks.facts import Report, Spent

VERSION = 2
MAX_ENTRY_BYTES = 64 << 20


class _Versioned(msgspec.Struct):
    version: int = 0


class _Calls(msgspec.Struct):
    calls: list[Spent]


class Contents(NamedTuple):
    """`reports` and `calls` are each in the order in which they were made."""

    reports: list[Report]
    calls: list[Spent]
    files: list[Path]
    damaged: list[Path]


def read(folder: Path) -> Contents:
    reports: list[Report] = []
    calls: list[Spent] = []
    files, damaged = [], []
    for path in folder.glob("*.json"):
        try:
            entry = _read_entry(path)
        except OSError:
            continue  # The plugin withdrew it, or a scanner has it open: it is read next time.
        except (msgspec.DecodeError, ValueError, RecursionError):
            damaged.append(path)
        else:
            reports += [entry] if isinstance(entry, Report) else []
            calls += entry.calls if isinstance(entry, _Calls) else ()
            files += [path] if entry else []
    # Within one stay of a session the count decides, since the clock may have been changed.
    began = {report.opening: report.at for report in sorted(reports, key=lambda report: -report.order)}
    reports.sort(key=lambda report: (began[report.opening], report.order))
    first_call = {call.place.boot: call.at for call in sorted(calls, key=lambda call: -call.order)}
    return Contents(reports, sorted(calls, key=lambda call: (first_call[call.place.boot], call.order)), files, damaged)


def acknowledge(files: list[Path]) -> None:
    for path in files:
        with suppress(OSError):  # What stays is seen again, and changes nothing.
            path.unlink()


def post(folder: Path, name: str, report: Report) -> None:
    write_atomic(folder / f"{name}.json", msgspec.json.encode(msgspec.structs.replace(report, version=VERSION)))


def _read_entry(path: Path) -> Report | _Calls | None:
    """An entry from a newer plugin is left for the app that understands it."""
    if path.stat().st_size > MAX_ENTRY_BYTES:
        raise ValueError(path)
    data = path.read_bytes()
    version = msgspec.json.decode(data, type=_Versioned).version
    if version < VERSION:
        from .format_1 import read_ending

        return read_ending(data)
    if version > VERSION:
        return None
    is_calls = path.name.startswith("calls-")
    return msgspec.json.decode(data, type=_Calls) if is_calls else msgspec.json.decode(data, type=Report)
