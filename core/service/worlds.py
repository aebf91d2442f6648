"""Gathering, from the app's state, the plain data that the rules decide on."""

from collections.abc import Iterable
from datetime import datetime, timedelta
from typing import NamedTuple

from msgspec.structs import replace

from ..accounts.account import Account
from ..install.rivals import RESUMER
from ..tasks.decide import decide
from ..tasks.decisions import Decision, Go
from ..tasks.facts import Choice
from ..tasks.fallback import can_pay, most_tokens
from ..tasks.lines import Case, LineKey, depends_on_others, with_lines
from ..tasks.standing import Detour
from ..tasks.task import Task, Wait
from ..tasks.world import Obstacle, Payer, World
from .payers import payer_id, payer_of, with_shortfalls
from .state import State

# A move that has failed is not tried again for this long.
REFUSED_MOVE_REST = timedelta(minutes=10)


class Ruling(NamedTuple):
    """What has been decided about one wait."""

    task: Task
    wait: Wait
    world: World
    decision: Decision


class Worlds:
    """It also keeps short-lived facts about tries, reads, wakes and moves. They are not stored."""

    def __init__(self, state: State) -> None:
        self._state = state
        self._proofs: dict[LineKey, datetime] = {}
        self._reading_live: set[str] = set()
        self._wake_obstacles: dict[str, Obstacle] = {}
        self._refused_moves: dict[tuple[str, str], datetime] = {}
        self._stops: tuple[datetime | None, dict[str, Wait]] = None, {}
        # By session and route.
        self._latest_rulings: dict[tuple[str, str], Ruling] = {}

    def note_proof(self, task: Task, wait: Wait, now: datetime) -> None:
        """A try has got through, so the rest of its line may follow."""
        self._proofs[payer_id(self._state, task, wait.route), wait.blocker.kind] = now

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
        cases = self._cases(self._state.tasks.waits(), now)
        rulings = [Ruling(task, task.waits[world.route], world, decide(task, world)) for task, world in cases]
        self._latest_rulings = {(ruling.task.session, ruling.wait.route): ruling for ruling in rulings}
        return rulings

    def ruling(self, task: Task, route: str, now: datetime) -> Ruling:
        """For one wait. It takes a look at all of them."""
        self.rulings(now)
        return self._latest_rulings[task.session, route]

    def world_at_gate(self, task: Task, route: str, now: datetime) -> World:
        """Every paused call asks again and again, so this looks at the other tasks only when it must."""
        if route not in task.waits:
            account = self._state.account_at(task.place, route)
            return self._bare_world(task, route, account, payer_of(self._state, account, route, now), now)
        # A call that waits is paused whether or not its task is about to move, so no fallback is looked for.
        [(_, alone)] = self._cases([(task, task.waits[route])], now, finds_fallbacks=False)
        if not depends_on_others(task, alone):
            return alone
        return self._as_last_ruled(task, alone) or self.ruling(task, route, now).world

    def can_move(self, task: Task, to: Choice, now: datetime, *, away_from: str | None = None) -> bool:
        """Whether the model exists, holds the task's conversations, and can be paid for."""
        state = self._state
        harness, account = state.harnesses.serving(task.place), state.account_at(task.place, to.route)
        window = harness.windows.get(to.route, {}).get(to.model, 0) if harness else 0
        sizes = [context.tokens for context in task.contexts if away_from in (None, context.route)] or [0]
        refused_at = self._refused_moves.get((task.session, to.name))
        if max(sizes) > most_tokens(window) or (refused_at and abs(now - refused_at) < REFUSED_MOVE_REST):
            return False
        world = self._bare_world(task, to.route, account, payer_of(state, account, to.route, now), now)
        if account and (price := state.accounts.price(account, to.model, now)) and world.payer.level != "unknown":
            world = replace(
                world, shortfall=account.shortfall([(price, size) for size in sizes], state.settings.balance)
            )
        detour = self._detour(task)
        stops = (detour.left.get(to.route) if detour else None, self._latest_stops(now).get(world.payer.id))
        return can_pay(world, filter(None, stops))

    def is_revoked(self, task: Task) -> bool:
        """Whether the task was moved to a fallback that the user no longer names."""
        detour = self._detour(task)
        if detour is None or detour.is_chosen:
            return False
        present = Choice(task.place.route, task.place.model)
        return present.name not in (*self._state.settings.resume.fallback, detour.home.name)

    def _as_last_ruled(self, task: Task, alone: World) -> World | None:
        """The world with the task's latest place in line and shortfall. None if anything casts doubt on those.

        A parked task is woken on the latest ruling too. Each change to a line brings a new one within moments, but a
        script that has failed cannot ask again.
        """
        latest = self._latest_rulings.get((task.session, alone.route))
        if latest is None or task.place.is_script:
            return None
        world = replace(alone, line=latest.world.line, shortfall=latest.world.shortfall)
        is_unchanged = latest.wait == task.waits[alone.route] and latest.world.payer == alone.payer
        agrees = isinstance(decide(task, world), Go) == isinstance(latest.decision, Go)
        return world if is_unchanged and agrees else None

    def _detour(self, task: Task) -> Detour | None:
        return self._state.standings.of(task.session).detour

    def _latest_stops(self, now: datetime) -> dict[str, Wait]:
        """The latest wait on each account, by the payer's id. It is worked out once for each moment."""
        if self._stops[0] != now:
            waits = ((task, wait) for task, wait in self._state.tasks.waits() if not task.hold)
            in_order = sorted(waits, key=lambda pair: pair[1].stopped_at)
            self._stops = now, {payer_id(self._state, task, wait.route): wait for task, wait in in_order}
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

    def _cases(self, waits: Iterable[tuple[Task, Wait]], now: datetime, *, finds_fallbacks: bool = True) -> list[Case]:
        state = self._state
        payers: dict[str, Payer] = {}
        cases = []
        for task, wait in waits:
            route = wait.route
            name = payer_id(state, task, route)
            account = state.accounts.by_id.get(name)
            payer = payers[name] = payers.get(name) or payer_of(state, account, route, now)
            paused = state.harnesses.paused_sessions(task.session, task.place, route)
            detour = self._detour(task) if route == task.place.route else None
            is_revoked = detour is not None and self.is_revoked(task)
            fallback = detour.home if detour and is_revoked else None
            if fallback is None and finds_fallbacks:
                fallback = self._fallback(task, detour, route, name, now)
            world = replace(
                self._bare_world(task, route, account, payer, now),
                obstacle=self._obstacle(task, route, paused),
                root_is_paused=task.session in paused,
                fallback=fallback,
                is_way_home=detour is not None and fallback == detour.home,
                is_revoked=is_revoked,
            )
            cases.append((task, world))
        self._proofs = {key: min(at, now) for key, at in self._proofs.items()}
        return with_lines(with_shortfalls(state, cases, now), self._proofs)

    def _fallback(self, task: Task, detour: Detour | None, route: str, payer: str, now: datetime) -> Choice | None:
        """The session's own model comes first. No other is ever taken unless the user has named it."""
        named = [*([detour.home] if detour else []), *map(Choice.named, self._state.settings.resume.fallback)]
        others = (to for to in named if payer_id(self._state, task, to.route) != payer)
        return next((to for to in others if self.can_move(task, to, now, away_from=route)), None)

    def _obstacle(self, task: Task, route: str, paused: list[str]) -> Obstacle | None:
        if not needs_wake(task, route, task.session in paused):
            return None if paused else "working"
        harnesses = self._state.harnesses.able_to_wake(task.place)
        if not harnesses:
            return "closed"
        has_rival = any(harness.setup and RESUMER in harness.setup.rivals for harness in harnesses)
        is_left_to_rival = has_rival and not task.waits[route].trial
        return self._wake_obstacles.get(task.session) or ("rival" if is_left_to_rival else None)


def needs_wake(task: Task, route: str, root_is_paused: bool) -> bool:
    """Whether the wait on this route ends with a message, and not by letting a paused call go."""
    wait = task.main_wait
    return task.is_parked and wait is not None and wait.route == route and not root_is_paused
