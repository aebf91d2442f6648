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
from ..tasks.schedule import next_reset
from ..views.sessions import Cost, in_order, live_session, past_session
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


def build_status(state: State, worlds: Worlds, rulings: list[Ruling], now: datetime, *, running: bool = True) -> Status:
    shown = [ruling for ruling in rulings if ruling.wait == ruling.task.main_wait]
    shown.sort(key=lambda ruling: (ruling.task.hold is not None, ruling.wait.since, ruling.task.session))
    views = [_task_status(state, ruling) for ruling in shown]
    for index, (task, wait, _, _) in enumerate(shown[:MOST_WITH_OFFERS]):
        views[index] = replace(views[index], offers=offers(state, worlds, task, wait, now))
    tasks = tuple(views if running else (_with_app_stopped(view, state) for view in views))
    decided = ((ruling.wait, ruling.decision) for ruling in rulings)
    accounts = account_statuses(state, {task.account for task in tasks if task.state != "held"}, now)
    currency = state.usual_currency()
    return Status(
        running=running,
        accounts=accounts,
        tasks=tasks,
        harnesses=tuple(HarnessStatus(h.hello.profile, h.hello.pid, h.hello.plugin) for h in state.harnesses),
        next_reset=next_reset(now, state.settings.resume.reset_hours),
        version=VERSION,
        language=state.words.language,
        auto_resume=state.settings.resume.enabled,
        notifications=state.settings.notifications,
        plugin_installed=state.installation.has_plugin,
        first_start=running and state.files.is_first_start,
        old_plugins=state.installation.old_plugins,
        problems=_problems(state),
        features_off=tuple(dict.fromkeys(feature for harness in state.harnesses for feature in lacking(harness))),
        keeps_awake=state.settings.keep_awake and needs_machine(state.tasks.by_session.values(), decided, now),
        sessions=_sessions(state, tasks, currency, now),
        looked_at=state.outcomes.looked_at,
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
        return build_status(state, worlds, worlds.rulings(now), now, running=False)


def _with_app_stopped(task: TaskStatus, state: State) -> TaskStatus:
    if task.state == "held":
        return task
    why = state.words("wait.stopped")
    return replace(task, state="waiting", wait="stopped", why=why, resume_at=None, is_harness_closed=False)


def _task_status(state: State, ruling: Ruling) -> TaskStatus:
    account = state.accounts.by_id.get(ruling.world.payer.id)
    reading = account and account.record.reading
    currency = reading.currency if isinstance(reading, Funds) else None
    name = account.record.id if account else None
    return task_status(ruling.task, ruling.world, ruling.decision, name, currency, state.words)


def _sessions(
    state: State, waiting: tuple[TaskStatus, ...], currency: Currency, now: datetime
) -> tuple[SessionStatus, ...]:
    def cost(session: str) -> Cost:
        return Cost(tidy(state.accounts.spent_by(session, currency), 4), currency, state.accounts.tokens_of(session))

    views, live, moved = {view.session: view for view in waiting}, state.tasks.by_session, state.standings.detours()
    over = (outcome for outcome in state.outcomes.all() if outcome.session not in live and outcome.is_shown(now))
    return in_order(
        [
            *(
                live_session(task, views.get(name), name in moved, cost(name), state.words, now)
                for name, task in live.items()
            ),
            *(past_session(outcome, cost(outcome.session), state.words, now) for outcome in over),
        ]
    )


def _limits(state: State, currency: Currency, now: datetime) -> LimitsStatus:
    limits, spent = state.settings.limits, state.accounts.spent_today_in(currency, now)
    uncounted = {
        route.name
        for harness in state.harnesses
        for route in (harness.setup.routes if harness.setup else ())
        if not state.caps.can_count(route.name, state.accounts.by_id.get(harness.accounts.get(route.name, "")))
    }
    alarms = state.caps.alarms(currency, now)
    return LimitsStatus(
        currency, tidy(spent, 3), limits.task[currency], limits.day[currency], alarms, tuple(sorted(uncounted))
    )


def _problems(state: State) -> tuple[str, ...]:
    too_old = [state.words("agent.unsupported") for harness in state.harnesses if not harness.hello.supported]
    errors = [*state.problems.all(), *fallback_problems(state), *lack_problems(state.harnesses, state.words)]
    return tuple(dict.fromkeys([*map(state.words.error, errors), *too_old]))
