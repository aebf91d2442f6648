"""Running `dsh-gauge uninstall` on every Harness home that the app is known to have served."""

import shlex
import subprocess
import sys
import winreg
from contextlib import suppress
from pathlib import Path

from dsh_gauge.core.base.home import USUAL_HOME, Home

assert sys.platform == "win32"  # This tells mypy to check the file only for Windows.

RUN_KEY = r"Software\Microsoft\Windows\CurrentVersion\Run"


def uninstall_everywhere(running: list[Home], *, purge: bool) -> bool:
    """Returns whether all went well. What the command says goes to the uninstaller's list."""
    homes = [*running, *_started_at_login(), Home.from_environment(), Home(Path(USUAL_HOME).expanduser())]
    went_well = True
    for harness in dict.fromkeys(home.harness for home in homes if home.folder.exists()):
        command = [sys.executable, "-m", "dsh_gauge.tray", "--home", str(harness), "uninstall"]
        went_well &= subprocess.call([*command, "--purge"] if purge else command) == 0
    return went_well


def _started_at_login() -> list[Home]:
    """The entry's command line ends with its home."""
    with suppress(FileNotFoundError), winreg.OpenKey(winreg.HKEY_CURRENT_USER, RUN_KEY) as key:
        program, *_, home = (
            word.strip('"') for word in shlex.split(winreg.QueryValueEx(key, "dsh-gauge")[0], posix=False)
        )
        if Path(program).parent == Path(sys.executable).parent:
            return [Home(Path(home))]
    return []
