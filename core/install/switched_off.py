"""Finding a row of the user's that switches our plugin off."""

from pathlib import Path

from ..base.files import read_text
from ..base.home import Home
from .patch_file import PatchFile, Row
from .rivals import profile_folders

# The package and the row that `dsh plugin add` brings.
BUNDLE, BUNDLE_ROW_ID = "dsh-gauge", "gauge-bundle"


def disabling_files(home: Home) -> list[Path]:
    """The patch files that leave some profile with our plugin listed but not loaded."""
    home_rows = [(home.patch, row) for row in PatchFile(home.patch).rows()]
    found = [] if profile_folders(home) else _disablers(home_rows, has_bundle=False)
    for folder in profile_folders(home):
        patch = folder / "cordis.patch.yml"
        has_bundle = f'"{BUNDLE}"' in read_text(folder / "package.json")
        # The Harness applies a profile's rows first, and the home's after them.
        found += _disablers([(patch, row) for row in PatchFile(patch).rows()] + home_rows, has_bundle=has_bundle)
    return list(dict.fromkeys(found))


def _disablers(rows: list[tuple[Path, Row]], *, has_bundle: bool) -> list[Path]:
    """A row changes only what an earlier one has inserted, and the last word counts. One working copy is enough."""
    disabled_in: dict[str, Path | None] = {BUNDLE_ROW_ID: None} if has_bundle else {}
    for path, row in rows:
        row_id, name = str(row.get("id")), str(row.get("name"))
        if name == BUNDLE or name.startswith("./gauge/plugin/"):
            disabled_in.setdefault(row_id, None)
        if row_id in disabled_in and "disabled" in row:
            disabled_in[row_id] = path if str(row["disabled"]).lower() == "true" else None
    paths = [path for path in disabled_in.values() if path]
    return paths if len(paths) == len(disabled_in) else []
