"""Gathering, from the app's state, the plain data that the rules decide on."""

from collections import defaultdict
from collections.abc import Iterable
from datetime import datetime
from decimal import Decimal
from typing import NamedTuple

from msgspec.structs import replace

from ..accounts.account import Account
from ..accounts.prices import Price
from ..install.rivals import RESUMER
from ..providers.readings import Funds, Plan
from ..tasks.blockers import Balance
from ..tasks.decide import decide
from ..tasks.decisions import Decision
from ..tasks.lines import Case, LineKey, with_lines
from ..tasks.task import Task, Wait
from ..tasks.world import Obstacle, Payer, World
from .state import State

# A plan that has this much left has just been refilled.
FULL_PERCENT = 99


class Ruling(NamedTuple):
    """What has been decided about one wait."""

    task: Task
    wait: Wait
    world: World
    decision: Decision


class Worlds:
    """It also keeps the passing facts about tries, which a restart of the app may forget."""

    def __init__(self, state: State) -> None:
        self._state = state
        self._proofs: dict[LineKey, datetime] = {}
        self._reading_live: set[str] = set()
        self._wake_obstacles: dict[str, Obstacle] = {}

    def note_proof(self, task: Task, wait: Wait, now: datetime) -> None:
        """A try has got through, so the rest of its line may follow."""
        self._proofs[self._payer_id(task, wait.route), wait.blocker.kind] = now

    def note_live_read(self, session: str, is_under_way: bool) -> None:
        (self._reading_live.add if is_under_way else self._reading_live.discard)(session)

    def is_reading_live(self, session: str) -> bool:
        return session in self._reading_live

    def note_wake_obstacle(self, session: str, obstacle: Obstacle | None) -> None:
        if obstacle:
            self._wake_obstacles[session] = obstacle
        else:
            self._wake_obstacles.pop(session, None)

    def rulings(self, now: datetime) -> list[Ruling]:
        """One for every wait."""
        waits = ((task, route) for task in self._state.tasks.waiting() for route in task.waits)
        return [Ruling(task, task.waits[w.route], w, decide(task, w)) for task, w in self._cases(waits, now)]

    def world(self, task: Task, route: str, now: datetime) -> World:
        """For a task that does not wait on this route, the cost does not depend on how many others there are."""
        if route not in task.waits:
            return World(
                now,
                self._state.settings,
                route,
                self._payer(self._state.account_at(task.place, route), route, now),
                reading_live=task.session in self._reading_live,
            )
        payer = self._payer_id(task, route)
        waits = ((other, name) for other in self._state.tasks.waiting() for name in other.waits)
        cases = self._cases(((other, name) for other, name in waits if self._payer_id(other, name) == payer), now)
        return next(world for other, world in cases if other.session == task.session and world.route == route)

    def _cases(self, waits: Iterable[tuple[Task, str]], now: datetime) -> list[Case]:
        state = self._state
        payers: dict[str, Payer] = {}
        cases = []
        for task, route in waits:
            name = self._payer_id(task, route)
            payer = payers[name] = payers.get(name) or self._payer(state.accounts.by_id.get(name), route, now)
            paused = state.harnesses.paused_sessions(task.session, task.place, route)
            world = World(
                now,
                state.settings,
                route,
                payer,
                obstacle=self._obstacle(task, route, paused),
                reading_live=task.session in self._reading_live,
                root_is_paused=task.session in paused,
            )
            cases.append((task, world))
        self._proofs = {key: min(at, now) for key, at in self._proofs.items()}
        return with_lines(self._with_shortfalls(cases, now), self._proofs)

    def _payer_id(self, task: Task, route: str) -> str:
        account = self._state.account_at(task.place, route)
        return account.record.id if account else f"route {route}"

    def _payer(self, account: Account | None, route: str, now: datetime) -> Payer:
        if account is None:
            return Payer(f"route {route}")
        record, settings = account.record, self._state.settings.balance
        plan = record.reading if isinstance(record.reading, Plan) else None
        payer = Payer(record.id, rose_at=record.rose_at, usable_at=plan.usable_at if plan else None)
        if record.id not in self._state.accounts.readable:
            return payer
        return replace(
            payer,
            level=account.level(settings, now) if isinstance(record.reading, Funds) else "unknown",
            unread=account.is_checking(settings, now),
            polled_at=account.polled_at,
            moved_at=record.moved_at,
            is_full=plan is not None and account.problem is None and plan.tightest.percent_left >= FULL_PERCENT,
        )

    def _obstacle(self, task: Task, route: str, paused: list[str]) -> Obstacle | None:
        if not needs_wake(task, route, task.session in paused):
            return None if paused else "working"
        harnesses = self._state.harnesses.able_to_wake(task.place)
        if not harnesses:
            return "closed"
        has_rival = any(harness.setup and RESUMER in harness.setup.rivals for harness in harnesses)
        is_left_to_rival = has_rival and not task.waits[route].trial
        return self._wake_obstacles.get(task.session) or ("rival" if is_left_to_rival else None)

    def _with_shortfalls(self, cases: list[Case], now: datetime) -> list[Case]:
        """The money goes to the tasks in the order in which they stopped."""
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
            shortfalls = self._shortfalls(self._state.accounts.by_id[name], group, now)
            rest += [(task, replace(w, shortfall=amount)) for (task, w), amount in zip(group, shortfalls, strict=True)]
        return rest

    def _shortfalls(self, account: Account, group: list[Case], now: datetime) -> list[Decimal]:
        settings = self._state.settings.balance
        needs = [self._priced_contexts(account, task, world.route, now) for task, world in group]
        if not account.shortfall([context for need in needs for context in need], settings):
            return [Decimal(0)] * len(group)
        paid_for: list[tuple[Price, int]] = []
        shortfalls = []
        for need in needs:
            shortfalls.append(account.shortfall(paid_for + need, settings))
            if not shortfalls[-1]:
                paid_for += need
        return shortfalls

    def _priced_contexts(self, account: Account, task: Task, route: str, now: datetime) -> list[tuple[Price, int]]:
        contexts = (context for context in task.contexts if context.route == route)
        priced = ((self._state.accounts.price(account, context.model, now), context.tokens) for context in contexts)
        return [(price, tokens) for price, tokens in priced if price]


def needs_wake(task: Task, route: str, root_is_paused: bool) -> bool:
    """Whether the wait on this route ends with a message, and not by letting a paused call go."""
    wait = task.main_wait
    return task.is_parked and wait is not None and wait.route == route and not root_is_paused
