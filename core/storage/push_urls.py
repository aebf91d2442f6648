"""Push URLs. They are secrets, so they live in the keyring or in `DSH_GAUGE_PUSH`, and elsewhere go by an id."""

import os
import re
from functools import cache

from ..base.errors import GaugeError
from ..base.home import Home
from ..base.language import Words
from .keys import delete_secrets, write_secret
from .setup import PushTarget, Setup, change_setup, load_setup

VARIABLE = "DSH_GAUGE_PUSH"
MOST_URLS = 10
# A comma also occurs inside URLs, so it parts two only before a space or another scheme.
_BETWEEN_URLS = re.compile(r",?\s+|,(?=\w+://)")


def split_urls(text: str) -> list[str]:
    """The URLs in a text as it was pasted: one or several, perhaps in quotes."""
    parts = (part.strip("\"'“”‘’") for part in _BETWEEN_URLS.split(text))
    return list(dict.fromkeys(part for part in parts if part))


@cache
def take_from_environment() -> tuple[str, ...]:
    """The URLs in `DSH_GAUGE_PUSH`. The first call removes the variable, so that no child inherits it."""
    return tuple(split_urls(os.environ.pop(VARIABLE, "")))


def url_id(home: Home, url: str) -> str:
    """The same URL has the same id in the keyring and in the environment. It is too short to give the URL away."""
    import hashlib  # Every command imports this module, and few need OpenSSL.

    return hashlib.sha256(os.fsencode(f"{home.harness}\n{url}")).hexdigest()[:6]


def environment_targets(home: Home) -> dict[PushTarget, str]:
    return {PushTarget(url_id(home, url), VARIABLE): url for url in take_from_environment()}


def stored_targets(home: Home, setup: Setup) -> list[PushTarget]:
    """Those in the keyring. A URL that is also in the environment counts there, so that it gets each push once."""
    given = {target.id for target in environment_targets(home)}
    return [target for target in setup.push if target.id not in given]


def secret_name(target: PushTarget) -> str:
    return f"push:{target.id}"


def target_name(target: PushTarget, words: Words) -> str:
    return words("push.name", service=target.service, id=target.id)


def store_urls(home: Home, services: dict[str, str]) -> list[PushTarget]:
    """`services` has the name of each URL's service. A URL that is stored already stays one."""
    targets = {url: PushTarget(url_id(home, url), service) for url, service in services.items()}
    if len({*load_setup(home).push, *targets.values()}) > MOST_URLS:
        raise GaugeError("push_too_many", most=MOST_URLS)
    for url, target in targets.items():
        try:
            write_secret(home, secret_name(target), url)
        except GaugeError as error:
            raise GaugeError("push_no_keyring") if error.key == "keyring_missing" else error from None
        setup = load_setup(home)
        others = tuple(stored for stored in setup.push if stored.id != target.id)
        change_setup(home, push=(*others, target), keys_revision=setup.keys_revision + 1)
    return list(targets.values())


def delete_urls(home: Home, name: str | None = None) -> int:
    """Remove the URLs with this id or service, or all. Returns how many there were."""
    setup = load_setup(home)
    doomed = [target for target in setup.push if name is None or name.lower() in (target.id, target.service.lower())]
    if doomed:
        delete_secrets(home, [secret_name(target) for target in doomed])
        kept = tuple(target for target in setup.push if target not in doomed)
        change_setup(home, push=kept, keys_revision=setup.keys_revision + 1)
    return len(doomed)
