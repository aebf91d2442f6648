"""Going on with another route: when a task moves by itself, and which routes it can move to."""

from collections.abc import Iterable
from datetime import datetime, timedelta

from ..failures.failure import Failure
from .blockers import Balance, Outage, Quota
from .due import due, has_come
from .standing import Detour
from .task import Task, Wait
from .world import World

LONG_OUTAGE = timedelta(minutes=2)
# A conversation needs room to grow, or its first step on the new route already overflows.
LEAST_ROOM = 8192


def moves_at(task: Task, wait: Wait) -> datetime | None:
    """From when the wait is a reason to move. Throttling, a cap, the peak and a hold never are."""
    if wait.blocker == Balance("subagents") and task.in_turn and wait.route == task.place.route:
        return None  # The root session is writing its handoff, and the task moves once that is done.
    if isinstance(wait.blocker, Outage):
        return wait.since + LONG_OUTAGE
    return wait.stopped_at if isinstance(wait.blocker, Balance | Quota) else None


def is_false_start(detour: Detour, wait: Wait, failure: Failure) -> bool:
    """Whether this failure shows that the route cannot take the task. The Harness mends an overflow by itself."""
    is_first_call = wait.route != detour.home.route and wait.trial is not None and not wait.trial.answered
    is_movable = isinstance(wait.blocker, Balance | Quota | Outage)
    return is_first_call and is_movable and failure.code != "CONTEXT_WINDOW_EXCEEDED"


def most_tokens(window: int) -> int:
    """The longest conversation that can go on in a context window."""
    return window - max(LEAST_ROOM, window // 10)


def can_pay(world: World, waits: Iterable[Wait]) -> bool:
    """`waits` are the stops that are known on the route's account. A route of which nothing is known may be tried."""
    payer = world.payer
    if payer.level == "critical" or payer.is_used_up or world.shortfall or world.peak_ends_at:
        return False
    stops = (wait for wait in waits if isinstance(wait.blocker, Balance | Quota | Outage))
    return all(has_come(due(wait, world), world.now) for wait in stops)
