"""`dsh-gauge uninstall`."""

import shutil
from collections.abc import Callable, Iterator
from contextlib import suppress

from dsh_gauge.core.base.errors import GaugeError
from dsh_gauge.core.base.home import Home, forget_choice
from dsh_gauge.core.base.language import Words
from dsh_gauge.core.install import old_plugins, plugin
from dsh_gauge.core.storage.keys import delete_keys
from dsh_gauge.core.storage.proxy_password import delete_password
from dsh_gauge.core.storage.push_urls import delete_urls

from ..system.autostart import login_entry, set_menu_entry
from ..system.harness_homes import other_homes
from .stopping import stop_app


def uninstall(home: Home, purge: bool, words: Words) -> Iterator[tuple[bool, str]]:
    """Every step runs even if another fails. Yields whether each went well, and what there is to say of it."""

    def remove_plugin() -> str:
        plugin.remove_with_contract(home)
        return words("cli.removed_plugin")

    def restore_old_plugins() -> str:
        return words("cli.undone") if old_plugins.undo(home) else ""

    def remove_entries() -> str:
        was_on = login_entry(home).exists()
        login_entry(home).set(False)
        set_menu_entry(home, False)
        return words("cli.autostart_off") if was_on else ""

    def remove_keys() -> str:
        try:
            delete_password(home)
            return words("cli.key_deleted") if delete_keys(home) else ""
        except GaugeError:
            raise GaugeError("key_remains") from None

    def remove_push_urls() -> str:
        try:
            count = delete_urls(home)
        except GaugeError:
            raise GaugeError("push_remains") from None
        return words("push.removed", count=count) if count else ""

    def remove_data() -> str:
        if not purge:
            return words("cli.data_kept", path=home.folder)
        with suppress(FileNotFoundError):
            shutil.rmtree(home.folder)
        forget_choice(home)
        return words("cli.purged")

    stop_app(home)
    steps: tuple[Callable[[], str], ...] = (
        remove_plugin,
        restore_old_plugins,
        remove_entries,
        remove_keys,
        remove_push_urls,
        remove_data,
    )
    for step in steps:
        try:
            yield True, step()
        except GaugeError as error:
            yield False, words.error(error)
    for other in other_homes(home):
        if other.plugin.exists():
            yield True, words("homes.still_watched", path=other.harness)
