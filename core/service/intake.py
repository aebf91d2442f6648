"""Taking in what the plugin reports, from the socket or from the outbox, each thing once."""

import heapq
from collections.abc import Iterable
from datetime import datetime
from operator import attrgetter

from ..accounts.meter import MeteredCall
from ..base.text import one_line
from ..storage.outbox import Contents
from ..tasks.facts import Report, Spent
from ..tasks.standing import after_report
from .state import State


def take_report(state: State, report: Report, now: datetime) -> None:
    if state.tasks.is_new(report.opening, report.order):
        state.standings.change(report.session, lambda standing: after_report(standing, report))
        state.tasks.take_report(report, now)


def take_spent(state: State, spent: Spent, now: datetime) -> None:
    if not state.tasks.is_new(spent.place.boot, spent.order):
        return
    state.caps.end_call(spent.session, spent.purpose)
    if not spent.usage.total:
        return
    route, is_step = spent.place.route, spent.purpose is None
    account, title = state.account_at(spent.place, route), one_line(spent.place.title, 80)
    call = MeteredCall(spent.session, spent.root, title, spent.place.model, spent.usage, is_step, min(spent.at, now))
    cost = state.accounts.take_call(account, call)
    state.caps.take_cost(spent.root, route, account, cost, is_step=is_step)


def take_outbox(state: State, contents: Contents, now: datetime) -> None:
    """Reports and calls go in the order in which they happened, since a typed prompt renews a cap."""
    facts: Iterable[Report | Spent] = heapq.merge(contents.reports, contents.calls, key=attrgetter("at"))
    for fact in facts:
        if isinstance(fact, Report):
            take_report(state, fact, now)
        else:
            take_spent(state, fact, now)
