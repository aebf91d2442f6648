"""A proxy's password. It goes to the keyring, and `config.toml` gets the URL without it."""

import re

from ..base.home import Home
from ..settings.file import load_settings
from .keys import delete_secrets, read_secret, write_secret
from .setup import change_setup, load_setup

SECRET_NAME = "proxy"
_PASSWORD = re.compile(r"(://[^:/]*):.*@")


def without_password(proxy: str) -> str:
    return _PASSWORD.sub(r"\1@", proxy)


def store_password(home: Home, proxy: str) -> str:
    """Returns the value for the file. A stored password that belongs to another proxy is removed."""
    public, setup = without_password(proxy), load_setup(home)
    if public != proxy:
        write_secret(home, SECRET_NAME, proxy)
        change_setup(home, proxy=public, keys_revision=setup.keys_revision + 1)
    elif public != setup.proxy:
        delete_password(home)
    return public


def delete_password(home: Home) -> None:
    if (setup := load_setup(home)).proxy:
        delete_secrets(home, [SECRET_NAME])
        change_setup(home, proxy="", keys_revision=setup.keys_revision + 1)


def load_proxy(home: Home) -> str:
    """The proxy setting with its password, for a process that may wait for the keyring."""
    proxy = load_settings(home.config).proxy
    return (proxy == load_setup(home).proxy and read_secret(home, SECRET_NAME)) or proxy
