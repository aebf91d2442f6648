"""Test in the window: one reading with a key that need not be stored yet."""

from . import deepseek, provider_at
from .fetch import fetch, get
from .readings import Reading, Unreadable
from .recognition import PROBES, WRONG_PROVIDER, is_firm_answer


def try_key(origin: str, key: str, proxy: str) -> Reading | None:
    """None for a relay with a limit on reads, which only the app keeps count of. Blocks, and raises `Unreadable`."""
    if owner := provider_at(origin, key):
        return fetch(owner, origin, key, proxy)
    try:
        return fetch(deepseek.PROVIDER, origin, key, proxy)
    except Unreadable as error:
        if error.problem.code not in WRONG_PROVIDER:
            raise
        first_error = error
    replies = []
    for probe in PROBES:
        replies.append(get(origin, probe.path, key, proxy))
        if probe.fits(replies[-1]):
            return None if probe.provider.limit else fetch(probe.provider, origin, key, proxy)
    raise Unreadable("unknown_host") if is_firm_answer(replies) else first_error
