"""Starting the app, its window or a web page without waiting for them."""

import subprocess
import sys
import threading
from collections.abc import Mapping, Sequence
from pathlib import Path

from dsh_gauge.core.base.home import Home


def command(home: Home, *arguments: str) -> list[str]:
    """The command line that runs dsh-gauge on this home, with no console window on Windows."""
    python = Path(sys.executable)
    if sys.platform == "win32" and python.with_name("pythonw.exe").exists():
        python = python.with_name("pythonw.exe")
    return [str(python), "-P", "-m", "dsh_gauge.tray", "--home", str(home.harness), *arguments]


def command_for_plugin(home: Home, *options: str) -> tuple[str, ...]:
    return tuple(command(home, "--by-harness", *options))


def detached(arguments: Sequence[str], environment: Mapping[str, str] | None = None) -> None:
    quiet = subprocess.DEVNULL
    child = subprocess.Popen(
        arguments, stdin=quiet, stdout=quiet, stderr=quiet, env=environment, start_new_session=True
    )
    threading.Thread(target=child.wait, daemon=True).start()


def window(home: Home, page: str) -> None:
    detached(command(home, "window", "--foreground", page))


def web_page(url: str) -> None:
    import webbrowser

    threading.Thread(target=webbrowser.open, args=(url,), daemon=True).start()
