"""Letting time pass for tasks and accounts."""

from datetime import datetime, timedelta
from functools import partial

from ..base.money import show
from ..storage.history import Entry, add_entries
from ..tasks import lifecycle
from ..tasks.blockers import Balance, Quota
from ..tasks.decisions import Capped, NeedsMoney, Until
from ..tasks.reports import lose
from ..tasks.task import Task
from .poller import Demand
from .state import State
from .worlds import Ruling

# A plugin that is replaced, or that finds a restarted app, connects again well within this time.
GRACE = timedelta(seconds=3)
PRUNE_EVERY = timedelta(days=1)


class Upkeep:
    def __init__(self, state: State, now: datetime) -> None:
        self._state = state
        self._ticked_at = now
        self._pruned_at = now - PRUNE_EVERY + timedelta(minutes=10)
        self._alarms: int | None = None
        # Since when each Harness that has work under way has been out of touch.
        self._absent_since: dict[str, datetime] = {}

    def let_time_pass(self, now: datetime) -> datetime | None:
        """Returns when it next has something to do."""
        state = self._state
        self._age_accounts(now)
        self._record_alarm(now)
        state.caps.forget_lost_calls()
        state.outcomes.drop_old(now)
        state.standings.keep_only(state.tasks.by_session)
        for task in state.tasks.waiting():
            reset = self._plan_reset(task)
            change = partial(lifecycle.let_time_pass, settings=state.settings.resume, plan_reset=reset, now=now)
            state.tasks.change(task.session, change, now)
        if abs(now - self._pruned_at) > PRUNE_EVERY:
            self._pruned_at = now
            with state.problems.storing(now):
                state.store.prune(now)
        return self._notice_lost_harnesses(now)

    def wake_up(self, now: datetime) -> None:
        for task in self._state.tasks.waiting():
            self._state.tasks.change(task.session, lifecycle.wake_up, now)

    def drop_needless(self, rulings: list[Ruling], now: datetime) -> bool:
        """Drop requests that cannot be granted, and waits whose subagents have gone. Returns whether there were any."""
        changes = []
        for task, wait, world, decision in rulings:
            if wait.asked_by and isinstance(decision, NeedsMoney | Capped | Until):
                changes.append((task.session, partial(lifecycle.decline, route=wait.route)))
            elif world.obstacle == "working" and lifecycle.is_deserted(task, wait):
                changes.append((task.session, partial(lifecycle.without_wait, route=wait.route)))
        for session, change in changes:
            self._state.tasks.change(session, change, now)
        return bool(changes)

    def demands(self, now: datetime) -> dict[str, Demand]:
        """The accounts whose readings some task waits for."""
        demands: dict[str, Demand] = {}
        for task, wait in self._state.tasks.waits():
            # A held task needs no reading, unless it is held for a script, which may be in `dsh-gauge wait`.
            has_script = task.hold == "one_shot" and now - wait.stopped_at < lifecycle.PATIENCE
            account = self._state.account_at(task.place, wait.route)
            if account and isinstance(wait.blocker, Balance | Quota) and (has_script or not task.hold):
                demand = Demand(wait.stopped_at, isinstance(wait.blocker, Balance))
                demands[account.record.id] = max(demand, demands.get(account.record.id, demand))
        # A session that has been moved goes back once its own route can pay.
        left = (wait for detour in self._state.standings.detours().values() for wait in detour.left.values())
        for wait in (wait for wait in left if now - wait.stopped_at < lifecycle.PATIENCE):
            for name in (name for (_, route), name in self._state.accounts.routes.items() if route == wait.route):
                demands.setdefault(name, Demand(wait.stopped_at, isinstance(wait.blocker, Balance)))
        return demands

    def _record_alarm(self, now: datetime) -> None:
        """A notice can be missed, so the history has each ring too. Those before the app's start are in it already."""
        state, currency = self._state, self._state.usual_currency()
        before, self._alarms = self._alarms, state.caps.alarms(currency, now)
        if before is not None and self._alarms > before:
            entry = Entry(now, "alarm", "", detail=show(state.accounts.spent_today_in(currency, now), currency))
            with state.problems.storing(now), state.store.writing() as db:
                add_entries(db, [entry])

    def _age_accounts(self, now: datetime) -> None:
        state = self._state
        stopped = {
            state.account_at(task.place, wait.route)
            for task, wait in state.tasks.waits()
            if isinstance(wait.blocker, Balance)
        }
        has_paused_calls = any(harness.paused for harness in state.harnesses)
        for account in state.accounts.by_id.values():
            if now < self._ticked_at:
                account.rewind(now)
            account.meter.expire(now)
            if account not in stopped and not account.meter.any_running and not has_paused_calls:
                account.end_early_stop()
        self._ticked_at = now

    def _plan_reset(self, task: Task) -> datetime | None:
        wait = task.main_wait
        account = wait and self._state.account_at(task.place, wait.route)
        return account.plan.usable_at if account and account.plan else None

    def _notice_lost_harnesses(self, now: datetime) -> datetime | None:
        state = self._state
        cut_off = [task for task in state.tasks.by_session.values() if task.busy and not state.harnesses.at(task.place)]
        since = {task.place.boot: min(now, self._absent_since.get(task.place.boot, now)) for task in cut_off}
        for task in cut_off:
            if now >= since[task.place.boot] + GRACE:
                state.tasks.change(task.session, partial(lose, settings=state.settings.resume, now=now), now)
        self._absent_since = since
        return min((at + GRACE for at in since.values()), default=None)
