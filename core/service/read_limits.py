"""Keeping to a provider's limit on reads, for all the keys on one host together and across restarts."""

from datetime import datetime

from ..providers.provider import ReadLimit
from ..storage.meta_tables import recall, remember
from .state import State

_TABLE = "read_limits"


class ReadLimits:
    """Each read takes one `gap` to pay off. A host is rested once all its reads are paid off."""

    def __init__(self, state: State) -> None:
        self._state = state
        self._rested_at = recall(state.store, _TABLE, datetime)

    def allowed_at(self, origin: str, limit: ReadLimit | None, now: datetime, *, urgent: bool) -> datetime:
        """When the host may next be read. Routine reads wait until it is rested, and leave the burst to urgent ones."""
        host = _host(origin)
        if limit is None or host not in self._rested_at:
            return now
        # A later time than this can only come from a clock that was set back.
        rested_at = self._rested_at[host] = min(self._rested_at[host], now + limit.burst * limit.gap)
        return max(now, rested_at - (limit.burst - 1) * limit.gap if urgent else rested_at)

    def count(self, origin: str, limit: ReadLimit | None, now: datetime) -> None:
        """Call it before the request is sent, so that a crash cannot forget the read."""
        if limit is None:
            return
        self._rested_at = {host: at for host, at in self._rested_at.items() if at > now}
        self._rested_at[_host(origin)] = self._rested_at.get(_host(origin), now) + limit.gap
        with self._state.problems.storing(now):
            remember(self._state.store, _TABLE, self._rested_at)


def _host(origin: str) -> str:
    return origin.partition("://")[2]
