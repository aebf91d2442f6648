"""When an account is read again."""

from datetime import datetime, timedelta

from msgspec import Struct

# The time between reads while a top-up is expected, while steps run, while a task waits, and otherwise.
TOP_UP_DUE, FAST, WAITING, IDLE = (timedelta(seconds=seconds) for seconds in (5, 10, 15, 300))
# How long a top-up is expected for.
EAGER = timedelta(minutes=15)
# Short turns in a row share one read.
LEAST_GAP = timedelta(seconds=1)


class Activity(Struct, frozen=True):
    """`top_up_due_since` is when a task last parked for money or the user clicked Top up."""

    steps_run: bool = False
    top_up_due_since: datetime | None = None
    task_waits: bool = False
    wanted: bool = False


def poll_gap(activity: Activity, failures: int, now: datetime) -> timedelta:
    """The time from one poll to the next. Errors back off from 10 s: the first one after a wake is common."""
    expects_top_up = activity.top_up_due_since and now - activity.top_up_due_since < EAGER
    gap = TOP_UP_DUE if expects_top_up else FAST if activity.steps_run else WAITING if activity.task_waits else IDLE
    if failures:
        return min(FAST * (1 << min(failures - 1, 5)), IDLE if gap == IDLE else timedelta(minutes=1))
    return LEAST_GAP if activity.wanted else gap
