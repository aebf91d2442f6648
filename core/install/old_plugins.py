"""Moving over from the two old plugins: their settings and tasks come here, and their rows are switched off."""

import json
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import Annotated, Any, TypeVar

import msgspec
from msgspec import Meta, Struct

from ..base import json_limits
from ..base.errors import GaugeError
from ..base.files import read_text
from ..base.home import Home
from ..base.language import Words
from ..failures.failure import Failure
from ..settings.file import change_settings, load_settings
from ..storage import outbox
from ..storage.setup import change_setup, load_setup
from ..tasks.facts import Count, Ending, Name, Place, Report
from .patch_file import PatchFile, Row
from .rivals import BALANCE, OFF_MARK, RESUMER, SHARED_NAMES, profile_folders

T = TypeVar("T")

_BUNDLES = {BALANCE: ("dsh-your-balance", "dsh-your-balance"), RESUMER: ("@local/dsh-quota-autoresume", RESUMER)}
_RESUME_KEYS = {
    "enabled": "resume.enabled",
    "resetHours": "resume.reset_hours",
    "resumeMessage": "resume.message",
    "detectAllErrors": "resume.all_errors",
    "maxAttempts": "resume.max_attempts",
    "quotaPatterns": "resume.patterns",
}


class _BalanceConfig(Struct, rename="camel"):
    auto_inject: bool | None = None
    auto_convert: bool | None = None
    thresholds: dict[str, dict[str, float | str]] = {}


class _Parked(Struct, rename="camel"):
    session_id: Name
    parked_at: Annotated[float, Meta(ge=0, le=1e13)]
    attempts: Count = 0
    reason: str = ""


class _ResumerState(Struct):
    parked: list[_Parked] = []


@dataclass
class OldPlugin:
    """One of the two, as one patch file sets it up."""

    name: str
    row_id: str
    patch: Path
    profile: str
    folder: Path
    config: dict[str, Any] = field(default_factory=dict)
    enabled: bool = True


@dataclass
class Imported:
    """`skipped` has what could not be read. It is still in the old plugin's own files."""

    settings: list[str] = field(default_factory=list)
    tasks: int = 0
    plugins: list[str] = field(default_factory=list)
    skipped: list[GaugeError] = field(default_factory=list)

    def attempt(self, work: Callable[[], T]) -> T | None:
        try:
            return work()
        except GaugeError as error:
            self.skipped.append(error)
            return None

    def sentences(self, words: Words) -> list[str]:
        if not (self.settings or self.plugins or self.skipped):
            return [words("cli.nothing_to_import")]
        said = [words("cli.imported", settings=", ".join(self.settings) or 0, tasks=self.tasks)]
        said += [words("cli.skipped", cause=words.error(error)) for error in self.skipped]
        return said + ([words("cli.switched_off", names=", ".join(self.plugins))] if self.plugins else [])


def find(home: Home) -> list[OldPlugin]:
    """The old plugins that a Harness would load."""
    return [plugin for plugin in _all(home) if plugin.enabled]


def import_all(home: Home) -> Imported:
    """A plugin that is switched off is not imported again, so later changes to the settings stay."""
    plugins, done = find(home), Imported()
    patterns = list(load_settings(home.config).resume.patterns)
    home.create()

    def take(changes: dict[str, object]) -> None:
        if changes and done.attempt(partial(change_settings, home.config, changes)) is not None:
            done.settings += [key for key in changes if key not in done.settings]

    # Its settings outlive the balance plugin itself, and then are taken once.
    if any(plugin.name == BALANCE for plugin in plugins) or not load_setup(home).imported:
        take(done.attempt(lambda: _balance_settings(home.harness / BALANCE / "config.json")) or {})
    for plugin in plugins:
        if plugin.name == RESUMER:
            for key, value in plugin.config.items():
                if key == "quotaPatterns" and isinstance(value, list):
                    value = patterns = patterns + [pattern for pattern in value if pattern not in patterns]
                if key in _RESUME_KEYS and value is not None:
                    take({_RESUME_KEYS[key]: value})
            for report in done.attempt(partial(_tasks, plugin)) or ():
                done.tasks += 1
                outbox.post(home.outbox, f"imported-{report.at.timestamp():.0f}-{done.tasks}", report)
        patch = PatchFile(plugin.patch)
        patch.append(f"{{id: {json.dumps(plugin.row_id)}, {OFF_MARK}}}")
        patch.save()
    done.plugins = sorted({plugin.name for plugin in plugins})
    change_setup(home, imported=not done.skipped)
    return done


def undo(home: Home) -> int:
    """Switch the old plugins back on; returns the number of files changed. Their own files were never touched."""
    changed = 0
    for path in (home.patch, *(folder / "cordis.patch.yml" for folder in profile_folders(home))):
        patch = PatchFile(path)
        patch.remove(lambda row: row.get("dsh-gauge") == "imported")
        changed += patch.save()
    return changed


def _all(home: Home) -> Iterator[OldPlugin]:
    home_rows = list(PatchFile(home.patch).rows())
    for name in SHARED_NAMES:
        if any(name in str(row.get("name")) for row in home_rows):
            yield from _from_rows(name, home_rows, home.patch, "web", bundled=False)
            continue
        for folder in profile_folders(home):
            patch = folder / "cordis.patch.yml"
            bundled = _BUNDLES[name][0] in read_text(folder / "package.json")
            yield from _from_rows(name, list(PatchFile(patch).rows()), patch, folder.name, bundled=bundled)


def _from_rows(name: str, rows: list[Row], patch: Path, profile: str, *, bundled: bool) -> Iterator[OldPlugin]:
    package, row_id = _BUNDLES[name]
    named = [row for row in rows if name in f"{row.get('id')} {row.get('name')}" and row.get("id")]
    if not named and not bundled:
        return
    plugin = OldPlugin(
        name, named[0]["id"] if named else row_id, patch, profile, patch.parent / "node_modules" / package
    )
    for row in rows:
        if row.get("id") == plugin.row_id:
            if re.match(r"\.|/|[A-Za-z]:", str(row.get("name"))):
                module = patch.parent / row["name"]
                plugin.folder = module if module.is_dir() else module.parent
            if isinstance(row.get("config"), dict):
                plugin.config = row["config"]
            if "disabled" in row:
                plugin.enabled = str(row["disabled"]).lower() != "true"
    yield plugin


def _read_json(path: Path, shape: type[T]) -> T:
    try:
        return json_limits.decode((read_text(path) if path.exists() else "{}").encode(), shape, strict=False)
    except msgspec.DecodeError as error:
        raise GaugeError("file_value", path=path, cause=error) from None


def _balance_settings(path: Path) -> dict[str, object]:
    config = _read_json(path, _BalanceConfig)
    changes: dict[str, object] = {
        f"balance.{level}.{code}": amount
        for level, amounts in config.thresholds.items()
        for code, amount in amounts.items()
    }
    if config.auto_inject is not None:
        changes["balance.snapshots"] = "every-step" if config.auto_inject else "off"
    if config.auto_convert is not None:
        changes["balance.link_currencies"] = config.auto_convert
    return changes


def _tasks(plugin: OldPlugin) -> list[Report]:
    reports = []
    for task in _read_json(plugin.folder / "state.json", _ResumerState).parked:
        fields = dict(re.findall(r"\b(code|status)=(\w+)", task.reason.partition("message=")[0]))
        status = int(fields["status"]) if re.fullmatch(r"\d{3}", fields.get("status", "")) else None
        failure = Failure(task.reason.partition("message=")[2] or task.reason, fields.get("code", ""), status)
        at = datetime.fromtimestamp(task.parked_at / 1000, UTC)
        # They record no turn. Turn 0 makes the plugin read the session's tail from the time of the stop.
        reports.append(
            Report(
                task.session_id,
                at,
                Place(plugin.profile),
                opening=f"imported {task.session_id[:400]} {task.parked_at}",
                order=1,
                ending=Ending("imported", failure=failure),
                attempts=task.attempts,
            )
        )
    return reports
