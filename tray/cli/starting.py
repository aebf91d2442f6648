"""The order by which the plugin starts the app, as commands write it and follow it."""

import os
import time
from contextlib import suppress

from dsh_gauge.core.base.home import Home
from dsh_gauge.core.base.language import Words
from dsh_gauge.core.install import start_order
from dsh_gauge.core.settings.file import load_settings
from dsh_gauge.core.storage.push_urls import VARIABLE, take_from_environment

from ..system import launch


def let_plugin_start_app(home: Home, words: Words) -> None:
    """The user has just asked for it, which outweighs an earlier Quit."""
    if load_settings(home.config).start_with_harness and not home.start_order.exists():
        start_order.write(home, launch.command_for_plugin(home), words)


class Starter:
    """Starts the app as the plugin does, for a script that waits while no Harness runs."""

    def __init__(self, home: Home) -> None:
        self._home, self._starts, self._next_at = home, 0, 0.0

    def start_if_due(self) -> bool:
        """Returns whether the app is to be expected. It is not after Quit."""
        order = start_order.read(self._home)
        if order and time.monotonic() >= self._next_at:
            waits = order.back_off_ms
            self._next_at = time.monotonic() + waits[min(self._starts, len(waits) - 1)] / 1000
            self._starts += 1
            environment = {name: os.environ[name] for name in order.variables if name in os.environ}
            with suppress(OSError):
                launch.detached(order.command, environment | {VARIABLE: " ".join(take_from_environment())})
        return order is not None
