"""What is wrong outside accounts and tasks, such as a bad file or a full disk."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta

from ..base.errors import GaugeError
from ..base.language import words_for

STORE_FAULT_SHOWN = timedelta(seconds=45)

log = logging.getLogger(__name__)
# With the app stopped there is no log, and problems are in the status.
log.addHandler(logging.NullHandler())


class Problems:
    """Each source has one problem at most."""

    def __init__(self) -> None:
        self._by_source: dict[str, GaugeError] = {}
        self._store_failed_at: datetime | None = None

    def all(self) -> list[GaugeError]:
        return list(self._by_source.values())

    def of(self, source: str) -> str | None:
        """The key of the source's problem, if it has one."""
        error = self._by_source.get(source)
        return error.key if error else None

    def report(self, source: str, error: GaugeError) -> None:
        known, english = self._by_source.get(source), words_for("en")
        if known is None or english.error(known) != english.error(error):
            log.warning("%s", english.error(error))
        self._by_source[source] = error

    def clear(self, source: str) -> None:
        self._by_source.pop(source, None)

    @contextmanager
    def reporting(self, source: str) -> Iterator[None]:
        """Show an error from this block until the block next succeeds."""
        try:
            yield
            self.clear(source)
        except GaugeError as error:
            self.report(source, error)

    @contextmanager
    def storing(self, now: datetime) -> Iterator[None]:
        """Carry on when the store cannot be written. Whatever was not stored is tried again."""
        try:
            yield
            if self._store_failed_at and abs(now - self._store_failed_at) > STORE_FAULT_SHOWN:
                self._by_source.pop("store", None)
        except GaugeError as error:
            self._store_failed_at = now
            self.report("store", error)
