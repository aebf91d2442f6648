"""Something that has the system start the app: a file, a registry value or a service."""

import os
from pathlib import Path
from typing import Protocol

from dsh_gauge.core.base.files import write_if_changed

NAME = "dsh-gauge"


class Entry(Protocol):
    """There is one of each for the user. One that starts another home is neither counted nor removed."""

    def exists(self) -> bool: ...

    def set(self, wanted: bool) -> None: ...


class FileEntry:
    def __init__(self, path: Path, content: bytes, home_mark: bytes) -> None:
        self._path, self._content, self._home_mark = path, content, home_mark

    def exists(self) -> bool:
        return self._path.exists() and self._home_mark in self._path.read_bytes()

    def set(self, wanted: bool) -> None:
        if wanted:
            write_if_changed(self._path, self._content)
        elif self.exists():
            self._path.unlink()


def xdg_folder(variable: str, default: str) -> Path:
    return Path(os.environ.get(variable) or Path.home() / default)
