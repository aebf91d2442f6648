"""Stopping everything that runs from the installed folder, because Windows keeps a running program's files locked."""

import os
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil  # type: ignore[import-untyped]

from dsh_gauge.core.base.errors import GaugeError
from dsh_gauge.core.base.home import Home
from dsh_gauge.core.protocol import read_endpoint
from dsh_gauge.tray.cli.stopping import stop_app

# Shortcuts, the plugin and the command line start the app through these.
ENTRANCES = ("runtime/pythonw.exe", "bin/dsh-gauge.exe")
PROGRAMS = (*ENTRANCES, "runtime/python.exe")
KILL_SECONDS = 15


class App(NamedTuple):
    home: Home
    options: list[str]


def stop_all(folder: Path) -> list[App]:
    """Returns the apps that were running. Afterwards none can start until the files are installed again."""
    apps = [app for process in _processes(folder) if (app := _as_app(process))]
    for app in apps:
        with suppress(GaugeError):  # A frozen app is killed below.
            stop_app(app.home)
    # A Harness may start an app at any moment, until the program that it starts is gone.
    deadline = time.monotonic() + KILL_SECONDS
    while time.monotonic() < deadline:
        for name in ENTRANCES:
            with suppress(PermissionError):
                (folder / name).unlink(missing_ok=True)
        running = _processes(folder)
        if not running and not any((folder / name).exists() for name in ENTRANCES):
            break
        for process in running:
            with suppress(psutil.Error):
                process.kill()
        time.sleep(0.1)
    return apps


def _processes(folder: Path) -> list[psutil.Process]:
    programs = {(folder / name).resolve() for name in PROGRAMS}
    return [
        process
        for process in psutil.process_iter(["exe"])
        if process.pid != os.getpid() and process.info["exe"] and Path(process.info["exe"]).resolve() in programs
    ]


def _as_app(process: psutil.Process) -> App | None:
    """None for a window, a command or a child. An app is the process that its home's `endpoint.json` names."""
    with suppress(psutil.Error, GaugeError):
        # `--home` sets this variable too.
        named = process.environ().get("DSH_HOME", "").strip()
        home = Home(process.cwd() / Path(named).expanduser()) if named else Home.from_environment()
        if read_endpoint(home.endpoint).pid == process.pid:
            return App(home, ["--headless"] if "--headless" in process.cmdline() else [])
    return None
