"""Who has started the app, who starts it again, and how long a copy that the plugin started stays."""

import time
from typing import NamedTuple

from ..base.errors import GaugeError
from ..install import start_order
from ..storage.push_urls import take_from_environment
from ..storage.setup import change_setup
from .state import State

# Long enough for a script to run `dsh-gauge wait`, or its next task, once the Harness has ended.
LINGER_SECONDS = 5


class Start(NamedTuple):
    """`command` is what the plugin runs to start the app again. With none, it never does."""

    command: tuple[str, ...] = ()
    by_harness: bool = False


class Lifetime:
    def __init__(self, state: State, start: Start) -> None:
        self.has_tray = False
        self._state, self._start = state, start
        self._stays = not start.by_harness
        self._has_quit = False
        self._in_use_at = time.monotonic()

    def is_wanted(self) -> bool:
        """While the plugin was starting this copy, the user may have quit, or switched that off."""
        state = self._state
        if not self._start.by_harness:
            return True
        state.load_files()
        if not state.settings.start_with_harness:
            start_order.withdraw(state.home)
        return state.home.start_order.exists()

    def keep_order(self) -> None:
        """Tell the plugin how to start the app again, or that it must not."""
        state = self._state
        with state.problems.reporting("start order"):
            if self._start.command and state.settings.start_with_harness and not self._has_quit:
                start_order.write(state.home, self._start.command, state.words)
            else:
                start_order.withdraw(state.home)

    def note_quit(self) -> None:
        self._has_quit = True
        self.keep_order()

    def check_push_urls(self) -> None:
        """Those from the environment are in no file, so a copy that the plugin starts may lack them."""
        state, has_urls = self._state, bool(take_from_environment())
        if has_urls == state.files.setup.push_in_environment:
            return
        with state.problems.reporting("push variable"):
            if self._start.by_harness and not has_urls:
                raise GaugeError("push_not_passed")
            change_setup(state.home, push_in_environment=has_urls)

    def gives_way(self) -> bool:
        """The user is starting a second copy. That one is better than one of the plugin's that has no tray."""
        self._stays = True
        return self._start.by_harness and not self.has_tray

    def is_over(self, *, is_in_use: bool) -> bool:
        """A copy that has served only scripts leaves soon after them."""
        self._stays = self._stays or any(harness.has_user for harness in self._state.harnesses)
        if is_in_use:
            self.note_use()
        return not self._stays and time.monotonic() - self._in_use_at > LINGER_SECONDS

    def note_use(self) -> None:
        self._in_use_at = time.monotonic()
