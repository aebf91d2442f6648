"""All that the app knows at one moment. It does no I/O but its store's, so it also serves with the app stopped."""

from datetime import datetime

from ..accounts.account import Account
from ..base.home import Home
from ..base.language import Words, words_for
from ..install.rivals import RESUMER
from ..providers.readings import Funds
from ..settings import Settings
from ..storage.store import Store
from ..tasks.task import Task
from ..tasks.timing import Obstacle, Payer, Scene, Wait, arrange
from .account_book import AccountBook
from .harness import Harness
from .installation import Installation
from .ledger import Ledger
from .problems import Problems
from .user_files import UserFiles


class State:
    def __init__(self, home: Home, store: Store) -> None:
        self.home = home
        self.store = store
        self.problems = Problems()
        self.files = UserFiles(home, store, self.problems)
        self.installation = Installation(home, self.problems)
        self.accounts = AccountBook(store, self.files)
        self.ledger = Ledger(store, self.settings.resume)
        self.harnesses: list[Harness] = []
        # Sessions that refused a resume for now, and those whose resume is being prepared.
        self.obstacles: dict[str, Obstacle] = {}
        self.preparing: set[str] = set()
        self.proven_at: dict[str, datetime] = {}

    @property
    def settings(self) -> Settings:
        return self.files.settings

    @property
    def words(self) -> Words:
        return words_for(self.settings.language)

    def load_files(self) -> None:
        before = self.settings.balance
        self.files.load_settings()
        self.ledger.settings = self.settings.resume
        if (before.low, before.critical) != (self.settings.balance.low, self.settings.balance.critical):
            self.accounts.end_early_stops()

    def listed_accounts(self) -> dict[str, list[str]]:
        """The accounts to show, by id, each with its routes."""
        mapped = [(route, name) for (_, route), name in self.accounts.routes.items()]
        mapped += [pair for harness in self.harnesses for pair in harness.accounts.items()]
        listed: dict[str, list[str]] = {name: [] for name in self.accounts.in_keyring if name in self.accounts.by_id}
        for route, name in sorted(set(mapped)):
            listed.setdefault(name, []).append(route)
        return listed

    def account_of(self, task: Task) -> Account | None:
        """Whatever pays for the task's route now, so a new key is taken into account."""
        place = task.place
        same = next((h for h in self.harnesses if h.hello.pid == place.pid and h.setup), None)
        name = same.accounts.get(place.route) if same else self.accounts.routes.get((place.profile, place.route))
        return self.accounts.by_id.get(name or "")

    def harnesses_for(self, task: Task) -> list[Harness]:
        """Those that may wake the task; first the one that it ran in."""
        able = (h for h in self.harnesses if h.hello.profile == task.place.profile and h.setup and h.setup.resumable)
        return sorted(able, key=lambda harness: harness.hello.pid != task.place.pid)

    def payer(self, account: Account | None, route: str, now: datetime) -> Payer:
        if account is None:
            return Payer(f"route {route}")
        record = account.record
        if record.id not in self.accounts.readable:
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
