"""What the rules need to know of the account behind a route, and whether its money is enough for those that wait."""

from collections import defaultdict
from datetime import datetime

from msgspec.structs import replace

from ..accounts.account import Account
from ..accounts.prices import Price
from ..tasks.blockers import Balance
from ..tasks.lines import Case
from ..tasks.task import Task
from ..tasks.world import Payer
from .state import State

# A plan that has this much left has just been refilled.
FULL_PERCENT = 99


def payer_id(state: State, task: Task, route: str) -> str:
    return _id_of(state.account_at(task.place, route), route)


def payer_of(state: State, account: Account | None, route: str, now: datetime) -> Payer:
    if account is None:
        return Payer(_id_of(account, route))
    record, funds, plan, settings = account.record, account.funds, account.plan, state.settings.balance
    payer = Payer(
        record.id,
        is_key_limit=funds is not None and funds.is_key_limit,
        rose_at=record.rose_at,
        usable_at=plan.usable_at if plan else None,
    )
    # A Harness that has only just connected has not yet said which accounts it can read.
    is_joining = any(harness.hello.supported and not harness.setup for harness in state.harnesses)
    if record.id not in state.accounts.readable and not is_joining:
        return payer
    return replace(
        payer,
        level=account.level(settings, now) if funds else "unknown",
        unread=account.is_checking(settings, now),
        polled_at=account.polled_at,
        moved_at=record.moved_at,
        is_used_up=plan is not None and account.level(settings, now) == "critical",
        is_full=plan is not None and account.problem is None and plan.tightest.percent_left >= FULL_PERCENT,
    )


def _id_of(account: Account | None, route: str) -> str:
    """A route with no account is a payer of its own."""
    return account.record.id if account else f"route {route}"


def with_shortfalls(state: State, cases: list[Case], now: datetime) -> list[Case]:
    """The same cases, each with the money that it lacks. What there is goes to the tasks that stopped first."""
    for_money: dict[str, list[Case]] = defaultdict(list)
    rest = []
    for task, world in cases:
        has_money = world.payer.level in ("ok", "low") and world.settings.balance.snapshots != "off"
        if has_money and isinstance(task.waits[world.route].blocker, Balance) and not task.hold:
            for_money[world.payer.id].append((task, world))
        else:
            rest.append((task, world))
    for name, group in for_money.items():
        group.sort(key=lambda case: case[0].waits[case[1].route].since)
        account = state.accounts.by_id[name]
        queue = [_priced_contexts(state, account, task, world.route, now) for task, world in group]
        shortfalls = account.shortfalls(queue, state.settings.balance)
        rest += [(task, replace(w, shortfall=amount)) for (task, w), amount in zip(group, shortfalls, strict=True)]
    return rest


def _priced_contexts(state: State, account: Account, task: Task, route: str, now: datetime) -> list[tuple[Price, int]]:
    contexts = (context for context in task.contexts if context.route == route)
    priced = ((state.accounts.price(account, context.model, now), context.tokens) for context in contexts)
    return [(price, tokens) for price, tokens in priced if price]
