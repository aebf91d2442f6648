"""The sentences under `[installer]` in `assets/locale/`, as NSIS language strings."""

import tomllib
from pathlib import Path

NSIS_LANGUAGES = {"en": "LANG_ENGLISH", "zh": "LANG_SIMPCHINESE"}


def write(locale: Path, version: str, path: Path) -> None:
    """A sentence's `{path}` is filled from the NSIS variable `$Path` when it is shown."""
    lines = []
    for language, constant in NSIS_LANGUAGES.items():
        purpose = _section(locale / language / "notices.toml", "welcome")["purpose"]
        texts = _section(locale / language / "installer.toml", "installer") | {"purpose": purpose}
        for name, text in texts.items():
            quoted = text.replace("$", "$$").replace('"', '$\\"').format(version=version, path="$Path")
            lines.append(f'LangString {name} ${{{constant}}} "{quoted}"\n')
    path.write_text("".join(lines), "utf-8")


def _section(path: Path, name: str) -> dict[str, str]:
    return dict(tomllib.loads(path.read_text("utf-8"))[name])
