"""Starting at boot on a Linux server, as a systemd service of the user's."""

import getpass
import os
import subprocess
from contextlib import suppress

from dsh_gauge.core.base.errors import GaugeError
from dsh_gauge.core.base.home import Home
from dsh_gauge.core.base.text import one_line

from .entry import NAME, FileEntry, xdg_folder
from .launch import command

UNIT = f"{NAME}.service"
PATIENCE_SECONDS = 30
# SIGINT is Quit, so the plugin does not undo a `systemctl stop`.
_TEMPLATE = """\
[Unit]
Description=dsh-gauge

[Service]
ExecStart={command}
Restart=on-failure
RestartSec=5
KillSignal=SIGINT

[Install]
WantedBy=default.target
"""


class UserService:
    def __init__(self, home: Home) -> None:
        text = _TEMPLATE.format(command=" ".join(map(_quoted, command(home, "--headless"))))
        path = xdg_folder("XDG_CONFIG_HOME", ".config") / "systemd/user" / UNIT
        self._file = FileEntry(path, text.encode(), _quoted(str(home.harness)).encode())

    def exists(self) -> bool:
        return self._file.exists()

    def set(self, wanted: bool) -> None:
        if wanted:
            self._add()
        elif self.exists():
            with suppress(GaugeError):  # With no service manager, the file is all there is.
                _systemctl("disable", UNIT)
            self._file.set(False)

    def _add(self) -> None:
        _systemctl("daemon-reload")  # Nothing is written where no service manager answers.
        self._file.set(True)
        try:
            _systemctl("enable", "--now", UNIT)
        except GaugeError:
            self.set(False)
            raise
        with suppress(GaugeError):  # Some systems leave this to the administrator.
            _run("loginctl", "--no-ask-password", "enable-linger")


def require_lingering() -> None:
    """Without it, systemd runs a user's services only while the user is logged in."""
    with suppress(GaugeError):
        if _run("loginctl", "show-user", str(os.getuid()), "--property=Linger").strip() == "Linger=yes":
            return
    raise GaugeError("no_linger", user=getpass.getuser())


def _quoted(argument: str) -> str:
    escaped = argument.replace("\\", "\\\\").replace('"', '\\"').replace("%", "%%").replace("$", "$$")
    return f'"{escaped}"'


def _systemctl(*arguments: str) -> None:
    _run("systemctl", "--user", *arguments)


def _run(*arguments: str) -> str:
    try:
        done = subprocess.run(arguments, capture_output=True, text=True, timeout=PATIENCE_SECONDS)
    except (OSError, subprocess.TimeoutExpired) as error:
        raise GaugeError("no_service", cause=error) from None
    if done.returncode:
        raise GaugeError("no_service", cause=one_line(done.stderr, 160))
    return done.stdout
