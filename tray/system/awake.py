"""Keeping the machine from sleeping, through wakepy. The screen may still turn off and lock."""

import logging
import queue
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress

# At login the desktop's power manager may start after the app.
RETRY_SECONDS = 60

log = logging.getLogger(__name__)


@contextmanager
def _awake() -> Iterator[bool]:
    """Yields whether the system agreed. It may block for seconds."""
    from wakepy import keep

    with keep.running(on_fail="pass") as mode:
        yield bool(mode.active)


def can_keep_awake() -> bool:
    with _awake() as agreed:
        return agreed


class KeepAwake:
    """It asks on a thread of its own, since the system may be slow. The request ends with the process at the latest."""

    def __init__(self) -> None:
        self._wanted = False
        self._changes: queue.SimpleQueue[None] = queue.SimpleQueue()
        self._thread: threading.Thread | None = None
        self._was_refused = False

    def set(self, wanted: bool) -> None:
        if wanted == self._wanted:
            return
        self._wanted = wanted
        self._changes.put(None)
        if self._thread is None:
            self._thread = threading.Thread(target=self._follow, name="awake", daemon=True)
            self._thread.start()

    def _follow(self) -> None:
        while True:
            while not self._wanted:
                self._changes.get()
            try:
                self._hold()
            except Exception as error:  # wakepy raises when the desktop that it asked has gone meanwhile.
                log.warning("Keeping the machine awake failed: %s", type(error).__name__)
                self._wait_to_retry()

    def _hold(self) -> None:
        with _awake() as agreed:
            while agreed and self._wanted:
                self._changes.get()
        if not agreed:
            if not self._was_refused:
                log.info("The system does not allow keeping the machine awake")
            self._wait_to_retry()
        self._was_refused = not agreed

    def _wait_to_retry(self) -> None:
        with suppress(queue.Empty):
            self._changes.get(timeout=RETRY_SECONDS)
