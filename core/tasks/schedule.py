"""The ladder, and the fixed hours at which plans reset."""

from collections.abc import Sequence
from datetime import UTC, datetime, time, timedelta, tzinfo

LADDER = tuple(timedelta(seconds=seconds) for seconds in (15, 60, 300, 1800))


def ladder(attempts: int) -> timedelta:
    """The wait after `attempts` automatic attempts that got no reply."""
    return LADDER[min(attempts, len(LADDER) - 1)]


def next_reset(after: datetime, hours: Sequence[int], zone: tzinfo | None = None) -> datetime:
    """The first of the local `hours` later than `after`, in UTC; `zone` defaults to the system's.

    An hour that daylight saving skips falls where the clock jumps; one that it repeats counts once.
    """
    today = after.astimezone(zone).date()
    midnights = (datetime.combine(today + timedelta(days=day), time(), zone) for day in (0, 1))
    local = (midnight + timedelta(hours=hour) for midnight in midnights for hour in hours)
    return min(moment for at in local if (moment := datetime.fromtimestamp(at.timestamp(), UTC)) > after)
