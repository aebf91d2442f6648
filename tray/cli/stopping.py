"""Stopping the app from another process."""

import time
from contextlib import suppress

from filelock import FileLock, Timeout

from dsh_gauge.core.base.errors import GaugeError
from dsh_gauge.core.base.home import Home
from dsh_gauge.core.install import start_order
from dsh_gauge.core.protocol.client import call

QUIT_SECONDS = 10


def stop_app(home: Home) -> bool:
    """Returns once no app runs on this home, with whether one did. The plugin does not start it again."""
    start_order.withdraw(home)
    was_running, deadline = False, time.monotonic() + QUIT_SECONDS
    # An app that is starting has the lock before it answers.
    while is_running(home):
        if time.monotonic() > deadline:
            raise GaugeError("not_answering")
        was_running = True
        try:
            call(home, "quit", object)
        except GaugeError as error:
            if error.key != "not_running":
                raise
        time.sleep(0.02)
    return was_running


def take_over(home: Home) -> None:
    """Before a start by the user: stop a copy that the plugin has started, if this one can do more."""
    with suppress(GaugeError):  # None runs, or it stays.
        if call(home, "gives_way", bool):
            stop_app(home)


def is_running(home: Home) -> bool:
    if not home.folder.exists():
        return False
    try:
        with FileLock(home.app_lock, timeout=0):
            return False
    except Timeout:
        return True
