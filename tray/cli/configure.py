"""`config` and `key`."""

import json
import sys
from decimal import Decimal

import click

from dsh_gauge.core.base.errors import GaugeError
from dsh_gauge.core.settings import values
from dsh_gauge.core.settings.file import change_settings, key_for, load_settings
from dsh_gauge.core.settings.schema import as_table, key_named
from dsh_gauge.core.storage.proxy_password import store_password, without_password

from .root import home, root, say, tell_app, words


def _written(value: object) -> str:
    """A value as TOML would have it."""
    return f"{value.normalize():f}" if isinstance(value, Decimal) else json.dumps(value, ensure_ascii=False)


def _store_proxy_password(typed: str) -> str:
    """Returns the value for the file. A server has no keyring, so there the password goes in as it was given."""
    proxy = values.proxy(typed)
    try:
        return store_password(home(), proxy)
    except GaugeError as error:
        if error.key != "keyring_missing":
            raise
    click.echo(words()("cli.password_in_file", path=home().config), err=True)
    return proxy


def _print(table: dict[str, object]) -> None:
    click.echo("".join(f"{name} = {_written(value)}\n" for name, value in table.items()), nl=False)


@root.group(help="config")
def config() -> None:
    pass


@config.command("get", help="config_get")
@click.argument("key", required=False)
def config_get(key: str | None) -> None:
    table = as_table(load_settings(home().config))
    section = {name: value for name, value in table.items() if key is None or name.startswith(f"{key}.")}
    if section or key in (None, "routes"):
        _print(section)
    else:
        value = table.get(".".join(key_named(key or "")), "")
        click.echo(value if isinstance(value, str) else _written(value))


@config.command("set", help="config_set", context_settings={"ignore_unknown_options": True})
@click.argument("key")
@click.argument("value")
def config_set(key: str, value: str) -> None:
    try:
        before = as_table(load_settings(home().config))
    except GaugeError:
        before = None  # This may be the change that mends the file.
    home().create()
    name = ".".join(key_for(key, value))
    if name == "proxy":
        value = _store_proxy_password(value)
    after = as_table(change_settings(home().config, {key: value}))
    tell_app()
    if name == "start_with_harness":
        from .starting import let_plugin_start_app

        let_plugin_start_app(home(), words())
    if name == "proxy":
        after[name] = without_password(value)
    _print({name: ""} | {k: v for k, v in after.items() if k == name or (before is not None and before.get(k) != v)})


@root.group(help="key")
def key() -> None:
    pass


@key.command("set", help="key_set", context_settings={"allow_extra_args": True})
@click.option("--origin", default="https://api.deepseek.com", show_default=True, metavar="URL", help="origin")
def key_set(origin: str) -> None:
    from dsh_gauge.core.storage.keys import store_key

    if click.get_current_context().args:
        raise GaugeError("key_argument")
    origin = values.origin(origin)
    if sys.stdin.isatty():
        typed = click.prompt(words()("settings.key"), hide_input=True, err=True)
    else:
        typed = sys.stdin.buffer.read(8192).decode("utf-8-sig", "replace")
    store_key(home(), origin, values.api_key(typed))
    tell_app()
    say("cli.key_stored", origin=origin)


@key.command("delete", help="key_delete")
@click.option("--origin", metavar="URL", help="origin_only")
def key_delete(origin: str | None) -> None:
    from dsh_gauge.core.storage.keys import delete_keys

    count = delete_keys(home(), origin and values.origin(origin))
    tell_app()
    say("cli.key_deleted" if count else "cli.no_key")
