"""The user's settings, prices and setup, as they were last read."""

import msgspec

from ..accounts.prices import Prices
from ..base.home import Home
from ..settings import Settings
from ..settings.file import load_settings
from ..storage.proxy_password import without_password
from ..storage.setup import load_setup
from ..storage.store import Store
from .problems import Problems


class UserFiles:
    """While a file is bad, the last good one stays in force."""

    def __init__(self, home: Home, store: Store, problems: Problems) -> None:
        self.settings = msgspec.json.decode(store.meta("settings") or "{}", type=Settings)
        self.prices = Prices(fetched=home.public_prices)
        self.setup = load_setup(home)
        self.is_first_start = not self.setup.welcomed
        self._home, self._store, self._problems = home, store, problems

    def load_settings(self) -> None:
        with self._problems.reporting("config"):
            self.settings = load_settings(self._home.config)
        with self._problems.reporting("prices"):
            self.prices = Prices(self._home.prices, self._home.public_prices)

    def remember_settings(self) -> None:
        """For a start that finds the file bad. A password is left out."""
        public = msgspec.structs.replace(self.settings, proxy=without_password(self.settings.proxy))
        self._store.set_meta("settings", msgspec.json.encode(public).decode())

    def load_setup(self) -> None:
        self.setup = load_setup(self._home)
