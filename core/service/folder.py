"""The app's hold on `gauge/`: its lock and its log, and putting it back if it is removed under the running app."""

import logging
from contextlib import suppress
from logging.handlers import RotatingFileHandler
from pathlib import Path

from filelock import FileLock, Timeout

from ..base.errors import GaugeError
from ..base.files import file_id, write_atomic
from ..base.home import Home
from ..storage.store import Store

LOG_BYTES = 512 * 1024


class Folder:
    def __init__(self, home: Home) -> None:
        """Raises `GaugeError("already_running")` for a second instance, before anything is touched."""
        self._home = home
        self._copies: dict[Path, bytes] = {}
        self._take()

    def close(self) -> None:
        logging.getLogger().removeHandler(self._log)
        self._log.close()
        self._lock.release()

    def copy_user_files(self) -> None:
        """Keep in memory what only the user could write again."""
        home, self._copies = self._home, {}
        for path in (home.config, home.prices, home.setup):
            with suppress(OSError):
                self._copies[path] = path.read_bytes()

    def is_lost(self) -> bool:
        """The lock is on a file that is no longer there, so it keeps nobody out."""
        return file_id(self._home.app_lock) != self._locked_file_id

    def restore(self, store: Store) -> bool:
        """Returns whether the app can go on. It cannot once the whole home is gone, or another has taken its place."""
        home = self._home
        if not home.harness.exists() or store.is_replaced():
            return False
        self.close()
        self._take()
        if not home.database.exists():
            store.write_anew()
            for path, data in self._copies.items():
                if not path.exists():
                    write_atomic(path, data)
        return True

    def _take(self) -> None:
        home = self._home
        self._lock = FileLock(home.app_lock, thread_local=False)
        try:
            home.create()
            self._lock.acquire(blocking=False)
        except Timeout:
            raise GaugeError("already_running") from None
        except OSError as error:
            raise GaugeError("file_write", path=home.folder, cause=error.strerror) from None
        self._locked_file_id = file_id(self._home.app_lock)
        self._log = RotatingFileHandler(home.log, maxBytes=LOG_BYTES, backupCount=2, encoding="utf-8", delay=True)
        self._log.setFormatter(logging.Formatter("%(asctime)s %(levelname)s %(message)s"))
        logging.getLogger().addHandler(self._log)
