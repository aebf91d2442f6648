"""Answering the plugin before each step, from memory."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime, timedelta

from msgspec.structs import replace

from ..accounts.account import TRUST, Account
from ..accounts.levels import Level
from ..base.text import one_line
from ..protocol.messages import Order, Replied, Step
from ..providers.readings import Funds
from ..tasks import guard
from ..tasks.guard import Memo
from ..tasks.lifecycle import Answer
from ..views.snapshots import snapshot, stop_sentence
from .account_report import account_status
from .harness import Harness
from .poller import Poller
from .state import State

CONFIRM_SECONDS = 3
# The user may have topped up since an idle account was last read, and `critical` would end their turn.
CRITICAL_FRESH = timedelta(seconds=60)


class Steps:
    def __init__(
        self, state: State, poller: Poller, clock: Callable[[], datetime], changed: Callable[..., None]
    ) -> None:
        self._state, self._poller, self._clock, self._changed = state, poller, clock, changed

    def step(self, harness: Harness, step: Step, *, may_stop: bool = True) -> Order:
        state, now = self._state, self._clock()
        memo = self._memo(step)
        account = state.accounts.by_id.get(harness.accounts.get(step.route, ""))
        if account is None:
            return Order(replace(memo, told=None), gate=memo.spent)
        self._changed(soon=not account.meter.is_running(step.session))
        account.meter.step(step.session, now)
        harness.running.add(step.session)
        account.record.used_at = now
        settings = state.settings.balance
        if settings.snapshots == "off":
            return Order(Memo(step.turn))
        memo, say = guard.decide(memo, self._level(account, memo, now), settings, may_stop=may_stop)
        if say in ("nothing", "confirm"):
            return Order(memo, confirm=say == "confirm", gate=memo.spent)
        view = account_status(state, account, now)
        return Order(memo, snapshot(say, memo, view, step.subagent, settings, state.words, now), gate=memo.spent)

    async def confirm(self, harness: Harness, step: Step) -> Order:
        """The one time that a step waits for the network. Unreadable means no stop."""
        state = self._state
        account = state.accounts.by_id.get(harness.accounts.get(step.route, ""))
        confirmed = False
        if account:
            with suppress(TimeoutError):
                async with asyncio.timeout(CONFIRM_SECONDS - 0.1):
                    await self._poller.read_live(account)
                    confirmed = account.problem is None
        order = self.step(harness, step, may_stop=confirmed)
        if not (order.confirm and order.memo and account):
            return order
        if step.subagent or not (harness.setup and harness.setup.resumable):
            next_up = "subagent" if step.subagent else "one_shot"
        else:
            next_up = "auto" if state.settings.resume.enabled else "manual"
        now = self._clock()
        sentence = stop_sentence(account_status(state, account, now), next_up, state.words, now)
        return Order(guard.stop(order.memo), stop=sentence, gate=True)

    def reply(self, harness: Harness, reply: Replied) -> None:
        state, now = self._state, self._clock()
        if reply.session in state.ledger.tasks and not reply.interrupted:
            with state.problems.storing(now):
                state.ledger.apply([reply.session], Answer(reply.turn), now)
            self._changed()
        if account := state.accounts.by_id.get(harness.accounts.get(reply.route, "")):
            before = account.known_level(state.settings.balance)
            title = one_line(reply.title, 80)
            state.accounts.take_reply(account, reply.session, reply.root, title, reply.model, reply.usage, now)
            self._changed(soon=account.known_level(state.settings.balance) != before)

    def finish(self, harness: Harness, session: str) -> None:
        """The session's turn is over."""
        harness.running.discard(session)
        for name, account in self._state.accounts.by_id.items():
            if account.meter.is_running(session):
                account.meter.finish(session)
                self._poller.want(name)

    def _memo(self, step: Step) -> Memo:
        task = self._state.ledger.tasks.get(step.session)
        memo = step.memo
        if memo is None and step.parent_memo:
            memo = guard.inherited(step.parent_memo, step.turn)
        elif memo is None:  # A restart of the Harness renews no allowance either.
            memo = Memo(step.turn, used=task.steps_used if task else 0)
        return guard.enter(memo, step.turn, prompted=step.prompted, resumed_by_person=step.by_person)

    def _level(self, account: Account, memo: Memo, now: datetime) -> Level:
        settings, record = self._state.settings.balance, account.record
        level = account.level(settings, now)
        checked_at = account.polled_at or record.read_at
        if checked_at and now - checked_at > (CRITICAL_FRESH if level == "critical" else TRUST):
            self._poller.want(record.id)
            if memo.told is None:  # Only as a turn begins, or slow steps would never be told anything else.
                return "unknown"
        if level == "critical" and not isinstance(record.reading, Funds):
            return "low"  # A plan is never stopped early: the provider's refusal parks the task.
        return account.level_for_step(settings, now)
