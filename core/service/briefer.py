"""What a call that may go is told: its snapshot, and what it must know of an earlier stop."""

import hashlib
from datetime import datetime
from pathlib import Path

from msgspec.structs import replace

from ..accounts.account import TRUST, Account
from ..accounts.levels import Level
from ..accounts.meter import HANDOFF_STEPS
from ..base.files import stamp
from ..base.money import ZERO
from ..protocol.messages import Order
from ..tasks.blockers import Balance
from ..tasks.facts import Call, Memo
from ..tasks.guard import News, is_repeat, tell
from ..tasks.task import Handoff, Task
from ..views.snapshots import left_behind, snapshot
from .account_report import account_status
from .poller import Poller
from .state import State

USUAL_HANDOFF_FILE = "GOAL.md"


class Briefer:
    def __init__(self, state: State, poller: Poller) -> None:
        self._state, self._poller = state, poller

    def prepare(self, call: Call, account: Account, now: datetime) -> None:
        """Settle the account's level before the gate looks at it."""
        settings = self._state.settings.balance
        is_healthy = settings.snapshots != "off" and account.level_for_step(settings, now) == "ok"
        # A lift is for getting past `critical` now. Once the account is healthy, the guard is back.
        if is_healthy and self._state.tasks.by_session[call.root].lifted:
            self._state.tasks.change(call.root, lambda task: replace(task, lifted=False), now)

    def order(self, call: Call, account: Account | None, *, is_try: bool, now: datetime) -> Order:
        state = self._state
        task, settings, words = state.tasks.by_session[call.root], state.settings.balance, state.words
        # The wake message would have named the handoff and the dead subagents, but a typed prompt has replaced it.
        is_take_over = call.prompted and (is_try or bool(task.dead)) and not is_repeat(call)
        # Subagents can also die while their parent's call waits for the app.
        has_lost_subagents = call.again and bool(task.dead) and not (call.is_subagent or is_repeat(call))
        reminder = left_behind(written_handoff(task), task.dead, words) if is_take_over or has_lost_subagents else ""
        if account is None or settings.snapshots == "off":
            self._note_handoff(task, call, False, now)
            has_passed = call.memo.hands_off or bool(reminder and task.handoff)
            text = words.join([words("agent.passed") if has_passed else "", reminder])
            memo = Memo(call.turn, call.step)
            return Order("go", memo, f"[dsh-gauge] {text}" if text else None, is_urgent=bool(text), is_try=is_try)
        stop_at = account.lines(settings).stop_at if account.funds else ZERO
        news = News(
            account=account.record.id,
            level=self._level(account, call, now),
            stop_at=stop_at,
            is_line_raised=stop_at > settings.critical[account.meter.currency],
            lifted=task.lifted,
            handed_off=task.handoff is not None and not call.is_subagent,
            follows_wait=is_try and task.waits[call.route].blocker != Balance("subagents"),
        )
        telling = tell(call, news, settings)
        task = self._note_handoff(task, call, telling.memo.hands_off, now)
        text = ""
        if telling.say != "nothing":
            file = task.handoff.file if task.handoff else USUAL_HANDOFF_FILE
            text = snapshot(telling, account_status(state, account, now), file, settings, words, now)
        return Order(
            "go",
            telling.memo,
            words.join([text, reminder]) or None,
            is_urgent=telling.has_passed or bool(reminder) or (telling.memo.hands_off and telling.say == "full"),
            is_try=is_try,
            spare_steps=HANDOFF_STEPS - telling.memo.used if settings.guard and telling.memo.hands_off else None,
        )

    def _level(self, account: Account, call: Call, now: datetime) -> Level:
        record, level = account.record, account.level(self._state.settings.balance, now)
        checked_at = account.polled_at or record.read_at
        if checked_at and now - checked_at > TRUST and level != "critical":
            self._poller.want(record.id)
            if call.memo.turn != call.turn:  # Not within a turn, or a run of slow steps would always be told this.
                return "unknown"
        # A plan is never stopped early: the provider's refusal pauses the task. A subagent writes no handoff.
        may_work_on = call.is_subagent or account.funds is None
        return "low" if level == "critical" and may_work_on else level

    def _note_handoff(self, task: Task, call: Call, is_under_way: bool, now: datetime) -> Task:
        if call.is_subagent or is_under_way == bool(task.handoff and task.handoff.under_way):
            return task
        handoff = replace(task.handoff or self._new_handoff(task), under_way=is_under_way)
        self._state.tasks.change(task.session, lambda task: replace(task, handoff=handoff), now)
        return self._state.tasks.by_session[task.session]

    def _new_handoff(self, task: Task) -> Handoff:
        """Tasks that share a workspace each get a file of their own."""
        neighbours = (other for other in self._state.tasks.by_session.values() if other.place.cwd == task.place.cwd)
        file = USUAL_HANDOFF_FILE
        if any(other.handoff and other.handoff.file == file for other in neighbours):
            file = f"GOAL-{hashlib.sha256(task.session.encode()).hexdigest()[:6]}.md"
        return Handoff(file, stamp(Path(task.place.cwd, file)))


def written_handoff(task: Task) -> str | None:
    """The name of the task's handoff file, if the model did write to it."""
    if task.handoff and stamp(Path(task.place.cwd, task.handoff.file)) not in (None, task.handoff.stamp):
        return task.handoff.file
    return None
