"""What `dsh-gauge wait` asks: whether a route is worth running a script on again."""

from datetime import datetime
from difflib import get_close_matches

from ..base.errors import GaugeError
from ..base.text import one_line
from ..tasks.blockers import Interrupted, User
from ..tasks.due import due, has_come
from .state import State
from .worlds import Worlds


def is_route_ready(state: State, worlds: Worlds, route: str | None, now: datetime) -> bool:
    """Whether a route can work again or is due for a try. By default, the route that stopped last."""
    # A hold or a closed Harness says nothing about a route.
    waits = [(task, wait) for task, wait in state.tasks.waits() if not isinstance(wait.blocker, Interrupted | User)]
    if chosen := [(task, wait) for task, wait in waits if route in (None, wait.route)]:
        task, wait = max(chosen, key=lambda pair: pair[1].stopped_at)
        world = worlds.ruling(task, wait.route, now).world
        return has_come(due(wait, world), now) and world.payer.level != "critical"

    listed = state.listed_accounts()
    if route:
        _refuse_typo(route, {wait.route for _, wait in waits}.union(*listed.values()))
    names = [name for name, routes in listed.items() if route is None or route in routes]
    readable = [state.accounts.by_id[name] for name in names if name in state.accounts.readable]
    return not readable or any(
        one.polled_at and one.level(state.settings.balance, now) != "critical" for one in readable
    )


def _refuse_typo(route: str, known: set[str]) -> None:
    """A route that the app does not know may still exist. One that is nearly a known name is taken for a typo."""
    if route not in known and (near := get_close_matches(route, known, 1, 0.92)):
        raise GaugeError("misspelt_route", route=one_line(route, 60), near=near[0])
