"""The gaps between tries, and the fixed hours at which plans reset."""

from collections.abc import Sequence
from datetime import UTC, datetime, time, timedelta, tzinfo

LADDER = tuple(timedelta(seconds=seconds) for seconds in (15, 60, 300, 1800))
# An hour of probes. A little under a minute between them means that work goes on within a minute.
PROBES = tuple(timedelta(seconds=seconds) for seconds in (5, 15, 30, *[55] * 66, 300))


def ladder(tries: int) -> timedelta:
    """The wait after so many automatic tries that got no reply."""
    return LADDER[min(tries, len(LADDER) - 1)]


def probe_gap(probes: int) -> timedelta:
    """The wait during an outage, after so many tries that cost nothing."""
    return PROBES[min(probes, len(PROBES) - 1)]


def next_reset(after: datetime, hours: Sequence[int], zone: tzinfo | None = None) -> datetime:
    """The first of the local `hours` later than `after`, in UTC; `zone` defaults to the system's.

    An hour that daylight saving skips falls where the clock jumps; one that it repeats counts once.
    """
    today = after.astimezone(zone).date()
    midnights = (datetime.combine(today + timedelta(days=day), time(), zone) for day in (0, 1))
    local = (midnight + timedelta(hours=hour) for midnight in midnights for hour in hours)
    return min(moment for at in local if (moment := datetime.fromtimestamp(at.timestamp(), UTC)) > after)
