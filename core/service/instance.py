"""Starting the app: one per Harness home, with its log and its store."""

import logging
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from datetime import UTC, datetime
from logging.handlers import RotatingFileHandler

from filelock import FileLock, Timeout

from .. import VERSION
from ..base.errors import GaugeError
from ..base.home import Home
from ..storage.store import Store
from .app import App
from .state import State

LOG_BYTES = 512 * 1024


@contextmanager
def open_app(home: Home, clock: Callable[[], datetime] = lambda: datetime.now(UTC)) -> Iterator[App]:
    """Raises `GaugeError("already_running")` for a second instance, before anything is touched."""
    lock = FileLock(home.app_lock, thread_local=False)
    try:
        home.create()
        lock.acquire(blocking=False)
    except Timeout:
        raise GaugeError("already_running") from None
    except OSError as error:
        raise GaugeError("file_write", path=home.folder, cause=error.strerror) from None
    handler = RotatingFileHandler(home.log, maxBytes=LOG_BYTES, backupCount=2, encoding="utf-8", delay=True)
    handler.setFormatter(logging.Formatter("%(asctime)s %(levelname)s %(message)s"))
    logging.raiseExceptions = False  # A full disk is reported once, not with every line that could not be logged.
    root = logging.getLogger()
    root.addHandler(handler)
    logging.getLogger("dsh_gauge").setLevel(logging.INFO)
    try:
        with closing(Store.open(home.database, clock())) as store:
            logging.getLogger(__name__).info("dsh-gauge %s starts", VERSION)
            yield App(State(home, store), clock)
    finally:
        root.removeHandler(handler)
        handler.close()
        lock.release()
