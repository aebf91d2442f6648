"""Finding the Harness homes that desktop wrappers keep among their own data."""

import os
import sys
from pathlib import Path

from dsh_gauge.core.base.home import Home

from .entry import xdg_folder

# Wrappers go by many names, but give the home one of these, in their own folder.
NAMES = ("harness", "dsh-home", "dsh")


def is_harness_home(path: Path) -> bool:
    """A Harness has run there."""
    return any(path.glob("profiles/*/cordis.patch.yml"))


def other_homes(home: Home) -> list[Path]:
    """Those that have a plugin of ours are served already, or the user has seen to them."""
    found = (path for folder in _data_folders() for name in NAMES for path in folder.glob(f"*/{name}"))
    return sorted(
        path for path in found if path != home.harness and is_harness_home(path) and not Home(path).plugin.exists()
    )


def offered_home(home: Home) -> Path | None:
    """A wrapper's home to move to, while no Harness has ever used this one."""
    return None if is_harness_home(home.harness) else next(iter(other_homes(home)), None)


def _data_folders() -> list[Path]:
    if sys.platform == "win32":
        return [Path(os.environ[name]) for name in ("APPDATA", "LOCALAPPDATA") if name in os.environ]
    if sys.platform == "darwin":
        return [Path.home() / "Library/Application Support"]
    return [xdg_folder("XDG_CONFIG_HOME", ".config"), xdg_folder("XDG_DATA_HOME", ".local/share")]
