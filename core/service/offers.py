"""The other routes on which a waiting task could go on."""

from collections.abc import Iterator
from datetime import datetime
from itertools import islice

from ..accounts.prices import Usage
from ..base.errors import GaugeError
from ..base.money import show
from ..tasks.facts import Choice
from ..tasks.task import Task, Wait
from ..views.status import Offer
from .state import State
from .worlds import Worlds

# Some routes have hundreds of models. Any of them can be named in the settings or on the command line.
MODELS_A_ROUTE = 3


def offers(state: State, worlds: Worlds, task: Task, wait: Wait, now: datetime) -> tuple[Offer, ...]:
    harness = state.harnesses.serving(task.place)
    if harness is None or task.hold == "one_shot":
        return ()
    listed = (
        Choice(route, model) for route, models in harness.windows.items() for model in islice(models, MODELS_A_ROUTE)
    )
    choices = dict.fromkeys([*map(Choice.named, state.settings.resume.fallback), *listed])
    others = (to for to in choices if to.route != wait.route and worlds.can_move(task, to, now, away_from=wait.route))
    return tuple(Offer(to.name, _label(state, task, to, now)) for to in others)


def fallback_problems(state: State) -> Iterator[GaugeError]:
    """One for each entry of `resume.fallback` that no connected Harness has."""
    harnesses = [harness for harness in state.harnesses if harness.windows]
    for name in state.settings.resume.fallback:
        errors = []
        for harness in harnesses:
            try:
                harness.window_of(Choice.named(name))
            except GaugeError as error:
                error.setting = "resume.fallback"
                errors.append(error)
        if errors and len(errors) == len(harnesses):
            yield errors[0]


def _label(state: State, task: Task, to: Choice, now: datetime) -> str:
    """The move costs one reading of the whole conversation, since the other provider has none of it cached."""
    account = state.account_at(task.place, to.route)
    if account and (price := state.accounts.price(account, to.model, now)):
        cost = price.of(Usage(miss=sum(context.tokens for context in task.contexts)))
        return state.words("task.offer_cost", to=to.name, amount=show(cost, account.meter.currency))
    return state.words("task.offer_plan" if account and account.plan else "task.offer_unknown", to=to.name)
