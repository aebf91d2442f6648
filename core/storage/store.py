"""`state.db`: tasks, accounts and history in SQLite."""

import os
import sqlite3
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import closing, contextmanager, nullcontext, suppress
from datetime import datetime
from pathlib import Path
from typing import Literal

import msgspec

from ..accounts.account import AccountRecord
from ..base.errors import GaugeError
from ..base.files import file_id, set_aside
from ..tasks.outcomes import Outcome
from ..tasks.standing import Standing
from ..tasks.task import Task
from . import history
from .history import Entry

# One script per format version; the file's `user_version` says how many have run. Never edit a released one.
MIGRATIONS = (
    """
    CREATE TABLE meta (key TEXT PRIMARY KEY, value TEXT NOT NULL);
    CREATE TABLE tasks (session TEXT PRIMARY KEY, body TEXT NOT NULL);
    CREATE TABLE sessions (
        session TEXT PRIMARY KEY, turn INTEGER NOT NULL, ended_at TEXT NOT NULL, attempted_at TEXT
    ) WITHOUT ROWID;
    CREATE TABLE accounts (id TEXT PRIMARY KEY, body TEXT NOT NULL);
    CREATE TABLE routes (
        profile TEXT NOT NULL, route TEXT NOT NULL, account TEXT NOT NULL, PRIMARY KEY (profile, route)
    ) WITHOUT ROWID;
    CREATE TABLE readings (
        account TEXT NOT NULL, at INTEGER NOT NULL, unit TEXT NOT NULL, value REAL NOT NULL,
        PRIMARY KEY (account, at)
    ) WITHOUT ROWID;
    CREATE TABLE events (
        at INTEGER NOT NULL, kind TEXT NOT NULL, account TEXT NOT NULL, session TEXT NOT NULL,
        title TEXT NOT NULL, route TEXT NOT NULL, detail TEXT NOT NULL
    );
    CREATE INDEX events_by_time ON events (at);
    CREATE TABLE spend (
        day TEXT NOT NULL, account TEXT NOT NULL, currency TEXT NOT NULL, session TEXT NOT NULL,
        title TEXT NOT NULL, nanos INTEGER NOT NULL, steps INTEGER NOT NULL,
        PRIMARY KEY (day, account, currency, session)
    ) WITHOUT ROWID;
    """,
    """
    UPDATE tasks SET body = task_of_format_1(body);
    DROP TABLE sessions;
    CREATE TABLE standings (session TEXT PRIMARY KEY, body TEXT NOT NULL, has_detour INTEGER, day TEXT) WITHOUT ROWID;
    CREATE INDEX standings_with_detours ON standings (session) WHERE has_detour;
    CREATE TABLE outcomes (session TEXT PRIMARY KEY, body TEXT NOT NULL) WITHOUT ROWID;
    CREATE TABLE openings (opening TEXT PRIMARY KEY, last_order INTEGER NOT NULL, day TEXT NOT NULL) WITHOUT ROWID;
    """
    + history.UPGRADE_TO_2,
)

RouteKey = tuple[str, str]


class Store:
    """Writes raise `GaugeError` when they could not be stored, and then change nothing."""

    def __init__(self, connection: sqlite3.Connection, path: Path) -> None:
        self.db = connection
        self.path = path
        self.set_aside: Path | None = None
        self._file_id = file_id(path)

    @classmethod
    def open(cls, path: Path, now: datetime) -> "Store":
        """For the app. A damaged file is set aside, with the tasks that can still be read carried over."""
        aside, saved = None, []
        with _translated(path):
            if path.exists() and not _is_sound(path):
                saved = _salvage(path)
                aside = set_aside(path, now)
                for suffix in ("-wal", "-shm"):
                    with suppress(FileNotFoundError):
                        Path(f"{path}{suffix}").rename(f"{aside}{suffix}")
            if not path.exists():
                _create(path, _migrate)
            store = cls(_for_writing(path), path)
            _migrate(store.db)
        store.set_aside = aside
        if saved:
            store.save_tasks({task.session: task for task in saved}, {}, [], durable=True)
        return store

    @classmethod
    @contextmanager
    def reader(cls, path: Path) -> Iterator["Store"]:
        """For any other process. It never writes: an older file is migrated in memory, and a missing one is empty."""
        with _translated(path), closing(_read_only(path) if path.exists() else sqlite3.connect(":memory:")) as db:
            if path.exists() and _version(db, path) == len(MIGRATIONS):
                yield cls(db, path)
            else:
                with closing(_migrated_copy(db)) as copy:
                    yield cls(copy, path)

    def is_replaced(self) -> bool:
        return file_id(self.path) not in (None, self._file_id)

    def write_anew(self) -> None:
        """The file has been removed. What it held can still be read through the open connection."""
        with _translated(self.path):
            _create(self.path, self.db.backup)
            self.db.close()
            self.db, self._file_id = _for_writing(self.path), file_id(self.path)

    def close(self) -> None:
        self.db.close()

    @contextmanager
    def writing(self, *, durable: bool = False) -> Iterator[sqlite3.Connection]:
        """One transaction. Only what must survive a power cut waits for the disk."""
        with _translated(self.path):
            self.db.execute(f"PRAGMA synchronous={'FULL' if durable else 'NORMAL'}")
            with self.db:
                yield self.db

    def meta(self, key: str) -> str | None:
        row = self.db.execute("SELECT value FROM meta WHERE key = ?", (key,)).fetchone()
        return row[0] if row else None

    def set_meta(self, key: str, value: str) -> None:
        if self.meta(key) != value:
            with self.writing(durable=True) as db:
                db.execute("REPLACE INTO meta VALUES (?, ?)", (key, value))

    def salt(self) -> str:
        """What account ids are hashed with."""
        salt = self.meta("salt") or os.urandom(16).hex()
        self.set_meta("salt", salt)
        return salt

    def tasks(self) -> list[Task]:
        return [msgspec.json.decode(body, type=Task) for (body,) in self.db.execute("SELECT body FROM tasks")]

    def last_order(self, opening: str) -> int:
        """The number of the last report stored from one stay of a session, or of the last call from one Harness."""
        row = self.db.execute("SELECT last_order FROM openings WHERE opening = ?", (opening,)).fetchone()
        return row[0] if row else 0

    def save_tasks(
        self, tasks: Mapping[str, Task | None], orders: Mapping[str, int], entries: Iterable[Entry], *, durable: bool
    ) -> None:
        """Store tasks (None removes one) together with the reports behind them and their history."""
        with self.writing(durable=durable) as db:
            _put(db, "tasks", tasks)
            db.executemany("REPLACE INTO openings VALUES (?, ?, date())", orders.items())
            history.add_entries(db, entries)

    def outcomes(self) -> list[Outcome]:
        return [msgspec.json.decode(body, type=Outcome) for (body,) in self.db.execute("SELECT body FROM outcomes")]

    def save_outcomes(self, outcomes: Mapping[str, Outcome | None]) -> None:
        with self.writing() as db:
            _put(db, "outcomes", outcomes)

    def standing(self, session: str) -> Standing | None:
        """One that cannot be read is lost, which only takes back what the user had lifted."""
        row = self.db.execute("SELECT body FROM standings WHERE session = ?", (session,)).fetchone()
        with suppress(msgspec.DecodeError):
            return msgspec.json.decode(row[0], type=Standing) if row else None
        return None

    def standings_with_detours(self) -> dict[str, Standing]:
        rows = self.db.execute("SELECT session, body FROM standings WHERE has_detour")
        return {session: msgspec.json.decode(body, type=Standing) for session, body in rows}

    def save_standings(self, standings: Mapping[str, Standing]) -> None:
        rows = [(name, msgspec.json.encode(one).decode(), bool(one.detour)) for name, one in standings.items()]
        with self.writing() as db:
            db.executemany("REPLACE INTO standings VALUES (?, ?, ?, date())", rows)

    def accounts(self) -> list[AccountRecord]:
        rows = self.db.execute("SELECT body FROM accounts ORDER BY rowid")
        return [msgspec.json.decode(body, type=AccountRecord) for (body,) in rows]

    def save_account(self, record: AccountRecord) -> None:
        with self.writing() as db:
            db.execute(
                "INSERT INTO accounts VALUES (?, ?) ON CONFLICT DO UPDATE SET body = excluded.body",
                (record.id, msgspec.json.encode(record).decode()),
            )

    def routes(self) -> dict[RouteKey, str]:
        """The account behind each profile's routes, as last reported."""
        return {(profile, route): account for profile, route, account in self.db.execute("SELECT * FROM routes")}

    def save_routes(self, routes: Mapping[RouteKey, str]) -> None:
        with self.writing() as db:
            db.execute("DELETE FROM routes")
            db.executemany("INSERT INTO routes VALUES (?, ?, ?)", [(*key, account) for key, account in routes.items()])

    def prune(self, now: datetime) -> None:
        with self.writing() as db:
            history.prune(db, now)
            db.execute("DELETE FROM openings WHERE day < date('now', '-30 days')")
            db.execute("DELETE FROM standings WHERE day < date('now', '-90 days')")


def _put(db: sqlite3.Connection, table: Literal["tasks", "outcomes"], bodies: Mapping[str, object]) -> None:
    """None removes a session's row."""
    for session, body in bodies.items():
        if body:
            db.execute(f"REPLACE INTO {table} VALUES (?, ?)", (session, msgspec.json.encode(body).decode()))
        else:
            db.execute(f"DELETE FROM {table} WHERE session = ?", (session,))


@contextmanager
def _translated(path: Path) -> Iterator[None]:
    try:
        yield
    except (sqlite3.OperationalError, OSError) as error:
        raise GaugeError("store", path=path, cause=getattr(error, "strerror", None) or error) from None
    except (sqlite3.DatabaseError, msgspec.DecodeError):
        raise GaugeError("store_damaged", path=path) from None


def _read_only(path: Path) -> sqlite3.Connection:
    return sqlite3.connect(f"{path.as_uri()}?mode=ro", uri=True, timeout=2)


def _create(path: Path, fill: Callable[[sqlite3.Connection], None]) -> None:
    """It is built under another name, so that a `state.db` without tables is always a damaged one."""
    draft = path.with_suffix(".new")
    draft.unlink(missing_ok=True)
    draft.touch(mode=0o600)
    with closing(sqlite3.connect(draft)) as new:
        fill(new)
    draft.replace(path)


def _for_writing(path: Path) -> sqlite3.Connection:
    db = sqlite3.connect(path, timeout=2, check_same_thread=False)
    db.executescript(
        "PRAGMA journal_mode=WAL; PRAGMA cache_size=-512; PRAGMA wal_autocheckpoint=200; PRAGMA secure_delete=FAST"
    )
    return db


def _version(db: sqlite3.Connection, path: Path) -> int:
    version: int = db.execute("PRAGMA user_version").fetchone()[0]
    if version > len(MIGRATIONS):
        raise GaugeError("store_newer", path=path)
    if version < 1:
        raise sqlite3.DatabaseError
    return version


def _migrate(db: sqlite3.Connection) -> None:
    done = db.execute("PRAGMA user_version").fetchone()[0]
    db.create_function("task_of_format_1", 1, lambda body: msgspec.json.encode(_task_of_format_1(body)).decode())
    for version, script in enumerate(MIGRATIONS[done:], done + 1):
        db.executescript(f"BEGIN; {script} PRAGMA user_version={version}; COMMIT")


def _task_of_format_1(body: str) -> Task:
    from .format_1 import read_task

    return read_task(body)


def _migrated_copy(db: sqlite3.Connection) -> sqlite3.Connection:
    copy = sqlite3.connect(":memory:")
    db.backup(copy)
    _migrate(copy)
    return copy


def _is_sound(path: Path) -> bool:
    """Looks without writing. A lock or a full disk is no damage, and is raised."""
    try:
        with closing(_read_only(path)) as db:
            is_current = _version(db, path) == len(MIGRATIONS)
            with nullcontext(db) if is_current else closing(_migrated_copy(db)) as current:
                store = Store(current, path)
                for read in (store.tasks, store.accounts, store.outcomes, store.standings_with_detours):
                    read()
            return bool(db.execute("PRAGMA quick_check(1)").fetchone()[0] == "ok")
    except sqlite3.OperationalError as error:
        if getattr(error, "sqlite_errorcode", sqlite3.SQLITE_ERROR) != sqlite3.SQLITE_ERROR:
            raise
        return False
    except (sqlite3.DatabaseError, msgspec.DecodeError, UnicodeDecodeError):
        return False


def _salvage(path: Path) -> list[Task]:
    tasks = []
    with suppress(sqlite3.DatabaseError), closing(_read_only(path)) as db:
        is_format_1 = db.execute("PRAGMA user_version").fetchone()[0] == 1
        for (body,) in db.execute("SELECT body FROM tasks"):
            with suppress(msgspec.DecodeError, TypeError):
                tasks.append(_task_of_format_1(body) if is_format_1 else msgspec.json.decode(body, type=Task))
    return tasks
