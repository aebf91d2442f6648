"""Test in the window: one read of a route with settings that have not been saved."""

from datetime import datetime

from ..base.errors import GaugeError, Problem
from ..base.text import one_line
from ..protocol.routes import Trial
from ..providers.readings import Reading, Unreadable
from ..settings.schema import read_route
from .matching import named_provider
from .read_limits import ReadLimits
from .sources import InHarness, ask, interpret
from .state import State


async def try_route(state: State, limits: ReadLimits, trial: Trial, now: datetime) -> Reading:
    """It changes no account. Raises `GaugeError` with the sentence for the user."""
    provider = named_provider(read_route(trial.route, trial.settings))
    if isinstance(provider, Problem):
        raise GaugeError("said", sentence=state.words.problem(provider))
    source = _source_of(state, trial.route)
    allowed_at = limits.allowed_at(source.origin, provider.limit, now, urgent=True)
    if allowed_at > now:
        raise GaugeError("read_limit", wait=state.words.duration((allowed_at - now).total_seconds()))
    limits.count(source.origin, provider.limit, now)
    try:
        return interpret(source, provider, await ask(source, provider))
    except Unreadable as error:
        raise GaugeError("said", sentence=state.words.problem(error.problem)) from None


def _source_of(state: State, name: str) -> InHarness:
    sources = {
        route.name: InHarness(harness, route)
        for harness in state.harnesses
        for route in (harness.setup.routes if harness.setup else ())
        if route.origin and not route.signed_in
    }
    if not sources:
        raise GaugeError("trial_needs_harness")
    if name not in sources:
        raise GaugeError("no_such_route", route=one_line(name, 60), routes=", ".join(sorted(sources)))
    return sources[name]
