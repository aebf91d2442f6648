"""From the app's state to the `Status` that every face shows. Nothing is changed by looking."""

from datetime import datetime

from msgspec.structs import replace

from .. import VERSION
from ..base.errors import Problem
from ..base.home import Home
from ..providers.readings import Funds
from ..storage import outbox
from ..storage.store import Store
from ..tasks.schedule import next_reset
from ..views.status import HarnessStatus, Status, TaskStatus
from ..views.waits import task_status
from .account_report import account_statuses
from .state import State
from .worlds import Ruling, Worlds


def build_status(state: State, rulings: list[Ruling], now: datetime) -> Status:
    shown = [ruling for ruling in rulings if ruling.wait == ruling.task.main_wait]
    shown.sort(key=lambda ruling: (ruling.task.hold is not None, ruling.wait.since, ruling.task.session))
    tasks = tuple(_task_status(state, ruling, now) for ruling in shown)
    return Status(
        running=True,
        accounts=account_statuses(state, {task.account for task in tasks if task.state != "held"}, now),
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
    )


def stored_status(home: Home, now: datetime) -> Status:
    """What is on disk, the outbox included, for when the app is stopped."""
    with Store.reader(home.database) as store:
        state = State(home, store)
        state.load_files()
        for report in outbox.read(home.outbox).reports:
            state.tasks.take_report(report, now)
        for account in state.accounts.by_id.values():
            account.lose_source(Problem("app_stopped"), now)
        status = build_status(state, Worlds(state).rulings(now), now)
    stopped = {"state": "waiting", "wait": "stopped", "why": state.words("wait.stopped"), "resume_at": None}
    tasks = tuple(task if task.state == "held" else replace(task, **stopped) for task in status.tasks)
    return replace(status, running=False, first_start=False, tasks=tasks)


def _task_status(state: State, ruling: Ruling, now: datetime) -> TaskStatus:
    account = state.accounts.by_id.get(ruling.world.payer.id)
    reading = account and account.record.reading
    currency = reading.currency if isinstance(reading, Funds) else None
    name = account.record.id if account else None
    return task_status(ruling.task, ruling.wait, ruling.decision, name, currency, state.words, now)


def _problems(state: State) -> tuple[str, ...]:
    too_old = [state.words("agent.unsupported") for harness in state.harnesses if not harness.hello.supported]
    return tuple(dict.fromkeys([*map(state.words.error, state.problems.all()), *too_old]))
