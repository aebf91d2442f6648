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
PACKAGE_NAME = "dsh-gauge"
MANIFEST, LOADER = "package.json", "page/loader.js"


@cache
def _files() -> dict[str, bytes]:
    """The manifest comes last, because `dsh web` does not start if it names a loader that is not there."""
    folder = PACKAGE / "plugin"
    sources = (path for path in folder.rglob("*") if path.suffix in (".css", ".js", ".json", ".mjs", ".yml"))
    names = sorted((path.relative_to(folder).as_posix() for path in sources), key=lambda name: (name == MANIFEST, name))
    return {name: (folder / name).read_bytes() for name in names}


@cache
def plugin_version() -> str:
    """A hash of the plugin's files. It names their folder, because Node caches a module by its path."""
    return hashlib.sha256(repr(_files()).encode()).hexdigest()[:12]


def _as_installed(name: str, data: bytes) -> bytes:
    """`dsh web` does not start with two packages of one name, so each version is named apart from the bundle."""
    if name not in (MANIFEST, LOADER):
        return data
    return data.replace(f'"{PACKAGE_NAME}"'.encode(), f'"{PACKAGE_NAME}-{plugin_version()}"'.encode())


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
        write_if_changed(folder / name, _as_installed(name, data))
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


def remove_with_contract(home: Home) -> None:
    """For when the app leaves this home. A copy from `dsh plugin add` stays, and must not go on asking for it."""
    home.contract.unlink(missing_ok=True)
    uninstall(home)


def set_wanted(home: Home, wanted: bool) -> None:
    """Install or uninstall, and have later starts of the app keep it that way."""
    (install if wanted else uninstall)(home)
    change_setup(home, plugin_wanted=wanted)
