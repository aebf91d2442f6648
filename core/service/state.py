"""All that the app knows at one moment. It does no I/O but its store's, so it also serves with the app stopped."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta

import msgspec

from ..accounts.account import Account
from ..accounts.prices import Prices
from ..base.errors import GaugeError
from ..base.home import Home
from ..base.language import Words, words_for
from ..install.rivals import RESUMER
from ..providers.readings import Funds
from ..settings import Settings
from ..settings.file import load_settings
from ..storage.setup import load_setup
from ..storage.store import Store
from ..tasks.task import Task
from ..tasks.timing import Obstacle, Payer, Scene, Wait, arrange
from .account_book import Book
from .harness import Harness
from .ledger import Ledger

STORE_FAULT_SHOWN = timedelta(seconds=45)

log = logging.getLogger(__name__)
# With the app stopped there is no log, and problems are in the status.
log.addHandler(logging.NullHandler())


class State:
    def __init__(self, home: Home, store: Store) -> None:
        self.home = home
        self.store = store
        self.setup = load_setup(home)
        self.first_start = not self.setup.welcomed
        # What is wrong outside accounts and tasks, by its source.
        self.problems: dict[str, GaugeError] = {}
        self.settings = msgspec.json.decode(store.meta("settings") or "{}", type=Settings)
        self.book = Book(store, Prices())
        self.ledger = Ledger(store, self.settings.resume)
        self.harnesses: list[Harness] = []
        self.plugin_installed = False
        self.old_plugins: tuple[str, ...] = ()
        # Accounts that have a key in the keyring, and those that can be read now by any source.
        self.keyring_accounts: list[str] = []
        self.readable: set[str] = set()
        # Sessions that refused a resume for now, and those whose resume is being prepared.
        self.obstacles: dict[str, Obstacle] = {}
        self.preparing: set[str] = set()
        self.proven_at: dict[str, datetime] = {}
        self._store_failed_at: datetime | None = None

    @property
    def words(self) -> Words:
        return words_for(self.settings.language)

    def load_files(self) -> None:
        """Read the user's settings and prices. While a file is bad, the last good one stays in force."""
        with self.reporting("config"):
            before, self.settings = self.settings.balance, load_settings(self.home.config)
            self.ledger.settings = self.settings.resume
            if (before.low, before.critical) != (self.settings.balance.low, self.settings.balance.critical):
                for account in self.book.accounts.values():
                    account.record.stopped_early = False
        with self.reporting("prices"):
            self.book.prices = Prices(self.home.prices)

    @contextmanager
    def reporting(self, source: str) -> Iterator[None]:
        """Show an error from this block until the block next succeeds."""
        try:
            yield
            self.problems.pop(source, None)
        except GaugeError as error:
            self.report(source, error)

    @contextmanager
    def storing(self, now: datetime) -> Iterator[None]:
        """Carry on when the store cannot be written. Whatever was not stored is tried again."""
        try:
            yield
            if self._store_failed_at and abs(now - self._store_failed_at) > STORE_FAULT_SHOWN:
                self.problems.pop("store", None)
        except GaugeError as error:
            self._store_failed_at = now
            self.report("store", error)

    def report(self, source: str, error: GaugeError) -> None:
        known = self.problems.get(source)
        if known is None or self.words.error(known) != self.words.error(error):
            log.warning("%s", words_for("en").error(error))
        self.problems[source] = error

    def listed_accounts(self) -> dict[str, list[str]]:
        """The accounts to show, by id, each with its routes."""
        mapped = [(route, name) for (_, route), name in self.book.routes.items()]
        mapped += [pair for harness in self.harnesses for pair in harness.accounts.items()]
        listed: dict[str, list[str]] = {name: [] for name in self.keyring_accounts if name in self.book.accounts}
        for route, name in sorted(set(mapped)):
            listed.setdefault(name, []).append(route)
        return listed

    def account_of(self, task: Task) -> Account | None:
        """Whatever pays for the task's route now, so a new key is taken into account."""
        place = task.place
        same = next((h for h in self.harnesses if h.hello.pid == place.pid and h.setup), None)
        name = same.accounts.get(place.route) if same else self.book.routes.get((place.profile, place.route))
        return self.book.accounts.get(name or "")

    def harnesses_for(self, task: Task) -> list[Harness]:
        """Those that may wake the task; first the one that it ran in."""
        able = (h for h in self.harnesses if h.hello.profile == task.place.profile and h.setup and h.setup.resumable)
        return sorted(able, key=lambda harness: harness.hello.pid != task.place.pid)

    def payer(self, account: Account | None, route: str, now: datetime) -> Payer:
        if account is None:
            return Payer(f"route {route}")
        record = account.record
        if record.id not in self.readable:
            return Payer(record.id)
        level = account.level(self.settings.balance, now) if isinstance(record.reading, Funds) else "unknown"
        return Payer(
            record.id,
            level,
            account.is_checking(self.settings.balance, now),
            record.rose_at,
            record.moved_at,
            account.polled_at,
        )

    def waits(self, now: datetime) -> dict[str, Wait]:
        known: dict[tuple[str, int, str], tuple[Payer, Obstacle | None]] = {}

        def about(task: Task) -> tuple[Payer, Obstacle | None]:
            key = task.place.profile, task.place.pid, task.place.route
            if key not in known:
                harnesses = self.harnesses_for(task)
                rival = any(h.setup and RESUMER in h.setup.rivals for h in harnesses)
                obstacle: Obstacle | None = "rival" if rival else None if harnesses else "closed"
                known[key] = self.payer(self.account_of(task), task.place.route, now), obstacle
            return known[key]

        def obstacle(task: Task) -> Obstacle | None:
            found = about(task)[1]
            return None if found == "rival" and task.asked_by else found or self.obstacles.get(task.session)

        scene = Scene(lambda task: about(task)[0], obstacle, self.preparing, self.proven_at)
        return arrange(self.ledger.tasks.values(), scene, self.settings.resume, now)
