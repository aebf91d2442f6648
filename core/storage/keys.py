"""API keys and other secrets in the OS keyring. Every call here may block on a password dialog.

Run as a module, this prints the secrets with the names that it is given. The app reads them that way, once: the
keyring's libraries then leave its memory, and a dialog that nobody answers cannot hold up Quit.
"""

import json
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING

from ..base.errors import GaugeError
from ..base.home import Home
from .setup import change_setup, load_setup

if TYPE_CHECKING:
    from keyring.backend import KeyringBackend

SERVICE = "dsh-gauge"


@contextmanager
def _keyring() -> Iterator["KeyringBackend"]:
    import keyring.backend
    import keyring.core
    import keyring.errors

    try:
        # The library remembers what it found first, but a keyring may have been started since.
        with suppress(KeyError):
            keyring.backend.get_all_keyring.reset()
        keyring.core.init_backend()
        chosen = keyring.get_keyring()
        backend = getattr(chosen, "backends", [chosen])[0]
        if backend.priority < 1:  # Below that are the back ends that write a plain file.
            raise keyring.errors.NoKeyringError
        yield backend
    except keyring.errors.KeyringLocked:
        raise GaugeError("keyring_locked") from None
    except keyring.errors.NoKeyringError:
        raise GaugeError("keyring_missing") from None
    except Exception as error:  # Each back end has errors of its own. Their text could hold the key.
        raise GaugeError("keyring", cause=type(error).__name__) from None


def _entry(home: Home, name: str) -> str:
    """An API key's name is its origin."""
    return f"{name} {home.harness}"


def backend_name() -> str:
    with _keyring() as backend:
        return str(backend.name)


def write_secret(home: Home, name: str, secret: str) -> None:
    with _keyring() as backend:
        backend.set_password(SERVICE, _entry(home, name), secret)


def read_secret(home: Home, name: str) -> str | None:
    with _keyring() as backend:
        return backend.get_password(SERVICE, _entry(home, name))


def delete_secrets(home: Home, names: Iterable[str]) -> None:
    from keyring.errors import PasswordDeleteError

    with _keyring() as backend:
        for name in names:
            with suppress(PasswordDeleteError):  # Already removed by hand.
                backend.delete_password(SERVICE, _entry(home, name))


def store_key(home: Home, origin: str, key: str) -> None:
    write_secret(home, origin, key)
    setup = load_setup(home)
    change_setup(home, keys=tuple(dict.fromkeys((*setup.keys, origin))), keys_revision=setup.keys_revision + 1)


def delete_keys(home: Home, origin: str | None = None) -> int:
    """Remove one origin's key, or all. Returns how many there were."""
    setup = load_setup(home)
    doomed = [stored for stored in setup.keys if origin in (None, stored)]
    if doomed:
        delete_secrets(home, doomed)
        kept = tuple(stored for stored in setup.keys if stored not in doomed)
        change_setup(home, keys=kept, keys_revision=setup.keys_revision + 1)
    return len(doomed)


if __name__ == "__main__":
    try:
        print(json.dumps({"secrets": {name: read_secret(Home.from_environment(), name) for name in sys.argv[1:]}}))
    except GaugeError as failure:
        print(json.dumps({"error": failure.key, "cause": failure.details.get("cause", "")}))
