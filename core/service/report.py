"""From the app's state to the `Status` that every face shows."""

import math
import shlex
from datetime import datetime, timedelta
from decimal import Decimal

from msgspec.structs import replace

from .. import VERSION
from ..accounts.account import Account
from ..accounts.levels import SEVERITY, stop_line
from ..base.errors import Problem
from ..base.home import Home
from ..base.money import ZERO, tidy
from ..providers import PROVIDERS
from ..providers.readings import Funds, Plan
from ..settings import BalanceSettings, Settings
from ..storage import outbox
from ..storage.store import Store
from ..tasks.schedule import next_reset
from ..tasks.task import Task
from ..tasks.timing import MARGIN, Wait
from ..views.status import AccountStatus, Estimate, HarnessStatus, Status, TaskStatus
from .state import State

RECENT_USE = timedelta(minutes=30)


def build_status(state: State, waits: dict[str, Wait], now: datetime) -> Status:
    tasks = sorted(state.ledger.tasks.values(), key=lambda task: (task.state == "held", task.since))
    task_views = tuple(_task_status(state, task, waits[task.session], now) for task in tasks)
    return Status(
        running=True,
        accounts=_accounts(state, {view.account for view in task_views if view.state != "held"}, now),
        tasks=task_views,
        harnesses=tuple(HarnessStatus(h.hello.profile, h.hello.pid, h.hello.plugin) for h in state.harnesses),
        next_reset=next_reset(now, state.settings.resume.reset_hours),
        version=VERSION,
        language=state.words.language,
        auto_resume=state.settings.resume.enabled,
        notifications=state.settings.notifications,
        plugin_installed=state.plugin_installed,
        first_start=state.first_start,
        old_plugins=state.old_plugins,
        problems=_problems(state),
        resumed=state.ledger.resumed,
        failed=state.ledger.failed,
    )


def stored_status(home: Home, now: datetime) -> Status:
    """What is on disk, the outbox included, for when the app is stopped."""
    with Store.reader(home.database) as store:
        endings = outbox.read(home.outbox)[0].values()
        state = State(home, store.in_memory() if endings else store)
        state.load_files()
        state.ledger.take_endings(endings, now)
        state.plugin_installed = home.plugin.exists()
        state.keyring_accounts = (store.meta("keyring") or "").split()
        for account in state.book.accounts.values():
            account.lose_source(Problem("app_stopped"), now)
        waits = {
            name: Wait("stopped") if not wait.why.startswith("held") else wait
            for name, wait in state.waits(now).items()
        }
        return replace(build_status(state, waits, now), running=False, first_start=False)


def account_status(state: State, account: Account, now: datetime, routes: tuple[str, ...] = ()) -> AccountStatus:
    record, settings = account.record, state.settings.balance
    funds = record.reading if isinstance(record.reading, Funds) else None
    problem = account.problem
    return AccountStatus(
        id=record.id,
        name=PROVIDERS[record.provider].name,
        routes=routes,
        level=account.level(settings, now),
        known_level=account.known_level(settings),
        currency=funds.currency if funds else None,
        total=funds.total if funds else None,
        wallets=funds.wallets if funds else (),
        windows=record.reading.windows if isinstance(record.reading, Plan) else (),
        read_at=record.read_at and record.read_at.replace(microsecond=0),
        stale=problem is not None and record.reading is not None,
        problem=state.words.problem(problem) if problem else None,
        stopped_early=account.is_early(settings),
        fill=_fill(account, settings),
        estimate=_estimate(state, account, funds, now) if funds else None,
        top_up_url=record.top_up_url,
    )


def _problems(state: State) -> tuple[str, ...]:
    too_old = [state.words("agent.unsupported") for harness in state.harnesses if not harness.hello.supported]
    return tuple(dict.fromkeys([*map(state.words.error, state.problems.values()), *too_old]))


def _accounts(state: State, with_tasks: set[str | None], now: datetime) -> tuple[AccountStatus, ...]:
    accounts = state.book.accounts
    views = [
        account_status(state, accounts[name], now, tuple(routes)) for name, routes in state.listed_accounts().items()
    ]
    views.sort(key=lambda view: (view.name, view.routes))
    used = {view.id: at for view in views if (at := accounts[view.id].record.used_at)}
    in_use = {name for name, at in used.items() if now - at < RECENT_USE} | (with_tasks & {view.id for view in views})
    if views and not in_use:  # The last one used; before any use, one that is fit for it.
        fittest = min(views, key=lambda view: (view.level == "unknown", SEVERITY[view.level]))
        in_use = {max(used, key=lambda name: used[name], default=fittest.id)}
    names = [view.name for view in views]
    return tuple(
        replace(
            view, in_use=view.id in in_use, name=view.name if names.count(view.name) == 1 else _long_name(view, state)
        )
        for view in views
    )


def _long_name(view: AccountStatus, state: State) -> str:
    return f"{view.name} ({view.routes[0] if view.routes else state.words('account.keyring')})"


def _fill(account: Account, settings: BalanceSettings) -> float:
    """A wallet has no "full", so its scale is logarithmic: a third at `low`, and full at 50 times that."""
    match account.record.reading:
        case Plan() as plan:
            return round(plan.tightest.percent_left / 100, 2)
        case Funds(currency=currency, total=total) if total > 0:
            ratio = float(total / (settings.low[currency] or Settings().balance.low[currency]))
            return round(ratio / 3 if ratio <= 1 else min(1, (1 + 2 * math.log(ratio, 50)) / 3), 2)
    return 0


def _estimate(state: State, account: Account, funds: Funds, now: datetime) -> Estimate:
    meter = account.meter
    line = stop_line(funds.currency, meter.reserve(), state.settings.balance)
    estimate = Estimate(tidy(state.book.spent_today(account, now), 4), tidy(meter.unseen, 4), tidy(line, 4))
    per_hour, per_step = meter.per_hour(now), meter.per_step
    usable = max(ZERO, funds.total - meter.unseen - line)
    if not (per_hour and per_step and usable) or account.problem or account.record.stopped_early:
        return estimate
    seconds, steps = (int(min(count, Decimal(10**9))) for count in (usable / per_hour * 3600, usable / per_step))
    return replace(estimate, per_hour=tidy(per_hour, 4), seconds_left=seconds, steps_left=steps)


def _task_status(state: State, task: Task, wait: Wait, now: datetime) -> TaskStatus:
    words, account = state.words, state.account_of(task)
    why = "resuming" if wait.why == "go" else wait.why
    timed = wait.until if why in ("reset", "hours", "retry") else None
    if timed and why == "hours":
        timed -= MARGIN  # The hour is what the user set.
    one_shot = task.held_by == "one_shot"
    return TaskStatus(
        session=task.session,
        title=task.place.title,
        route=task.place.route,
        kind=task.kind,
        state=task.state,
        reason=task.reason if task.cause == "refusal" else words(f"task.{task.cause}"),
        parked_at=task.parked_at.replace(microsecond=0),
        resume_at=timed and timed.replace(microsecond=0),
        attempts=task.attempts,
        wait=why,
        why=words(f"wait.{why}", at=timed and words.clock(timed, now), count=task.attempts),
        folder=task.place.cwd,
        profile=task.place.profile,
        account=account.record.id if account else None,
        brief=task.is_brief,
        command=f"dsh headless --session-id {shlex.quote(task.session)} continue" if one_shot else None,
    )
