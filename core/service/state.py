"""The parts of the app's state. Each has one owner, and none needs a socket, so they serve with the app stopped too."""

from ..accounts.account import Account
from ..base.home import Home
from ..base.language import Words, words_for
from ..providers import PROVIDERS
from ..settings import Settings
from ..storage.store import Store
from ..tasks.facts import Place
from .account_book import AccountBook
from .caps import Caps
from .harnesses import Harnesses
from .installation import Installation
from .outcome_book import OutcomeBook
from .problems import Problems
from .standings import Standings
from .task_book import TaskBook
from .user_files import UserFiles


class State:
    def __init__(self, home: Home, store: Store) -> None:
        self.home = home
        self.store = store
        self.problems = Problems()
        self.files = UserFiles(home, store, self.problems)
        self.installation = Installation(home, self.problems)
        self.accounts = AccountBook(store, self.files)
        self.outcomes = OutcomeBook(store)
        self.tasks = TaskBook(store, self.files, self.outcomes)
        self.standings = Standings(store)
        self.caps = Caps(self.files, self.accounts, self.tasks, self.standings)
        self.harnesses = Harnesses()

    @property
    def settings(self) -> Settings:
        return self.files.settings

    @property
    def words(self) -> Words:
        return words_for(self.settings.language)

    def load_files(self) -> None:
        before = self.settings.balance
        self.files.load_settings()
        if (before.low, before.critical) != (self.settings.balance.low, self.settings.balance.critical):
            self.accounts.end_early_stops()

    def save(self) -> None:
        """The tasks go last, since they carry the record of which reports and calls have been taken."""
        self.standings.save()
        self.outcomes.save()
        self.accounts.write_spend()
        self.tasks.save()

    def listed_accounts(self) -> dict[str, list[str]]:
        """The accounts to show, by id, each with its routes."""
        mapped = [(route, name) for (_, route), name in self.accounts.routes.items()]
        mapped += [pair for harness in self.harnesses for pair in harness.accounts.items()]
        listed: dict[str, list[str]] = {name: [] for name in self.accounts.in_keyring if name in self.accounts.by_id}
        for route, name in sorted(set(mapped)):
            listed.setdefault(name, []).append(route)
        return listed

    def account_at(self, place: Place, route: str) -> Account | None:
        """Whatever pays for the route now, so a new key is taken into account. Nothing pays for a free model."""
        harness = self.harnesses.at(place)
        name = (
            harness.accounts.get(route)
            if harness and harness.setup
            else self.accounts.routes.get((place.profile, route))
        )
        account = self.accounts.by_id.get(name or "")
        is_free = account and route == place.route and PROVIDERS[account.record.provider].is_free(place.model)
        return None if is_free else account
