"""Where the app's files are."""

import os
from pathlib import Path

PACKAGE = Path(__file__).parent.parent.parent
ASSETS = PACKAGE / "assets"


class Home:
    """The files of one Harness home."""

    def __init__(self, harness: Path) -> None:
        self.harness = harness
        self.patch = harness / "cordis.patch.yml"
        self.folder = harness / "gauge"
        self.config = self.folder / "config.toml"
        self.prices = self.folder / "prices.toml"
        self.public_prices = self.folder / "public_prices.json"
        self.database = self.folder / "state.db"
        self.log = self.folder / "gauge.log"
        self.outbox = self.folder / "outbox"
        self.endpoint = self.folder / "endpoint.json"
        self.contract = self.folder / "agent.json"
        self.start_order = self.folder / "start.json"
        self.setup = self.folder / "setup.json"
        self.plugin = self.folder / "plugin"
        self.app_lock = self.folder / "app.lock"
        self.window_lock = self.folder / "window.lock"

    @classmethod
    def from_environment(cls) -> "Home":
        return cls(Path(os.environ.get("DSH_HOME", "").strip() or "~/.dsh").expanduser().absolute())

    def create(self) -> None:
        """Make the app's folder, private to the user."""
        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.outbox.mkdir(mode=0o700, exist_ok=True)
