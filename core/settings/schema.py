"""From a table of dotted keys to checked `Settings`, and back."""

from collections.abc import Mapping
from decimal import Decimal
from functools import partial
from typing import Any

import msgspec

from ..base.errors import GaugeError
from ..base.money import CURRENCIES, linked, show
from . import CUSTOM_PROVIDER, RouteSettings, Settings, route_values, values

Key = tuple[str, ...]
# The settings that hold an amount in each currency.
AMOUNTS = ("balance.low", "balance.critical", "limits.task", "limits.day", "limits.alarm")

_READERS: dict[str, values.Reader] = {
    "language": values.choice("auto", "en", "zh"),
    "notifications": values.switch,
    "start_with_harness": values.switch,
    "keep_awake": values.switch,
    "proxy": values.proxy,
    "balance.snapshots": values.choice("every-step", "on-change", "off"),
    "balance.guard": values.switch,
    "balance.link_currencies": values.switch,
    **{f"{name}.{code}": partial(values.amount, currency=code) for name in AMOUNTS for code in CURRENCIES},
    "balance.plan_low_percent": values.whole(99, "%"),
    "resume.enabled": values.switch,
    "resume.reset_hours": values.hours,
    "resume.message": values.message,
    "resume.all_errors": values.switch,
    "resume.max_attempts": values.whole(1_000_000),
    "resume.patterns": values.patterns,
    "resume.scripts": values.choice("brief", "wait", "fail"),
    "resume.interrupted": values.choice("ask", "auto"),
    "resume.fallback": values.model_names,
    "limits.off_peak_only": values.switch,
}
_BY_LOWER_CASE = {name.lower(): name for name in _READERS}


def key_named(name: str) -> Key:
    """The key that a dotted name means. A route's name may itself hold dots."""
    route, _, last = name.removeprefix("routes.").rpartition(".")
    is_route = name.startswith("routes.") and bool(route)
    if is_route and last.lower() in route_values.READERS:
        return "routes", route, last.lower()
    if known := _BY_LOWER_CASE.get(name.strip().lower()):
        return tuple(known.split("."))
    from difflib import get_close_matches

    if is_route and (near := get_close_matches(last[:80], route_values.READERS, 1, 0.7)):
        raise GaugeError("misspelt_setting", name, near=near[0])
    if name.strip().lower() in AMOUNTS:
        raise GaugeError("amount_needs_currency", name, name=name.strip().lower())
    if near := get_close_matches(name[:80], _READERS, 1, 0.75):
        raise GaugeError("misspelt_setting", name, near=near[0])
    if name.lower().endswith(("key", "token")):
        raise GaugeError("key_in_file", name)
    if is_route:
        raise GaugeError("unknown_route_setting", name, keys=", ".join(route_values.READERS))
    raise GaugeError("unknown_setting", name)


def read_value(key: Key, value: object) -> object:
    try:
        if key[0] == "routes":
            return route_values.READERS[key[2]](value)
        return _READERS[".".join(key)](value)
    except GaugeError as error:
        error.setting = ".".join(key)
        raise


def read_route(name: str, table: Mapping[str, object]) -> RouteSettings:
    """Check one `[routes.NAME]`. One that names no provider describes a balance."""
    keys = {key_named(f"routes.{name}.{key}"): value for key, value in table.items()}
    given = {key[2]: read_value(key, value) for key, value in keys.items()}
    route = msgspec.convert({"provider": CUSTOM_PROVIDER} | given, RouteSettings)
    if route.provider != CUSTOM_PROVIDER and (unused := [key for key in given if key != "provider"]):
        raise GaugeError("route_not_custom", f"routes.{name}.{unused[0]}", provider=route.provider)
    return route


def check_descriptions(settings: Settings) -> None:
    """Raises for half a description. The file may hold one, because `config set` writes one key at a time."""
    for name, route in settings.routes.items():
        if route.lacking:
            raise GaugeError("route_incomplete", f"routes.{name}", keys=", ".join(route.lacking))


def flatten(table: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    found: dict[str, Any] = {}
    for name, value in table.items():
        found |= flatten(value, f"{prefix}{name}.") if isinstance(value, dict) else {prefix + name: value}
    return found


def as_table(settings: Settings) -> dict[str, Any]:
    """Every setting by its dotted name."""
    return flatten(msgspec.to_builtins(settings, builtin_types=(Decimal,)))


def from_table(document: Mapping[str, Any]) -> Settings:
    """Check a parsed file. A threshold that it gives in some currencies only is completed in the others."""
    tree: dict[str, Any] = {}
    for name, value in flatten(document).items():
        *sections, last = key = key_named(name)
        table = tree
        for section in sections:
            table = table.setdefault(section, {})
        table[last] = read_value(key, value)
    tree["routes"] = {name: read_route(name, table) for name, table in tree.get("routes", {}).items()}
    is_linked = tree.get("balance", {}).get("link_currencies", True)
    for section, name in (amount.split(".") for amount in AMOUNTS):
        if given := tree.get(section, {}).get(name):
            first = next((code for code in CURRENCIES if given.get(code)), next(iter(given)))
            usual = getattr(getattr(Settings(), section), name)
            tree[section][name] = (linked(given[first], first) if is_linked else usual) | given
    settings = msgspec.convert(tree, Settings)
    for code in CURRENCIES:
        low, critical = settings.balance.low[code], settings.balance.critical[code]
        if 0 < low <= critical:
            raise GaugeError("order", f"balance.low.{code}", low=show(low, code), critical=show(critical, code))
    return settings
