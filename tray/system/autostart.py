"""Start at login on each system, and the application-menu entry on Linux."""

import os
import re
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from typing import Protocol

from dsh_gauge.core.base.files import write_if_changed
from dsh_gauge.core.base.home import ASSETS, Home
from dsh_gauge.core.base.language import words_for

from .launch import command

NAME = "dsh-gauge"


class Entry(Protocol):
    """There is one of each for the user. One that starts another home is neither counted nor removed."""

    def exists(self) -> bool: ...

    def set(self, wanted: bool) -> None: ...


class _FileEntry:
    def __init__(self, path: Path, content: bytes, home_mark: bytes) -> None:
        self._path, self._content, self._home_mark = path, content, home_mark

    def exists(self) -> bool:
        return self._path.exists() and self._home_mark in self._path.read_bytes()

    def set(self, wanted: bool) -> None:
        if wanted:
            write_if_changed(self._path, self._content)
        elif self.exists():
            self._path.unlink()


if sys.platform == "win32":
    import winreg

    class _RegistryEntry:
        _RUN = r"Software\Microsoft\Windows\CurrentVersion\Run"

        def __init__(self, arguments: list[str]) -> None:
            self._line, self._home_mark = map(subprocess.list2cmdline, (arguments, arguments[-2:]))

        def exists(self) -> bool:
            with suppress(FileNotFoundError), winreg.OpenKey(winreg.HKEY_CURRENT_USER, self._RUN) as key:
                return str(winreg.QueryValueEx(key, NAME)[0]).endswith(self._home_mark)
            return False

        def set(self, wanted: bool) -> None:
            with suppress(FileNotFoundError), winreg.CreateKey(winreg.HKEY_CURRENT_USER, self._RUN) as key:
                if wanted:
                    winreg.SetValueEx(key, NAME, 0, winreg.REG_SZ, self._line)
                elif self.exists():
                    winreg.DeleteValue(key, NAME)


def login_entry(home: Home) -> Entry:
    if sys.platform == "win32":
        return _RegistryEntry(command(home))
    if sys.platform == "darwin":
        import html
        import plistlib

        agent = {"Label": NAME, "ProgramArguments": command(home), "RunAtLoad": True}
        return _FileEntry(
            Path.home() / f"Library/LaunchAgents/{NAME}.plist",
            plistlib.dumps(agent),
            f">{html.escape(str(home.harness), quote=False)}<".encode(),
        )
    return _desktop_entry(home, "XDG_CONFIG_HOME", ".config", "autostart")


def set_menu_entry(home: Home, wanted: bool) -> None:
    if sys.platform not in ("win32", "darwin"):
        _desktop_entry(home, "XDG_DATA_HOME", ".local/share", "applications").set(wanted)


def _desktop_entry(home: Home, variable: str, default: str, folder: str) -> Entry:
    # The format escapes twice: once for the quoted argument, once for the value.
    quoted = ('"' + re.sub(r'["`$\\]', r"\\\g<0>", argument) + '"' for argument in command(home))
    arguments = [argument.replace("\\", "\\\\").replace("%", "%%") for argument in quoted]
    fields = {
        "Type": "Application",
        "Name": NAME,
        "Comment": words_for("en")("common.purpose"),
        "Comment[zh_CN]": words_for("zh")("common.purpose"),
        "Exec": " ".join(arguments),
        "Icon": ASSETS / "icon.png",
        "Categories": "Utility;",
        "Terminal": "false",
    }
    text = "[Desktop Entry]\n" + "".join(f"{key}={value}\n" for key, value in fields.items())
    base = Path(os.environ.get(variable) or Path.home() / default)
    return _FileEntry(base / folder / f"{NAME}.desktop", text.encode(), arguments[-1].encode())
