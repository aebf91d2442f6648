"""The user's PATH in the registry. NSIS would cut a long one short. Its other entries and its type stay as they are."""

import sys
import winreg
from pathlib import Path

assert sys.platform == "win32"  # This tells mypy to check the file only for Windows.


def add(folder: Path) -> None:
    if ";" in str(folder):  # That would make two entries.
        sys.exit(1)
    with winreg.CreateKey(winreg.HKEY_CURRENT_USER, "Environment") as key:
        value, kind = _read(key)
        entries = value.split(";")
        if folder not in map(Path, entries):
            # If PATH ends in a semicolon, it still does afterwards.
            entries.insert(len(entries) if entries[-1] else -1, str(folder))
            winreg.SetValueEx(key, "Path", 0, kind, ";".join(entries))


def remove(folder: Path) -> None:
    with winreg.CreateKey(winreg.HKEY_CURRENT_USER, "Environment") as key:
        value, kind = _read(key)
        rest = ";".join(entry for entry in value.split(";") if Path(entry) != folder)
        if rest:
            winreg.SetValueEx(key, "Path", 0, kind, rest)
        elif value:
            winreg.DeleteValue(key, "Path")


def _read(key: winreg.HKEYType) -> tuple[str, int]:
    try:
        return winreg.QueryValueEx(key, "Path")
    except FileNotFoundError:
        return "", winreg.REG_EXPAND_SZ
