"""From the accounts to what every face shows of them."""

import math
from datetime import datetime, timedelta
from decimal import Decimal

from msgspec.structs import replace

from ..accounts.account import Account
from ..accounts.levels import SEVERITY
from ..base.money import ZERO, tidy
from ..providers import PROVIDERS, described
from ..providers.readings import Funds, Plan
from ..settings import BalanceSettings, Settings
from ..views.account_status import AccountStatus, Estimate
from .state import State

RECENT_USE = timedelta(minutes=30)


def account_status(state: State, account: Account, now: datetime, routes: tuple[str, ...] = ()) -> AccountStatus:
    record, settings, funds, problem = account.record, state.settings.balance, account.funds, account.problem
    return AccountStatus(
        id=record.id,
        name=_name(state, account),
        routes=routes,
        level=account.level(settings, now),
        known_level=account.known_level(settings),
        currency=funds.currency if funds else None,
        total=funds.total if funds else None,
        wallets=funds.wallets if funds else (),
        windows=account.plan.windows if account.plan else (),
        read_at=record.read_at and record.read_at.replace(microsecond=0),
        stale=problem is not None and record.reading is not None,
        problem=state.words.problem(problem) if problem else None,
        stopped_early=account.is_early(settings),
        fill=_fill(account, settings),
        estimate=_estimate(state, account, now) if funds else None,
        top_up_url=None if funds and funds.is_key_limit else record.top_up_url,
        running_out=account.is_running_out,
        doubted=account.is_doubted,
        key_limit=bool(funds and funds.is_key_limit),
    )


def account_statuses(state: State, with_tasks: set[str | None], now: datetime) -> tuple[AccountStatus, ...]:
    accounts = state.accounts.by_id
    views = [
        account_status(state, accounts[name], now, tuple(routes)) for name, routes in state.listed_accounts().items()
    ]
    views.sort(key=lambda view: (view.name, view.routes))
    used = {view.id: at for view in views if (at := accounts[view.id].record.used_at)}
    in_use = {name for name, at in used.items() if now - at < RECENT_USE} | (with_tasks & {view.id for view in views})
    if views and not in_use:  # Then it is the one used last or, before any use, the healthiest.
        fittest = min(views, key=lambda view: (view.level == "unknown", SEVERITY[view.level]))
        in_use = {max(used, key=lambda name: used[name], default=fittest.id)}
    names = [view.name for view in views]
    return tuple(
        replace(
            view, in_use=view.id in in_use, name=view.name if names.count(view.name) == 1 else _long_name(view, state)
        )
        for view in views
    )


def _name(state: State, account: Account) -> str:
    """An account that the user has described goes by the name of its route."""
    provider = PROVIDERS[account.record.provider]
    if provider is not described.PROVIDER:
        return provider.name
    return next(iter(state.listed_accounts().get(account.record.id, ())), provider.name)


def _long_name(view: AccountStatus, state: State) -> str:
    return f"{view.name} ({view.routes[0] if view.routes else state.words('account.keyring')})"


def _fill(account: Account, settings: BalanceSettings) -> float:
    """A wallet has no "full", so its scale is logarithmic: a third at `low`, and full at 50 times that."""
    match account.record.reading:
        case Plan() as plan:
            return round(plan.tightest.percent_left / 100, 2)
        case Funds(currency=currency, total=total) if total > 0:
            ratio = float(total / (account.lines(settings).low_at or Settings().balance.low[currency]))
            return round(ratio / 3 if ratio <= 1 else min(1, (1 + 2 * math.log(ratio, 50)) / 3), 2)
    return 0


def _estimate(state: State, account: Account, now: datetime) -> Estimate:
    meter, lines = account.meter, account.lines(state.settings.balance)
    estimate = Estimate(
        spent_today=tidy(state.accounts.spent_today(account, now), 4),
        unseen=tidy(ZERO if account.is_doubted else meter.unseen, 4),
        stop_at=tidy(lines.stop_at, 4),
        low_at=tidy(lines.low_at, 4),
        raised=lines.is_raised,
        price_factor=meter.factor,
    )
    per_hour, per_step, usable = meter.per_hour(now), meter.per_step, account.usable(state.settings.balance)
    if not (per_hour and per_step and usable) or account.problem or account.record.stopped_early:
        return estimate
    seconds, steps = (int(min(count, Decimal(10**9))) for count in (usable / per_hour * 3600, usable / per_step))
    return replace(estimate, per_hour=tidy(per_hour, 4), seconds_left=seconds, steps_left=steps)
