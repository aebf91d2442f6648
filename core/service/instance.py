"""Starting the app: one per Harness home, with its log and its store."""

import logging
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from datetime import UTC, datetime

from .. import VERSION
from ..base.home import Home
from ..storage.store import Store
from .app import App
from .folder import Folder
from .lifetime import Start
from .state import State


@contextmanager
def open_app(
    home: Home, clock: Callable[[], datetime] = lambda: datetime.now(UTC), start: Start | None = None
) -> Iterator[App]:
    """Raises `GaugeError("already_running")` for a second instance, before anything is touched."""
    logging.raiseExceptions = False  # A full disk is reported once, not with every line that could not be logged.
    logging.getLogger("dsh_gauge").setLevel(logging.INFO)
    with closing(Folder(home)) as folder, closing(Store.open(home.database, clock())) as store:
        logging.getLogger(__name__).info("dsh-gauge %s starts", VERSION)
        yield App(State(home, store), folder, start or Start(), clock)
