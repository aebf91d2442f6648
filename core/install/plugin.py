"""Putting the plugin into the Harness home, and taking it out."""

import hashlib
import shutil
from functools import cache
from pathlib import Path
from typing import Any

from ..base.files import read_text, write_if_changed
from ..base.home import PACKAGE, Home
from ..storage.setup import change_setup

ROW_ID = "gauge"


@cache
def _files() -> dict[str, bytes]:
    sources = sorted(path for path in (PACKAGE / "plugin").iterdir() if path.suffix in (".mjs", ".json", ".yml"))
    return {path.name: path.read_bytes() for path in sources}


def plugin_version() -> str:
    """A hash of the plugin's files. It names their folder, because Node caches a module by its path."""
    return hashlib.sha256(repr(_files()).encode()).hexdigest()[:12]


def plugin_folder(home: Home) -> Path:
    return home.plugin / plugin_version()


def _entry() -> str:
    return f"./gauge/plugin/{plugin_version()}/index.mjs"


def _is_ours(row: dict[str, Any]) -> bool:
    return str(row.get("name")).startswith("./gauge/plugin/")


def has_row(home: Home) -> bool:
    """Whether the patch file holds the row as this version writes it. It needs no YAML parser."""
    lines = read_text(home.patch).splitlines()
    return any(f"name: {_entry()}}}" in line.partition("#")[0] for line in lines)


def is_installed(home: Home) -> bool:
    from .patch_file import PatchFile

    listed = any(row.get("name") == _entry() for row in PatchFile(home.patch).rows())
    return listed and (plugin_folder(home) / "index.mjs").exists()


def install(home: Home) -> None:
    """Install or upgrade. It writes nothing if all is in place."""
    home.create()
    folder = plugin_folder(home)
    for name, data in _files().items():
        write_if_changed(folder / name, data)
    if not has_row(home) and not is_installed(home):
        from .patch_file import PatchFile

        patch = PatchFile(home.patch)
        # A running Harness loads a row's module again only if the row's id is new too.
        row_id = f"{ROW_ID}-{plugin_version()}" if any(map(_is_ours, patch.rows())) else ROW_ID
        patch.remove(_is_ours)
        patch.append(f"{{insert: [{{id: {row_id}, name: {_entry()}}}]}}")
        patch.save()
    for older in home.plugin.iterdir():
        if older != folder:
            shutil.rmtree(older, ignore_errors=True)


def uninstall(home: Home) -> None:
    from .patch_file import PatchFile

    patch = PatchFile(home.patch)
    patch.remove(_is_ours)
    patch.save()
    shutil.rmtree(home.plugin, ignore_errors=True)


def set_wanted(home: Home, wanted: bool) -> None:
    """Install or uninstall, and have later starts of the app keep it that way."""
    (install if wanted else uninstall)(home)
    change_setup(home, plugin_wanted=wanted)
