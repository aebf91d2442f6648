"""What a person or a model can ask for, through any face."""

import asyncio
from collections.abc import Callable
from datetime import datetime

from ..base.errors import GaugeError
from ..base.text import one_line
from ..settings.file import change_settings
from ..settings.values import model_name
from ..tasks import lifecycle
from ..tasks.blockers import Balance
from ..tasks.facts import Choice
from ..tasks.task import LEFT_BY_RESUME_ALL, Asker, Ended, Task
from .gatekeeper import Gatekeeper
from .mover import Mover
from .poller import Poller
from .readiness import is_route_ready
from .state import State
from .waker import Waker
from .worlds import Worlds


class Actions:
    def __init__(
        self,
        state: State,
        worlds: Worlds,
        poller: Poller,
        gatekeeper: Gatekeeper,
        waker: Waker,
        mover: Mover,
        clock: Callable[[], datetime],
        changed: Callable[[], None],
    ) -> None:
        self._state, self._worlds, self._poller, self._gatekeeper = state, worlds, poller, gatekeeper
        self._waker, self._mover, self._clock, self._changed = waker, mover, clock, changed

    def resume(
        self, session: str | None, by: Asker = "person", *, held_too: bool = False, typed_in: str | None = None
    ) -> list[str]:
        """Resume now: one task, or all that wait. Returns their sessions.

        It lifts the guard only for the task that a person names, or that the command is `typed_in`.
        """
        state, now = self._state, self._clock()
        if by == "model" and not state.settings.resume.enabled:
            raise GaugeError("resume_off")
        if session is None:
            tasks = [
                task
                for task in state.tasks.waiting()
                if not task.hold
                or (task.hold != "one_shot" and task.session == typed_in)
                or (held_too and task.hold not in LEFT_BY_RESUME_ALL)
            ]
        else:
            tasks = [self._resumable(session, by)]
        named = (tasks[0].session if session else typed_in) if by == "person" else None
        sessions = [task.session for task in tasks]
        state.tasks.commit(sessions, lambda task: lifecycle.ask(task, by, now, lift=task.session == named), now)
        for task in (task for task in tasks if task.session == named):
            account = state.account_at(task.place, task.place.route)
            state.caps.renew(task, state.caps.peak_ends_at(task.session, account, now), now)
        for name in sessions:
            self._waker.retry_now(name)
            self.read_before_asking(name)
        self._changed()
        return sessions

    async def resume_on(self, session: str | None, model: str) -> list[str]:
        """Continue a waiting task on `ROUTE/MODEL`. This lifts neither the guard nor a cap."""
        task, now = self._resumable(session, "person"), self._clock()
        to, wait = Choice.named(model_name(model)), task.main_wait
        if wait and to != Choice(wait.route, task.place.model):
            await self._mover.move(task, wait, to, is_chosen=True)
        self._state.tasks.commit([task.session], lambda task: lifecycle.ask(task, "person", now), now)
        self._waker.retry_now(task.session)
        self._changed()
        return [task.session]

    def read_before_asking(self, session: str) -> None:
        """Whoever asks for a task that waits for money has probably just topped up."""
        task = self._state.tasks.by_session.get(session)
        if task is None or task.lifted:
            return
        for wait in task.waits.values():
            account = self._state.account_at(task.place, wait.route)
            if account and wait.asked_by and isinstance(wait.blocker, Balance):
                self._gatekeeper.read_live(session, account)

    def hold(self, session: str | None) -> list[str]:
        """One task, or all. Returns their sessions."""
        now = self._clock()
        tasks = self._state.tasks.by_session.values() if session is None else [self._task(session)]
        sessions = [task.session for task in tasks if session or not task.hold]
        self._state.tasks.commit(sessions, lambda task: lifecycle.hold(task, "user", now), now)
        # A hold must last even if the app is gone by the time of the task's next call.
        for harness in self._state.harnesses:
            harness.peer.notify("held", {"sessions": sessions})
        self._changed()
        return sessions

    def dismiss(self, session: str | None) -> None:
        """The user has seen to a task that failed or was cut off."""
        if not self._state.outcomes.dismiss(_trimmed(session)):
            raise GaugeError("no_task", session=one_line(session or "", 80))
        self._state.save()
        self._changed()

    def note_look(self) -> None:
        self._state.outcomes.note_look(self._clock())
        self._changed()

    def forget(self, session: str | None) -> None:
        if _trimmed(session) not in self._state.tasks.by_session:
            self.dismiss(session)
            return
        task = self._waiting_task(session)
        self._state.tasks.commit([task.session], lambda _: Ended("forgotten"), self._clock())
        for harness in self._state.harnesses:
            harness.peer.notify("call_off", {"session": task.session})
        self._changed()

    def top_up(self, account: str | None) -> None:
        if account in self._state.accounts.readable:
            self._poller.expect_top_up(account)

    def set_auto_resume(self, enabled: bool) -> None:
        with self._state.problems.reporting("config"):
            change_settings(self._state.home.config, {"resume.enabled": enabled})
        self._changed()

    async def refresh(self, account: str | None) -> None:
        """A live read of one account, or of all."""
        self._poller.keyring.sync(retry=True)
        await self._poller.keyring.settled()
        names = [name for name in self._state.accounts.readable if account in (None, name)]
        await asyncio.gather(*(self._poller.read_live(self._state.accounts.by_id[name]) for name in names))

    def is_ready(self, route: str | None) -> bool:
        return is_route_ready(self._state, self._worlds, route, self._clock())

    def _resumable(self, session: str | None, by: Asker) -> Task:
        task = self._waiting_task(session)
        if task.hold == "one_shot":
            raise GaugeError("one_shot", session=task.session)
        if task.hold and by == "model":
            raise GaugeError("held", session=task.session)
        return task

    def _task(self, session: str | None) -> Task:
        if (task := self._state.tasks.by_session.get(_trimmed(session))) is None:
            is_over = self._state.outcomes.has(_trimmed(session))
            raise GaugeError("task_over" if is_over else "no_task", session=one_line(session or "", 80))
        return task

    def _waiting_task(self, session: str | None) -> Task:
        if not (task := self._task(session)).waits:
            raise GaugeError("not_waiting", session=task.session)
        return task


def _trimmed(session: str | None) -> str:
    """An id may have been pasted with spaces around it."""
    return (session or "").strip()
