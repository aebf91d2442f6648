"""Gathering, from the app's state, the plain data that the rules decide on."""

from collections import defaultdict
from collections.abc import Iterable
from datetime import datetime, timedelta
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
from ..tasks.facts import Choice
from ..tasks.fallback import can_pay, most_tokens
from ..tasks.lines import Case, LineKey, with_lines
from ..tasks.task import Task, Wait
from ..tasks.world import Obstacle, Payer, World
from .state import State

# A plan that has this much left has just been refilled.
FULL_PERCENT = 99
REFUSED_MOVE_REST = timedelta(minutes=10)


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
        self._refused_moves: dict[tuple[str, str], datetime] = {}
        self._stops: tuple[datetime | None, dict[str, list[Wait]]] = None, {}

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

    def note_refused_move(self, session: str, to: Choice, now: datetime) -> None:
        recent = {key: at for key, at in self._refused_moves.items() if abs(now - at) < REFUSED_MOVE_REST}
        self._refused_moves = recent | {(session, to.name): now}

    def rulings(self, now: datetime) -> list[Ruling]:
        """One for every wait."""
        waits = ((task, route) for task in self._state.tasks.waiting() for route in task.waits)
        return [Ruling(task, task.waits[w.route], w, decide(task, w)) for task, w in self._cases(waits, now)]

    def world(self, task: Task, route: str, now: datetime) -> World:
        """For a task that does not wait on this route, the cost does not depend on how many others there are."""
        if route not in task.waits:
            account = self._state.account_at(task.place, route)
            return self._bare_world(task, route, account, self._payer(account, route, now), now)
        payer = self._payer_id(task, route)
        waits = ((other, name) for other in self._state.tasks.waiting() for name in other.waits)
        cases = self._cases(((other, name) for other, name in waits if self._payer_id(other, name) == payer), now)
        return next(world for other, world in cases if other.session == task.session and world.route == route)

    def can_move(self, task: Task, to: Choice, now: datetime, *, away_from: str | None = None) -> bool:
        """Whether the model exists, holds the task's conversations, and can be paid for."""
        state = self._state
        harness, account = state.harnesses.serving(task.place), state.account_at(task.place, to.route)
        window = harness.windows.get(to.route, {}).get(to.model, 0) if harness else 0
        sizes = [context.tokens for context in task.contexts if away_from in (None, context.route)] or [0]
        refused_at = self._refused_moves.get((task.session, to.name))
        if max(sizes) > most_tokens(window) or (refused_at and abs(now - refused_at) < REFUSED_MOVE_REST):
            return False
        world = self._bare_world(task, to.route, account, self._payer(account, to.route, now), now)
        if account and (price := state.accounts.price(account, to.model, now)) and world.payer.level != "unknown":
            world = replace(
                world, shortfall=account.shortfall([(price, size) for size in sizes], state.settings.balance)
            )
        detour = state.standings.of(task.session).detour
        stops = [detour.left[to.route]] if detour and to.route in detour.left else []
        return can_pay(world, [*stops, *self._stops_by_payer(now).get(world.payer.id, ())])

    def _stops_by_payer(self, now: datetime) -> dict[str, list[Wait]]:
        """The latest wait on each account. It is worked out once for each moment."""
        if self._stops[0] != now:
            waits = (
                (task, wait) for task in self._state.tasks.waiting() for wait in task.waits.values() if not task.hold
            )
            in_order = sorted(waits, key=lambda pair: pair[1].stopped_at)
            self._stops = now, {self._payer_id(task, wait.route): [wait] for task, wait in in_order}
        return self._stops[1]

    def _bare_world(self, task: Task, route: str, account: Account | None, payer: Payer, now: datetime) -> World:
        return World(
            now,
            self._state.settings,
            route,
            payer,
            reading_live=task.session in self._reading_live,
            budget=self._state.caps.budget(task.session, account, now),
            peak_ends_at=self._state.caps.peak_ends_at(task.session, account, now),
        )

    def _cases(self, waits: Iterable[tuple[Task, str]], now: datetime) -> list[Case]:
        state = self._state
        payers: dict[str, Payer] = {}
        cases = []
        for task, route in waits:
            name = self._payer_id(task, route)
            account = state.accounts.by_id.get(name)
            payer = payers[name] = payers.get(name) or self._payer(account, route, now)
            paused = state.harnesses.paused_sessions(task.session, task.place, route)
            world = replace(
                self._bare_world(task, route, account, payer, now),
                obstacle=self._obstacle(task, route, paused),
                root_is_paused=task.session in paused,
                fallback=self._fallback(task, route, name, now),
            )
            cases.append((task, world))
        self._proofs = {key: min(at, now) for key, at in self._proofs.items()}
        return with_lines(self._with_shortfalls(cases, now), self._proofs)

    def _fallback(self, task: Task, route: str, payer: str, now: datetime) -> Choice | None:
        """The session's own model comes first. No other is ever taken unless the user has named it."""
        detour = self._state.standings.of(task.session).detour if route == task.place.route else None
        named = [*([detour.home] if detour else []), *map(Choice.named, self._state.settings.resume.fallback)]
        others = (to for to in named if self._payer_id(task, to.route) != payer)
        return next((to for to in others if self.can_move(task, to, now, away_from=route)), None)

    def _payer_id(self, task: Task, route: str) -> str:
        account = self._state.account_at(task.place, route)
        return account.record.id if account else f"route {route}"

    def _payer(self, account: Account | None, route: str, now: datetime) -> Payer:
        if account is None:
            return Payer(f"route {route}")
        record, settings = account.record, self._state.settings.balance
        plan = record.reading if isinstance(record.reading, Plan) else None
        payer = Payer(record.id, rose_at=record.rose_at, usable_at=plan.usable_at if plan else None)
        # A Harness that has only just connected has not yet said which accounts it can read.
        is_joining = any(harness.hello.supported and not harness.setup for harness in self._state.harnesses)
        if record.id not in self._state.accounts.readable and not is_joining:
            return payer
        return replace(
            payer,
            level=account.level(settings, now) if isinstance(record.reading, Funds) else "unknown",
            unread=account.is_checking(settings, now),
            polled_at=account.polled_at,
            moved_at=record.moved_at,
            is_used_up=plan is not None and account.level(settings, now) == "critical",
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
