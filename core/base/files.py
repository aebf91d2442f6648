"""Reading and replacing files without ever leaving half of one."""

import os
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import TypeVar

from .errors import GaugeError

MAX_TEXT_BYTES = 1 << 20
# Windows refuses to replace a file that another process has open, and to open one while it is being replaced.
IN_USE_SECONDS = 2.0 if sys.platform == "win32" else 0.0

T = TypeVar("T")


def _once_free(use_file: Callable[[], T]) -> T:
    deadline = time.monotonic() + IN_USE_SECONDS
    while time.monotonic() < deadline:
        with suppress(PermissionError):
            return use_file()
        time.sleep(0.01)
    return use_file()


def read_text(path: Path) -> str:
    """A user's file with its line ends as they are; empty when there is none."""
    try:
        if path.stat().st_size > MAX_TEXT_BYTES:
            raise GaugeError("file_size", path=path)
        return _once_free(path.read_bytes).decode("utf-8-sig")
    except FileNotFoundError:
        return ""
    except UnicodeDecodeError as error:
        raise GaugeError("file_encoding", path=path, line=error.object.count(b"\n", 0, error.start) + 1) from None
    except OSError as error:
        raise GaugeError("file_read", path=path, cause=error.strerror) from None


def write_atomic(path: Path, data: bytes) -> None:
    """Replace a file in one move. A link is followed; an existing file keeps its mode, a new one is private."""
    target = path.resolve()
    draft = target.with_name(f".{target.name}.{os.urandom(4).hex()}.tmp")
    try:
        target.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        draft.touch(mode=0o600)
        with draft.open("wb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        with suppress(FileNotFoundError):
            draft.chmod(target.stat().st_mode)
        _once_free(lambda: draft.replace(target))
    except OSError as error:
        with suppress(OSError):
            draft.unlink()
        raise GaugeError("file_write", path=path, cause=error.strerror) from None


def write_if_changed(path: Path, data: bytes) -> bool:
    with suppress(OSError):
        if path.read_bytes() == data:
            return False
    write_atomic(path, data)
    return True


def set_aside(path: Path, now: datetime) -> Path:
    """Move a damaged file to a name that nothing reads or overwrites."""
    return path.rename(path.with_name(f"{path.name}.damaged-{now:%Y%m%dT%H%M%S}-{os.urandom(2).hex()}"))


def stamp(path: Path) -> tuple[int, int, int] | None:
    """A value that changes whenever the file does."""
    try:
        found = path.stat()
    except OSError:
        return None
    return found.st_mtime_ns, found.st_size, found.st_ino


def file_id(path: Path) -> int | None:
    """A value that changes when the file is removed or another is put in its place, but not when it is written."""
    try:
        return path.stat().st_ino
    except OSError:
        return None
