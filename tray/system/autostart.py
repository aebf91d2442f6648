"""Start at login on each system, and the application-menu entry on Linux."""

import os
import re
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

from dsh_gauge.core.base.errors import GaugeError
from dsh_gauge.core.base.home import ASSETS, PACKAGE, Home
from dsh_gauge.core.base.language import Words, words_for

from .entry import NAME, Entry, FileEntry, xdg_folder
from .launch import command
from .user_service import UserService, require_lingering

# macOS lets nothing that launchd starts read these folders.
_GUARDED_ON_MACOS = ("Desktop", "Documents", "Downloads")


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


class _LaunchAgent(FileEntry):
    def __init__(self, home: Home) -> None:
        import html
        import plistlib

        self._home = home
        errors = str(home.folder / "launchd.log")
        agent = {"Label": NAME, "ProgramArguments": command(home), "RunAtLoad": True, "StandardErrorPath": errors}
        super().__init__(
            Path.home() / f"Library/LaunchAgents/{NAME}.plist",
            plistlib.dumps(agent),
            f">{html.escape(str(home.harness), quote=False)}<".encode(),
        )

    def set(self, wanted: bool) -> None:
        for folder in _GUARDED_ON_MACOS if wanted else ():
            if any(path.is_relative_to(Path.home() / folder) for path in (Path(sys.prefix), PACKAGE.resolve())):
                raise GaugeError("guarded_folder", folder=folder)
        super().set(wanted)


class _LinuxEntry:
    """A desktop starts the app at login. A server has no login that would, so there it is a service."""

    def __init__(self, home: Home) -> None:
        self._desktop = _desktop_entry(home, xdg_folder("XDG_CONFIG_HOME", ".config") / "autostart")
        self._service = UserService(home)

    def exists(self) -> bool:
        return self._desktop.exists() or self._service.exists()

    def set(self, wanted: bool) -> None:
        has_display = os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")
        is_desktop = has_display and not os.environ.get("SSH_CONNECTION")
        fitting, other = (self._desktop, self._service) if is_desktop else (self._service, self._desktop)
        fitting.set(wanted)
        other.set(False)


def login_entry(home: Home) -> Entry:
    if sys.platform == "win32":
        return _RegistryEntry(command(home))
    return _LaunchAgent(home) if sys.platform == "darwin" else _LinuxEntry(home)


def describe_autostart(home: Home, words: Words) -> str:
    """For one that is on. Raises `GaugeError` for a service that would end at logout."""
    if not UserService(home).exists():
        return words("cli.autostart_on")
    require_lingering()
    return words("start.service")


def has_menu_entry(home: Home) -> bool:
    return _menu_entry(home).exists()


def set_menu_entry(home: Home, wanted: bool) -> None:
    if sys.platform not in ("win32", "darwin"):
        _menu_entry(home).set(wanted)


def _menu_entry(home: Home) -> Entry:
    return _desktop_entry(home, xdg_folder("XDG_DATA_HOME", ".local/share") / "applications")


def _desktop_entry(home: Home, folder: Path) -> Entry:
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
    return FileEntry(folder / f"{NAME}.desktop", text.encode(), arguments[-1].encode())
