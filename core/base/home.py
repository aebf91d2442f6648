"""Where the app's files are."""

import os
from pathlib import Path

from .files import read_text, write_atomic

USUAL_HOME = "~/.dsh"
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
        """`DSH_HOME`, or else the home that the user has chosen, or else the Harness's usual one."""
        named = os.environ.get("DSH_HOME", "").strip() or read_text(_choice_file()).strip() or USUAL_HOME
        return cls(Path(named).expanduser().absolute())

    def create(self) -> None:
        """Make the app's folder, private to the user."""
        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.outbox.mkdir(mode=0o700, exist_ok=True)


def choose_home(home: Home) -> None:
    """From now on, this is the home of every command that names none."""
    write_atomic(_choice_file(), f"{home.harness}\n".encode())


def forget_choice(home: Home) -> None:
    if read_text(_choice_file()).strip() == str(home.harness):
        _choice_file().unlink()


def _choice_file() -> Path:
    return Home(Path(USUAL_HOME).expanduser()).folder / "home.txt"
