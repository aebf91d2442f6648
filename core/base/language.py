"""Sentences in the user's language, from `assets/locale/`."""

import os
import sys
import tomllib
from collections.abc import Iterable
from datetime import datetime, timedelta
from functools import cache
from pathlib import Path
from typing import Any

from .errors import GaugeError, Problem
from .home import ASSETS
from .text import one_line


class Words:
    """Looks up `section.key`. An entry with `one` and `other` is chosen by the value `count`."""

    def __init__(self, language: str) -> None:
        self.language = language
        self._sections = catalogue(language)

    def __call__(self, key: str, /, **values: object) -> str:
        section, name = key.split(".", 1)
        entry = self._sections[section][name]
        if isinstance(entry, dict):
            entry = entry["one" if values["count"] == 1 else "other"]
        return str(entry).format(**values)

    def join(self, sentences: Iterable[str]) -> str:
        """Sentences as one paragraph; empty ones are left out."""
        return self("common.between_sentences").join(sentence for sentence in sentences if sentence)

    def error(self, error: GaugeError, *, beside_field: bool = False) -> str:
        sentence = self(f"error.{error.key}", **error.details)
        if beside_field:
            return sentence
        if error.setting:
            sentence = self("common.labelled", label=one_line(error.setting, 60), text=sentence)
        if error.place:
            sentence = self("error.in_file", path=error.place[0], line=error.place[1], sentence=sentence)
        return sentence

    def problem(self, problem: Problem) -> str:
        return self(f"problem.{problem.code}", detail=problem.detail)

    def clock(self, moment: datetime, now: datetime) -> str:
        """A local time, with its date unless it is within 20 hours."""
        return self("time.near" if abs(moment - now) < timedelta(hours=20) else "time.far", at=moment.astimezone())

    def duration(self, seconds: float) -> str:
        minutes = max(1, round(seconds / 60))
        if minutes < 120:
            return self("time.minutes", count=minutes)
        if minutes < 48 * 60:
            return self("time.hours", count=round(minutes / 60))
        return self("time.days", count=round(minutes / 1440))

    def age(self, moment: datetime, now: datetime) -> str:
        seconds = (now - moment).total_seconds()
        return self("time.just_now") if seconds < 60 else self("time.ago", duration=self.duration(seconds))


def catalogue(language: str) -> dict[str, dict[str, Any]]:
    """Every sentence of a language, by section and key. A section may be spread over several files."""
    sections: dict[str, dict[str, Any]] = {}
    for path in (ASSETS / "locale" / language).glob("*.toml"):
        for name, entries in tomllib.loads(path.read_text("utf-8")).items():
            sections.setdefault(name, {}).update(entries)
    return sections


@cache
def words_for(language: str) -> Words:
    """The words for a `language` setting."""
    if language == "auto":
        return words_for("zh" if _system_locale().startswith("zh") else "en")
    return Words(language)


def _system_locale() -> str:
    for name in ("LANGUAGE", "LC_ALL", "LC_MESSAGES", "LANG"):
        if value := os.environ.get(name):
            return value
    if sys.platform == "win32":
        import ctypes
        import locale

        return locale.windows_locale.get(ctypes.windll.kernel32.GetUserDefaultUILanguage(), "")
    preferences = Path.home() / "Library/Preferences/.GlobalPreferences.plist"
    if sys.platform == "darwin" and preferences.exists():
        import plistlib

        return str(plistlib.loads(preferences.read_bytes()).get("AppleLanguages", [""])[0])
    return ""
