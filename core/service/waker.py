"""Waking parked tasks: ask whether the session can be woken, record the try, then send the message."""

import asyncio
import logging
from collections.abc import Callable
from datetime import datetime, timedelta
from weakref import WeakKeyDictionary

from ..base.errors import GaugeError
from ..protocol.messages import Parked, TailRequest, Wake
from ..protocol.peer import Gone
from ..tasks import lifecycle
from ..tasks.blockers import Interrupted
from ..tasks.decisions import Go
from ..tasks.facts import Tail
from ..tasks.task import Ended, Task
from ..tasks.world import Obstacle
from ..views.snapshots import wake_message
from .briefer import written_handoff
from .harnesses import Harness
from .state import State
from .worlds import Ruling, Worlds, needs_wake

# Loading a long session takes a while, and several at once would starve the Harness.
AT_ONCE = 4
TIMEOUT_SECONDS = 60
RETRY = timedelta(seconds=5)
RECHECK = timedelta(seconds=20)

log = logging.getLogger(__name__)


class Waker:
    def __init__(
        self,
        state: State,
        worlds: Worlds,
        clock: Callable[[], datetime],
        changed: Callable[[], None],
        drain: Callable[[], None],
    ) -> None:
        self._state, self._worlds, self._clock, self._changed, self._drain = state, worlds, clock, changed, drain
        self._slots = asyncio.Semaphore(AT_ONCE)
        self._under_way: dict[str, asyncio.Task[None]] = {}
        self._not_before: dict[str, datetime] = {}
        self._shared: WeakKeyDictionary[Harness, dict[str, Parked]] = WeakKeyDictionary()

    def retry_now(self, session: str | None = None) -> None:
        """Something has changed that may let this session, or any, be woken."""
        for name in [session] if session else list(self._not_before):
            self._not_before.pop(name, None)
            self._worlds.note_wake_obstacle(name, None)

    def release(self, now: datetime) -> datetime | None:
        """Let sessions be tried again whose rest is over. Returns the end of the next rest."""
        for session, at in list(self._not_before.items()):
            if not now < at <= now + RECHECK or session not in self._state.tasks.by_session:
                self.retry_now(session)
        return min(self._not_before.values(), default=None)

    def start(self, rulings: list[Ruling]) -> None:
        for task, wait, world, decision in rulings:
            is_free = task.session not in self._under_way and task.session not in self._not_before
            if isinstance(decision, Go) and is_free and needs_wake(task, wait.route, world.root_is_paused):
                self._under_way[task.session] = asyncio.create_task(self._wake(task, wait.route, decision))

    def share_parked(self) -> None:
        """Tell each plugin which sessions are parked. It keeps their queues for them, and lets the user go first."""
        tasks = self._state.tasks.by_session.values()
        parked = {
            task.session: _parked(task) for task in tasks if task.is_parked or task.stranded or task.is_goal_stranded
        }
        for harness in self._state.harnesses:
            known = self._shared.get(harness)
            added = [entry for session, entry in parked.items() if known is None or known.get(session) != entry]
            removed = [session for session in known or () if session not in parked]
            # The plugin reads one line at a time, so a long list goes in parts.
            for start in range(0, len(added), 10):
                harness.peer.notify("parked", {"added": added[start : start + 10]})
            if removed or known is None:
                harness.peer.notify("parked", {"removed": removed, "all": list(parked) if known is None else None})
            self._shared[harness] = parked

    async def _wake(self, task: Task, route: str, go: Go) -> None:
        state, session = self._state, task.session
        obstacle: Obstacle | None = "busy"
        try:
            async with self._slots:
                obstacle = await self._try_harnesses(task, route, go)
        except GaugeError as error:
            obstacle = "storage"
            with state.problems.storing(self._clock()):
                raise error
        except Exception:
            log.exception("Could not wake %s", session)
        finally:
            del self._under_way[session]
            if obstacle:
                self._worlds.note_wake_obstacle(session, obstacle)
                self._not_before[session] = self._clock() + (RETRY if obstacle == "busy" else RECHECK)
            self._changed()

    async def _try_harnesses(self, task: Task, route: str, go: Go) -> Obstacle | None:
        obstacle: Obstacle | None = None
        for harness in self._state.harnesses.able_to_wake(task.place):
            try:
                obstacle = await self._deliver(task, route, go, harness)
            except Gone as error:
                log.info("Harness %s did not take %s: %s", harness.hello.pid, task.session, error)
                obstacle = "busy"
                continue
            if obstacle != "elsewhere":
                break
        return obstacle

    async def _deliver(self, decided: Task, route: str, go: Go, harness: Harness) -> Obstacle | None:
        state, session, wait = self._state, decided.session, decided.waits[route]
        is_unseen = decided.in_turn and isinstance(wait.blocker, Interrupted)
        question = TailRequest(_parked(decided), decided.turn, wait.stopped_at.timestamp() * 1000, is_unseen)
        tail = await harness.peer.request("tail", question, Tail, TIMEOUT_SECONDS)
        self._drain()
        if tail.access == "deleted" or tail.access == "archived":
            ended = Ended(tail.access)
            state.tasks.commit([session], lambda _: ended, self._clock())
            return None
        if tail.access != "open" or tail.running:
            return "elsewhere" if tail.access == "elsewhere" else "busy"
        task = state.tasks.by_session.get(session)
        if task is None or not task.is_parked or task.hold or task.waits.get(route) != wait:
            return None  # It has changed since the decision, so it is decided again.
        if go.is_try:
            now = self._clock()
            state.tasks.commit([session], lambda task: lifecycle.begin_try(task, session, route, now), now)
        text = wake_message(task, wait.blocker, written_handoff(task), state.settings.resume, state.words)
        is_sent = await harness.peer.request("wake", Wake(_parked(task), tail.mark, text), bool, TIMEOUT_SECONDS)
        log.info("The wake of %s was %s", session, "sent" if is_sent else "overtaken")
        # The plugin reports a wake before it answers.
        task = state.tasks.by_session.get(session)
        return "busy" if task and task.is_parked else None


def _parked(task: Task) -> Parked:
    return Parked(task.session, task.is_parked, task.goal, (*task.stranded, *task.pending))
