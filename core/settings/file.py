"""Loading `config.toml`, and changing it without losing the user's comments or layout."""

import re
import tomllib
from collections.abc import Mapping
from decimal import Decimal
from pathlib import Path
from typing import Any, cast

from ..errors import GaugeError
from ..files import read_text, write_atomic
from ..money import Currency, linked
from . import Settings
from .schema import LEVELS, Key, from_table, key_named, read_value

MAX_KEY_DEPTH = 32


def parse_toml(text: str, path: Path) -> dict[str, Any]:
    try:
        if re.search(rf"(?m)^[ \t\[]*+(?:[\w\"' -]++\.){{{MAX_KEY_DEPTH}}}", text):
            raise RecursionError
        return tomllib.loads(text)
    except RecursionError:
        raise GaugeError("file_nesting", path=path) from None
    except ValueError as error:
        place = re.search(r" \(at (?:line (\d+), .*|end of document)\)$", str(error))
        line = place[1] if place and place[1] else len(text.splitlines())
        cause = str(error)[: place.start() if place else 80]
        raise GaugeError("file_syntax", path=path, line=line, cause=cause) from None


def load_settings(path: Path) -> Settings:
    return from_table(parse_toml(read_text(path), path))


def language_setting(path: Path) -> str:
    """The language alone, so that a mistake elsewhere in the file is reported in it."""
    try:
        return str(read_value(("language",), parse_toml(read_text(path), path).get("language", "auto")))
    except GaugeError:
        return "auto"


def change_settings(path: Path, changes: Mapping[str, object]) -> Settings:
    """Set dotted keys, all or none. `None` removes a route. A bad value in the file can be mended this way."""
    import tomlkit

    text = read_text(path)
    before = parse_toml(text, path)
    document = tomlkit.parse(text.replace("\r\n", "\n"))
    for key, value in _with_linked(_read_all(changes), before).items():
        table: Any = document
        if value is None:
            table.get("routes", {}).pop(key[1], None)
            continue
        for depth, section in enumerate(key[:-1]):
            if not isinstance(table.get(section), dict):
                is_inline = isinstance(table, tomlkit.items.InlineTable) or (depth == 1 and key[0] == "balance")
                table[section] = tomlkit.inline_table() if is_inline else tomlkit.table(section == "routes")
            table = table[section]
        name = next((name for name in table if name.lower() == key[-1].lower()), key[-1])
        table[name] = float(value) if isinstance(value, Decimal) else list(value) if isinstance(value, tuple) else value
    edited = tomlkit.dumps(document)
    settings = from_table(parse_toml(edited, path))
    write_atomic(path, (edited.replace("\n", "\r\n") if "\r\n" in text else edited).encode())
    return settings


def _read_all(changes: Mapping[str, object]) -> dict[Key, object]:
    keyed = {key_named(name): value for name, value in changes.items()}
    return {
        key: None if key[0] == "routes" and value in (None, "") else read_value(key, value)
        for key, value in keyed.items()
    }


def _with_linked(changes: dict[Key, object], before: Mapping[str, Any]) -> dict[Key, object]:
    link = ("balance", "link_currencies")
    balance = before.get("balance")
    stored = balance.get(link[1], True) if isinstance(balance, dict) else True
    converted: dict[Key, object] = {}
    if read_value(link, changes.get(link, stored)):
        for key, value in changes.items():
            if key[0] == "balance" and key[1] in LEVELS:
                amounts = linked(cast(Decimal, value), cast(Currency, key[2]))
                converted |= {(*key[:2], code): amount for code, amount in amounts.items()}
    return converted | changes
