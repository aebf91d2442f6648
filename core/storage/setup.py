"""`setup.json`: what the user has set up. It holds no secret."""

import msgspec
from msgspec import Struct

from ..base.files import write_atomic
from ..base.home import Home


class PushTarget(Struct, frozen=True):
    """Stands for a push URL wherever the URL itself must not go."""

    id: str
    service: str


class Setup(Struct, frozen=True):
    plugin_wanted: bool = True
    # The first start has happened. From then on the window shows its welcome, until the user closes it.
    welcomed: bool = False
    welcome_open: bool = False
    imported: bool = False
    # The origins that have a key in the keyring, so that it is only asked when there is one.
    keys: tuple[str, ...] = ()
    # The push URLs that are in the keyring.
    push: tuple[PushTarget, ...] = ()
    # The proxy whose password is in the keyring.
    proxy: str = ""
    # The user last started the app with push URLs in its environment.
    push_in_environment: bool = False
    # It rises with each change to the keyring, so that the app reads it again.
    keys_revision: int = 0


def load_setup(home: Home) -> Setup:
    try:
        return msgspec.json.decode(home.setup.read_bytes(), type=Setup)
    except (OSError, ValueError, msgspec.DecodeError):
        return Setup()


def change_setup(home: Home, **changes: object) -> None:
    home.create()
    write_atomic(home.setup, msgspec.json.encode(msgspec.structs.replace(load_setup(home), **changes)))
