"""Finding the Harness homes beside the one that is watched. Desktop wrappers keep theirs among their own data."""

import os
import sys
from pathlib import Path

from dsh_gauge.core.base.home import USUAL_HOME, Home
from dsh_gauge.core.base.language import Words

from .entry import xdg_folder

# Wrappers go by many names, but give the home one of these, in their own folder.
NAMES = ("harness", "dsh-home", "dsh")


def is_harness_home(path: Path) -> bool:
    """A Harness has run there."""
    return any(path.glob("profiles/*/cordis.patch.yml"))


def other_homes(home: Home) -> list[Home]:
    wrapped = (path for folder in _data_folders() for name in NAMES for path in folder.glob(f"*/{name}"))
    found = (Path(USUAL_HOME).expanduser(), *sorted(wrapped))
    return [Home(path) for path in found if path != home.harness and is_harness_home(path)]


def offered_home(home: Home) -> Path | None:
    """A home to move to, while no Harness has ever used this one."""
    return None if is_harness_home(home.harness) else next(iter(_unwatched(home)), None)


def advice(home: Home, words: Words) -> list[str]:
    """A sentence for each Harness that no app watches."""
    offered = offered_home(home)
    return [words("homes.offer_command" if path == offered else "homes.other", path=path) for path in _unwatched(home)]


def _unwatched(home: Home) -> list[Path]:
    return [other.harness for other in other_homes(home) if not other.plugin.exists()]


def _data_folders() -> list[Path]:
    if sys.platform == "win32":
        return [Path(os.environ[name]) for name in ("APPDATA", "LOCALAPPDATA") if name in os.environ]
    if sys.platform == "darwin":
        return [Path.home() / "Library/Application Support"]
    return [xdg_folder("XDG_CONFIG_HOME", ".config"), xdg_folder("XDG_DATA_HOME", ".local/share")]
