"""Moving a task to another route, and bringing its session back."""

import asyncio
import logging
from collections.abc import Callable
from datetime import datetime

from msgspec.structs import replace

from ..base.errors import GaugeError
from ..base.text import one_line
from ..protocol.messages import Moved, MoveRequest
from ..protocol.peer import Gone
from ..tasks import lifecycle
from ..tasks.blockers import Balance, Blocker, reason_of
from ..tasks.decisions import Move
from ..tasks.facts import Call, Choice
from ..tasks.fallback import is_false_start, most_tokens
from ..tasks.guard import is_repeat
from ..tasks.standing import after_move
from ..tasks.task import Task, Wait
from .state import State
from .worlds import Ruling, Worlds

TIMEOUT_SECONDS = 60

log = logging.getLogger(__name__)


class Mover:
    def __init__(
        self, state: State, worlds: Worlds, clock: Callable[[], datetime], changed: Callable[[], None]
    ) -> None:
        self._state, self._worlds, self._clock, self._changed = state, worlds, clock, changed
        self._under_way: dict[str, asyncio.Task[None]] = {}

    def start(self, rulings: list[Ruling]) -> None:
        for task, wait, _, decision in rulings:
            if isinstance(decision, Move) and task.session not in self._under_way:
                self._under_way[task.session] = asyncio.create_task(self._fall_back(task, wait, decision.to))

    async def move(self, task: Task, wait: Wait, to: Choice, *, is_chosen: bool = False) -> None:
        """Raises `GaugeError` if the task stays where it is."""
        state = self._state
        harness = state.harnesses.serving(task.place)
        if harness is None:
            raise GaugeError("move_closed")
        window = harness.window_of(to)
        is_root = wait.route == task.place.route
        request = MoveRequest(task.session, wait.route, is_root, to, most_tokens(window))
        try:
            moved = await harness.peer.request("move", request, Moved, TIMEOUT_SECONDS)
        except Gone as error:
            raise GaugeError("move_refused", to=to.name, cause=one_line(str(error), 160)) from None
        if moved.tokens > request.most_tokens:
            raise GaugeError("move_too_long", to=to.name, tokens=moved.tokens, window=window)
        now, detour = self._clock(), state.standings.of(task.session).detour
        if is_root and moved.previous:
            own = moved.previous
            state.standings.change(task.session, lambda standing: after_move(standing, own, wait, is_chosen=is_chosen))
        if not is_root:
            state.tasks.change(task.session, lambda task: lifecycle.without_wait(task, wait.route), now)
        # A route that the task has been on before in this detour is no news.
        if not (detour and to.route in detour.left):
            state.tasks.announce(task, "moved", to.name, now)
        self._changed()

    def way_back(self, call: Call, task: Task, now: datetime) -> Choice | None:
        """The session's own model, if it is time to go back to it.

        That is when a turn begins and the model can pay again, or at once when the fallback is no longer named.
        """
        detour = self._state.standings.of(call.root).detour
        if detour is None or task.waits or call.is_subagent or call.purpose or call.again or call.failure:
            return None
        if detour.is_home(call.route, call.model) or is_repeat(call):
            return None
        begins_turn = call.step == 1 and call.memo.turn != call.turn
        if not (self._worlds.is_revoked(task) or (begins_turn and self._worlds.can_move(task, detour.home, now))):
            return None
        # If the route fails again, that is still the wait that the session left there.
        left = detour.left.get(detour.home.route)
        self._state.tasks.change(call.root, lambda task: replace(task, recent_wait=left, replies_since_wait=0), now)
        return detour.home

    def false_start(self, call: Call) -> Blocker | None:
        """What the task goes on waiting for, if a fallback has failed for good at its first call."""
        state = self._state
        detour, wait = state.standings.of(call.root).detour, state.tasks.by_session[call.root].waits.get(call.route)
        if not (detour and wait and call.failure and is_false_start(detour, wait, call.failure)):
            return None
        self._worlds.note_refused_move(call.root, Choice(call.route, call.model), self._clock())
        reason = state.words("task.fallback_failed", route=call.route, reason=reason_of(call.failure))
        return Balance(reason=reason) if isinstance(wait.blocker, Balance) else replace(wait.blocker, reason=reason)

    def take_reply(self, session: str, route: str, model: str) -> None:
        """The detour is over once the session's own model has answered."""
        state = self._state
        detour, task = state.standings.of(session).detour, state.tasks.by_session.get(session)
        if detour and detour.is_home(route, model):
            state.standings.change(session, lambda standing: replace(standing, detour=None))
            if task:
                state.tasks.announce(task, "moved_back", detour.home.name, self._clock())

    async def _fall_back(self, task: Task, wait: Wait, to: Choice) -> None:
        try:
            await self.move(task, wait, to)
        except GaugeError as error:
            log.info("%s stays where it is: %s", task.session, self._state.words.error(error))
            self._worlds.note_refused_move(task.session, to, self._clock())
        finally:
            del self._under_way[task.session]
            self._changed()
