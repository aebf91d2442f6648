"""When each kind of blocker is worth another try."""

from datetime import datetime, timedelta
from typing import assert_never

from ..accounts.meter import READING_LAG
from .blockers import Balance, Cap, Interrupted, Outage, Peak, Quota, Rate, User
from .decisions import Capped, Checking, NeedsMoney, Until
from .schedule import ladder, next_reset, probe_gap
from .task import Wait
from .world import World

# A provider's clock and ours differ a little.
MARGIN = timedelta(seconds=5)
MIDNIGHT = (24,)

Awaited = Until | NeedsMoney | Capped | Checking


def is_free_to_try(wait: Wait) -> bool:
    return isinstance(wait.blocker, Outage) and not wait.blocker.billed


def is_our_own(wait: Wait) -> bool:
    """Whether we stopped the task and the provider did not. Going on from such a wait is not counted as a try."""
    return isinstance(wait.blocker, Cap | Peak | User)


def gap(wait: Wait, tries: int, probes: int) -> timedelta:
    """The time from a failure to the next try."""
    return probe_gap(probes) if is_free_to_try(wait) else ladder(tries)


def due(wait: Wait, world: World) -> Awaited:
    """What the wait itself is waiting for. `has_come` says whether that is over."""
    found = _by_blocker(wait, world)
    if not isinstance(found, Until) or wait.tried_at is None or is_free_to_try(wait) or is_our_own(wait):
        return found
    # Whatever reset a provider states, two tries are at least a step of the ladder apart.
    # Only a top-up cuts that short: it takes a person, so it cannot cause a loop of tries.
    least = wait.tried_at + ladder(wait.tries)
    return found if found.at >= least or _is_topped_up(wait, world) else Until(least, "retry")


def has_come(awaited: Awaited, now: datetime) -> bool:
    return isinstance(awaited, Until) and awaited.at <= now


def _by_blocker(wait: Wait, world: World) -> Awaited:
    at_once = Until(wait.stopped_at, "retry")
    retry = at_once if wait.hurried else Until(wait.stopped_at + gap(wait, wait.tries, wait.probes), "retry")
    match wait.blocker:
        case Balance(cause=cause):
            return _for_money(wait, world, retry) or (at_once if cause != "refusal" else _after_refusal(wait, world))
        case Quota(reset_at=stated):
            return at_once if wait.hurried or _has_risen(wait, world) else _for_quota(wait, world, stated, retry)
        case Rate(reset_at=stated):
            return Until(stated, "reset") if stated and not wait.hurried else retry
        case Outage():
            return retry
        case Cap():
            if (cap := world.reached_cap) is None:
                return at_once
            return Until(next_reset(world.now, MIDNIGHT), "midnight") if cap.scope == "day" else Capped()
        case Peak():
            return Until(world.peak_ends_at, "off_peak") if world.peak_ends_at else at_once
        case Interrupted() | User():
            return at_once
    assert_never(wait.blocker)


def _for_money(wait: Wait, world: World, retry: Until) -> Until | NeedsMoney | Checking | None:
    """None means that the reading is healthy."""
    payer = world.payer
    was_read_before_the_stop = payer.polled_at is not None and payer.polled_at < wait.stopped_at
    if payer.unread or (was_read_before_the_stop and payer.level != "critical"):
        return Checking()
    if payer.level == "unknown":
        return retry
    if payer.level == "critical":
        return NeedsMoney()
    return NeedsMoney(world.shortfall) if world.shortfall else None


def _after_refusal(wait: Wait, world: World) -> Until:
    if wait.hurried or _has_risen(wait, world):
        return Until(wait.stopped_at, "retry")
    # A reading that is healthy after a refusal may only be late. So while it still falls, the try is put off.
    last_moved_at = max(wait.stopped_at, world.payer.moved_at or wait.stopped_at)
    return Until(min(last_moved_at, wait.stopped_at + READING_LAG) + ladder(wait.tries), "retry")


def _for_quota(wait: Wait, world: World, stated: datetime | None, retry: Until) -> Until:
    payer = world.payer
    # A plan that reads full after the stop contradicts the error. One try settles which is right.
    is_doubtful = payer.is_full and payer.polled_at is not None and payer.polled_at > wait.stopped_at
    reset = stated or payer.usable_at
    if reset:
        usual = Until(reset + MARGIN, "reset")
    else:
        usual = Until(next_reset(_last_failure(wait, world), world.settings.resume.reset_hours) + MARGIN, "hours")
    return retry if is_doubtful and not wait.tries and not world.line.failed_at and retry.at < usual.at else usual


def _last_failure(wait: Wait, world: World) -> datetime:
    """The latest failure on the account, whether this task met it or another in its line."""
    return max(wait.stopped_at, world.line.failed_at or wait.stopped_at)


def _has_risen(wait: Wait, world: World) -> bool:
    return world.payer.rose_at is not None and world.payer.rose_at > _last_failure(wait, world)


def _is_topped_up(wait: Wait, world: World) -> bool:
    return isinstance(wait.blocker, Balance) and _has_risen(wait, world)


def line_opens_at(wait: Wait, world: World) -> datetime:
    """Tasks on one account share one schedule, so that a try costs one request however many they are."""
    line = world.line
    if line.failed_at is None or _is_topped_up(wait, world):
        return world.now
    return line.failed_at + gap(wait, line.tries, line.probes)
