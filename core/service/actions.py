"""What a person or a model can ask for, through any face."""

import asyncio
from collections.abc import Callable
from datetime import datetime
from functools import partial

from ..base.errors import GaugeError
from ..base.text import one_line
from ..settings.file import change_settings
from ..tasks.lifecycle import Ask, End, Hold
from ..tasks.schedule import next_reset
from ..tasks.task import Asker, Task
from ..tasks.timing import own_time
from .poller import Poller
from .resumer import Resumer
from .state import State


class Actions:
    def __init__(
        self, state: State, poller: Poller, resumer: Resumer, clock: Callable[[], datetime], changed: Callable[[], None]
    ) -> None:
        self._state, self._poller, self._resumer, self._clock, self._changed = (state, poller, resumer, clock, changed)

    def resume(self, session: str | None, by: Asker = "person") -> list[str]:
        """Resume now: one task, or all that wait. Returns their sessions."""
        ledger = self._state.ledger
        if session is None:
            sessions = [task.session for task in ledger.tasks.values() if task.state == "waiting"]
        else:
            task = self._task(session)
            if task.held_by == "one_shot":
                raise GaugeError("one_shot", session=task.session)
            if task.state == "held" and by == "model":
                raise GaugeError("held", session=task.session)
            sessions = [task.session]
        ledger.apply(sessions, Ask(by), self._clock())
        for name in sessions:
            self._resumer.retry_now(name)
        self._changed()
        return sessions

    def hold(self, session: str | None) -> None:
        self._state.ledger.apply([self._task(session).session], Hold("user"), self._clock())
        self._changed()

    def forget(self, session: str | None) -> None:
        self._state.ledger.apply([self._task(session).session], End("forgotten"), self._clock())
        self._changed()

    def top_up(self, account: str | None) -> None:
        if account in self._state.accounts.readable:
            self._poller.hope(account)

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
        """Whether a route can work again or is due for a try. By default, the route that stopped last."""
        state, now = self._state, self._clock()
        tasks = [task for task in state.ledger.tasks.values() if route in (None, task.place.route)]
        if latest := max(tasks, key=lambda task: task.parked_at, default=None):
            payer = state.payer(state.account_of(latest), latest.place.route, now)
            wait = own_time(latest, payer, partial(next_reset, hours=state.settings.resume.reset_hours))
            return wait.is_over(now) and payer.level != "critical"
        listed = state.listed_accounts()
        # A route may be unknown to the app and still be right, but not one letter away from a known one.
        known = {task.place.route for task in state.ledger.tasks.values()}.union(*listed.values())
        if route and route not in known:
            from difflib import get_close_matches

            for near in get_close_matches(route, known, 1, 0.92):
                raise GaugeError("misspelt_route", route=one_line(route, 60), near=near)
        names = [name for name, routes in listed.items() if route is None or route in routes]
        readable = [state.accounts.by_id[name] for name in names if name in state.accounts.readable]
        levels = [
            account.level(state.settings.balance, now) if account.polled_at else "critical" for account in readable
        ]
        return not levels or any(level != "critical" for level in levels)

    def _task(self, session: str | None) -> Task:
        if (task := self._state.ledger.tasks.get((session or "").strip())) is None:
            raise GaugeError("no_task", session=one_line(session or "", 80))
        return task
