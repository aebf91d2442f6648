"""The two plugins that dsh-gauge replaces, and the names that they share with it."""

from pathlib import Path

from ..base.home import Home

BALANCE, RESUMER = "your-balance", "quota-autoresume"
# A Harness row is one of them when its id or module holds the name. While it runs, these names are left to it.
SHARED_NAMES = {BALANCE: ("check_balance",), RESUMER: ("quota_autoresume", "quota-resume")}
# Marks the rows that switch them off, so that an undo finds exactly those.
OFF_MARK = "disabled: true, dsh-gauge: imported"


def profile_folders(home: Home) -> list[Path]:
    return sorted(path for path in (home.harness / "profiles").glob("*") if (path / "cordis.patch.yml").exists())


def may_be_present(home: Home) -> bool:
    """A quick look that spares most homes the YAML parser."""
    files = [home.patch, *(f / name for f in profile_folders(home) for name in ("cordis.patch.yml", "package.json"))]
    texts = b"".join(path.read_bytes() for path in files if path.is_file())
    return any(name.encode() in texts for name in SHARED_NAMES) or (home.harness / BALANCE / "config.json").exists()
