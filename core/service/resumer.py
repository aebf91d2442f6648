"""Sending resumes: ask for the session's tail, record the attempt, then send."""

import asyncio
import logging
from collections.abc import Callable
from datetime import datetime, timedelta

from msgspec.structs import replace

from ..base.errors import GaugeError
from ..protocol.messages import Resume
from ..protocol.peer import Gone
from ..tasks.facts import Tail
from ..tasks.task import Task
from ..tasks.timing import Obstacle, Wait
from ..views.snapshots import resume_message
from .harness import Harness
from .state import State

# Loading a long session takes a while, and several at once would starve the Harness.
AT_ONCE = 4
TIMEOUT_SECONDS = 60
RETRY = timedelta(seconds=5)
RECHECK = timedelta(seconds=20)

log = logging.getLogger(__name__)


class Resumer:
    def __init__(
        self, state: State, clock: Callable[[], datetime], changed: Callable[[], None], drain: Callable[[], None]
    ) -> None:
        self._state, self._clock, self._changed, self._drain = state, clock, changed, drain
        self._slots = asyncio.Semaphore(AT_ONCE)
        self._running: set[asyncio.Task[None]] = set()
        self._not_before: dict[str, datetime] = {}

    def retry_now(self, session: str | None = None) -> None:
        """Something has changed that may let this session, or any, be resumed."""
        for name in [session] if session else list(self._not_before):
            self._not_before.pop(name, None)
            self._state.obstacles.pop(name, None)

    def release(self, now: datetime) -> datetime | None:
        """Let sessions be tried again whose pause is over; returns the end of the next pause."""
        for session, at in list(self._not_before.items()):
            if not now < at <= now + RECHECK or session not in self._state.ledger.tasks:
                self.retry_now(session)
        return min(self._not_before.values(), default=None)

    def start(self, waits: dict[str, Wait]) -> None:
        """Resume what is due. A resume with no reply yet is checked again, since a crash may have lost it."""
        for session, wait in waits.items():
            paused = wait.why == "resuming" and session in self._not_before
            if wait.why in ("go", "resuming") and session not in self._state.preparing and not paused:
                self._state.preparing.add(session)
                work = asyncio.create_task(self._resume(session))
                self._running.add(work)
                work.add_done_callback(self._running.discard)

    async def _resume(self, session: str) -> None:
        state = self._state
        obstacle: Obstacle | None = "busy"
        try:
            async with self._slots:
                task = state.ledger.tasks.get(session)
                obstacle = await self._try_harnesses(task) if task else None
        except GaugeError as error:
            obstacle = "storage"
            with state.problems.storing(self._clock()):
                raise error
        except Exception:
            log.exception("Could not resume %s", session)
        finally:
            state.preparing.discard(session)
            task = state.ledger.tasks.get(session)
            if task and obstacle:
                state.obstacles[session] = obstacle
            if task and (obstacle or task.state == "resuming"):
                self._not_before[session] = self._clock() + (RETRY if obstacle == "busy" else RECHECK)
            self._changed()

    async def _try_harnesses(self, task: Task) -> Obstacle | None:
        obstacle: Obstacle | None = "closed"
        for harness in self._state.harnesses_for(task):
            try:
                obstacle = await self._deliver(task, harness)
            except Gone as error:
                log.info("Harness %s did not take %s: %s", harness.hello.pid, task.session, error)
                obstacle = "busy"
                continue
            if obstacle != "elsewhere":
                break
        return obstacle

    async def _deliver(self, task: Task, harness: Harness) -> Obstacle | None:
        state = self._state
        order = Resume(task.session, task.turn, task.parked_at.timestamp() * 1000, task.resume_id)
        tail = await harness.peer.request("tail", order, Tail, TIMEOUT_SECONDS)
        self._drain()  # An ending in the outbox says more than the same ending in the tail.
        match state.ledger.prepare(task, tail, self._clock()):
            case "nothing":
                return None
            case "elsewhere":
                return "elsewhere"
            case "busy" | "unavailable":
                return "busy"
        task = state.ledger.tasks[task.session]
        text = resume_message(task, state.settings.resume, state.words)
        order = replace(
            order, mark=tail.mark, text=text, by_person=task.asked_by == "person", goal=task.goal, pending=task.pending
        )
        sent = await harness.peer.request("resume", order, bool, TIMEOUT_SECONDS)
        log.info("Resume %s of %s %s", order.id, task.session, "sent" if sent else "overtaken")
        return None if sent else "busy"
