"""Loading `config.toml`, and changing it without losing the user's comments or layout."""

import re
import tomllib
from collections.abc import Mapping
from contextlib import suppress
from decimal import Decimal
from pathlib import Path
from typing import Any, cast

from ..base.errors import GaugeError
from ..base.files import read_text, write_atomic
from ..base.money import Currency, linked
from . import Settings
from .schema import AMOUNTS, Key, as_table, flatten, from_table, key_named, read_value
from .values import currency_in

MAX_KEY_DEPTH = 32
LINK = ("balance", "link_currencies")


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
    text = read_text(path)
    document = parse_toml(text, path)
    try:
        return from_table(document)
    except GaugeError as error:
        error.place = path, _line_of(error.setting, text)
        raise


def written_values(path: Path) -> dict[str, Any]:
    """What the file says, by dotted key and unchecked; nothing if it cannot be parsed."""
    try:
        return flatten(parse_toml(read_text(path), path))
    except GaugeError:
        return {}


def language_setting(path: Path) -> str:
    """The language alone, so that a mistake elsewhere in the file is reported in it."""
    try:
        return str(read_value(("language",), written_values(path).get("language", "auto")))
    except GaugeError:
        return "auto"


def change_settings(path: Path, changes: Mapping[str, object]) -> Settings:
    """Set dotted keys, all or none; `None` removes a route's key and, as its provider, the whole route.

    A file with a bad value takes only a change that mends it. If it holds another, that one is raised next.
    """
    import tomlkit

    text = read_text(path)
    before = parse_toml(text, path)
    keyed = _read_all(changes)
    try:
        in_force, mends = as_table(from_table(before)), False
    except GaugeError as error:
        in_force, mends = {}, error.setting in {".".join(key) for key in keyed}
        if not mends and error.key != "order":
            load_settings(path)
    document = tomlkit.parse(text.replace("\r\n", "\n"))
    for key, value in _with_currencies(keyed, flatten(before), in_force).items():
        _put(document, key, value)
    edited = tomlkit.dumps(document)
    try:
        from_table(parse_toml(edited, path))
    except GaugeError as error:
        if not mends or error.key in ("order", "file_syntax"):
            raise
    write_atomic(path, (edited.replace("\n", "\r\n") if "\r\n" in text else edited).encode())
    return load_settings(path)


def key_for(name: str, value: object) -> Key:
    """`limits.task`, when it is set to `¥5`, is `limits.task.CNY`."""
    currency = currency_in(value) if name.strip().lower() in AMOUNTS else None
    return key_named(f"{name.strip()}.{currency}" if currency else name)


def _line_of(setting: str, text: str) -> int:
    """Follows a dotted key down through the text. For a key that the file leaves out, as far as it gets."""
    at = 0
    for name in setting.split("."):
        if found := re.compile(rf"(?im)^[^#\n]*?(?<!\w)({re.escape(name)})[\"' \t]*[=.\]]").search(
            text, text.rfind("\n", 0, at) + 1
        ):
            at = found.start(1)
    return text.count("\n", 0, at) + 1


def _read_all(changes: Mapping[str, object]) -> dict[Key, object]:
    keyed = {key_for(name, value): value for name, value in changes.items()}
    return {
        key: None if key[0] == "routes" and value in (None, "") else read_value(key, value)
        for key, value in keyed.items()
    }


def _with_currencies(
    changes: dict[Key, object], written: dict[str, Any], in_force: dict[str, Any]
) -> dict[Key, object]:
    """Linked, a changed threshold brings the other currencies. Unlinking writes out those that were implied."""
    others: dict[Key, object] = {}
    if read_value(LINK, changes.get(LINK, written.get(".".join(LINK), True))):
        for key, value in changes.items():
            if ".".join(key[:2]) in AMOUNTS:
                amounts = linked(cast(Decimal, value), cast(Currency, key[2]))
                others |= {(*key[:2], code): amount for code, amount in amounts.items()}
    elif LINK in changes:
        given = tuple(f"{amount}." for amount in AMOUNTS if any(f"{amount}." in name for name in written))
        others = {key_named(name): amount for name, amount in in_force.items() if name.startswith(given)}
    return others | changes


def _remove_from_route(document: Any, name: str, key: str) -> None:
    import tomlkit

    with suppress(KeyError, TypeError):
        route = document["routes"][name]
        for written in [written for written in route if key in ("provider", written.lower())]:
            del document["routes"][name][written]
        route = document["routes"][name]
        if not route and "#" not in tomlkit.dumps({"route": route}):  # A table owns the comments that follow it.
            del document["routes"][name]


def _put(table: Any, key: Key, value: object) -> None:
    import tomlkit

    if value is None:
        _remove_from_route(table, key[1], key[2])
        return
    for depth, section in enumerate(key[:-1]):
        if not isinstance(table.get(section), dict):
            is_inline = isinstance(table, tomlkit.items.InlineTable) or ".".join(key[: depth + 1]) in AMOUNTS
            table[section] = tomlkit.inline_table() if is_inline else tomlkit.table(section == "routes")
        table = table[section]
    name = next((name for name in table if name.lower() == key[-1].lower()), key[-1])
    table[name] = float(value) if isinstance(value, Decimal) else list(value) if isinstance(value, tuple) else value
