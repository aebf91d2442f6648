"""`dsh-gauge home`: which Harness home the app serves, and moving it to another."""

from pathlib import Path

import click

from dsh_gauge.core.base.errors import GaugeError
from dsh_gauge.core.base.files import read_text, write_atomic
from dsh_gauge.core.base.home import Home, choose_home

from .root import home, now, root, say, words


@root.command("home", help="home_command")
@click.argument("path", required=False, type=click.Path(path_type=Path))
def home_(path: Path | None) -> None:
    from ..system.harness_homes import advice, is_harness_home

    if path is None:
        click.echo("\n".join([str(home().harness), *advice(home(), words())]))
        return
    old, new = home(), Home(path.expanduser().absolute())
    if not (is_harness_home(new.harness) or new.folder.exists()):
        raise GaugeError("not_a_home", path=new.harness)
    if new.harness != old.harness:
        _move(old, new)
    choose_home(new)
    say("homes.moved", path=new.harness)


def _move(old: Home, new: Home) -> None:
    """The old home keeps only its history. It loses the plugin, which would go on asking for the app."""
    from dsh_gauge.core.install import plugin
    from dsh_gauge.core.service.status_report import stored_status

    from ..system import launch
    from ..system.autostart import has_menu_entry, login_entry, set_menu_entry
    from .stopping import stop_app

    if any(session.state in ("running", "waiting") for session in stored_status(old, now()).sessions):
        raise GaugeError("home_in_use", path=old.harness)
    _move_secrets(old, new)
    plugin.set_wanted(new, True)
    stop_app(old)
    plugin.remove_with_contract(old)
    for source, target in ((old.config, new.config), (old.prices, new.prices)):
        if source.exists() and target.exists():
            say("homes.has_own", path=target, other=source)
        elif source.exists():
            write_atomic(target, read_text(source).encode())
            source.unlink()
    if login_entry(old).exists():
        login_entry(new).set(True)
    set_menu_entry(new, has_menu_entry(old))
    launch.detached(launch.command(new))


def _move_secrets(old: Home, new: Home) -> None:
    """Each home has entries of its own in the keyring."""
    from dsh_gauge.core.storage import keys, proxy_password, push_urls
    from dsh_gauge.core.storage.setup import load_setup

    setup = load_setup(old)
    for origin in setup.keys:
        if key := keys.read_secret(old, origin):
            keys.store_key(new, origin, key)
    for target in setup.push:
        if url := keys.read_secret(old, push_urls.secret_name(target)):
            push_urls.store_urls(new, {url: target.service})
    if setup.proxy:
        proxy_password.store_password(new, proxy_password.load_proxy(old))
    keys.delete_keys(old)
    push_urls.delete_urls(old)
    proxy_password.delete_password(old)
