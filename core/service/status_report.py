"""From the app's state to the `Status` that every face shows. Nothing is changed by looking."""

from datetime import datetime

from msgspec.structs import replace

from .. import VERSION
from ..base.errors import Problem
from ..base.home import Home
from ..base.money import Currency, tidy
from ..providers.readings import Funds
from ..storage import outbox
from ..storage.store import Store
from ..tasks.awake import needs_machine
from ..tasks.budget import alarms_rung
from ..tasks.schedule import next_reset
from ..views.status import HarnessStatus, LimitsStatus, SessionStatus, Status, TaskStatus
from ..views.waits import task_status
from .abilities import lack_problems, lacking
from .account_report import account_statuses
from .intake import take_outbox
from .offers import fallback_problems, offers
from .state import State
from .worlds import Ruling, Worlds

# Working out the other routes for very many tasks would cost more than it is worth.
MOST_WITH_OFFERS = 20


def build_status(state: State, worlds: Worlds, rulings: list[Ruling], now: datetime) -> Status:
    shown = [ruling for ruling in rulings if ruling.wait == ruling.task.main_wait]
    shown.sort(key=lambda ruling: (ruling.task.hold is not None, ruling.wait.since, ruling.task.session))
    tasks = tuple(_task_status(state, ruling, now) for ruling in shown)
    offered = zip(tasks[:MOST_WITH_OFFERS], shown, strict=False)
    tasks = (
        *(replace(view, offers=offers(state, worlds, r.task, r.wait, now)) for view, r in offered),
        *tasks[MOST_WITH_OFFERS:],
    )
    accounts = account_statuses(state, {task.account for task in tasks if task.state != "held"}, now)
    currency: Currency = next((account.currency for account in accounts if account.in_use and account.currency), "CNY")
    return Status(
        running=True,
        accounts=accounts,
        tasks=tasks,
        harnesses=tuple(HarnessStatus(h.hello.profile, h.hello.pid, h.hello.plugin) for h in state.harnesses),
        next_reset=next_reset(now, state.settings.resume.reset_hours),
        version=VERSION,
        language=state.words.language,
        auto_resume=state.settings.resume.enabled,
        notifications=state.settings.notifications,
        plugin_installed=state.installation.has_plugin,
        first_start=state.files.is_first_start,
        old_plugins=state.installation.old_plugins,
        problems=_problems(state),
        features_off=tuple(dict.fromkeys(feature for harness in state.harnesses for feature in lacking(harness))),
        keeps_awake=state.settings.keep_awake
        and needs_machine(state.tasks.by_session.values(), ((r.wait, r.decision) for r in rulings), now),
        sessions=_sessions(state, tasks, currency),
        limits=_limits(state, currency, now),
    )


def stored_status(home: Home, now: datetime) -> Status:
    """What is on disk, the outbox included, for when the app is stopped."""
    with Store.reader(home.database) as store:
        state = State(home, store)
        state.load_files()
        take_outbox(state, outbox.read(home.outbox), now)
        for account in state.accounts.by_id.values():
            account.lose_source(Problem("app_stopped"), now)
        worlds = Worlds(state)
        status = build_status(state, worlds, worlds.rulings(now), now)
    stopped = {"state": "waiting", "wait": "stopped", "why": state.words("wait.stopped"), "resume_at": None}
    tasks = tuple(task if task.state == "held" else replace(task, **stopped) for task in status.tasks)
    return replace(status, running=False, first_start=False, tasks=tasks)


def _task_status(state: State, ruling: Ruling, now: datetime) -> TaskStatus:
    account = state.accounts.by_id.get(ruling.world.payer.id)
    reading = account and account.record.reading
    currency = reading.currency if isinstance(reading, Funds) else None
    name = account.record.id if account else None
    return task_status(ruling.task, ruling.wait, ruling.decision, name, currency, state.words, now)


def _sessions(state: State, waiting: tuple[TaskStatus, ...], currency: Currency) -> tuple[SessionStatus, ...]:
    views = {view.session: view for view in waiting}
    sessions = []
    for task in state.tasks.by_session.values():
        view, detour = views.get(task.session), state.standings.of(task.session).detour
        running_on = state.words("task.moved", to=f"{task.place.route}/{task.place.model}") if detour else ""
        since = view.parked_at if view else task.started_at and task.started_at.replace(microsecond=0)
        cost = tidy(state.accounts.spent_by(task.session, currency), 4)
        word, detail = ("waiting", view.why) if view else ("running", running_on)
        sessions.append(SessionStatus(task.session, task.place.title, word, detail, cost, currency, since))
    return tuple(sessions)


def _limits(state: State, currency: Currency, now: datetime) -> LimitsStatus:
    limits, spent = state.settings.limits, state.accounts.spent_today_in(currency, now)
    uncounted = {
        route.name
        for harness in state.harnesses
        for route in (harness.setup.routes if harness.setup else ())
        if not state.caps.can_count(route.name, state.accounts.by_id.get(harness.accounts.get(route.name, "")))
    }
    alarms = alarms_rung(spent, limits.alarm[currency])
    return LimitsStatus(
        currency, tidy(spent, 2), limits.task[currency], limits.day[currency], alarms, tuple(sorted(uncounted))
    )


def _problems(state: State) -> tuple[str, ...]:
    too_old = [state.words("agent.unsupported") for harness in state.harnesses if not harness.hello.supported]
    return tuple(
        dict.fromkeys(
            [
                *map(
                    state.words.error,
                    [*state.problems.all(), *fallback_problems(state), *lack_problems(state.harnesses, state.words)],
                ),
                *too_old,
            ]
        )
    )
