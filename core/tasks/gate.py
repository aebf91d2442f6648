"""The gate that every model call passes."""

from datetime import timedelta

from msgspec import Struct

from .blockers import Balance, Blocker, Cap, Peak
from .decide import decide
from .decisions import Checking, Decision, Fail, Go, NeedsMoney
from .facts import Call
from .guard import has_no_step_left, is_repeat
from .task import Task, Wait
from .world import World

# The user may have topped up since an idle account was last read.
FRESH = timedelta(seconds=60)


class ReadFirst(Struct, frozen=True):
    """The call waits for a live read, and is then asked about again."""


class Block(Struct, frozen=True):
    """The call begins a wait."""

    blocker: Blocker


def admit(call: Call, task: Task, world: World) -> Decision | ReadFirst | Block:
    wait = task.waits.get(world.route)
    is_critical = world.payer.level == "critical" and not task.lifted
    is_stopped = is_critical and world.guards and has_no_step_left(call)
    if call.purpose:
        may_go = _may_side_call_go(call, task, wait, is_critical and world.guards, is_stopped)
        return Go() if may_go and (call.turn == 0 or _limit(world) is None) else Fail()
    if task.hold == "one_shot":
        return Fail()  # Its script has ended the turn, and must not be kept waiting for a subagent.
    if is_critical and not task.hold and world.settings.balance.snapshots != "off":
        if world.reading_live and (call.again or is_stopped):
            return Checking()
        if not call.again and not call.failure and _needs_live_read(call, wait, is_stopped, world):
            return ReadFirst()
    decision = Go() if wait and not task.hold and _is_exempt(call, task, wait) else decide(task, world)
    if not isinstance(decision, Go):
        return decision
    if not is_stopped:
        if limit := _limit(world):
            return Block(limit)
        return Checking() if world.budget and world.budget.is_crowded else decision
    if call.is_subagent and wait and (world.root_is_paused or wait.trial or task.is_parked):
        return NeedsMoney()  # The root session tries for the task, since it still has a handoff to write.
    return Block(Balance("subagents" if call.is_subagent else "guard"))


def _limit(world: World) -> Cap | Peak | None:
    return world.reached_cap or (Peak() if world.peak_ends_at else None)


def _needs_live_read(call: Call, wait: Wait | None, is_stopped: bool, world: World) -> bool:
    """No prompt is told `critical`, and no work is stopped, on an old reading."""
    polled_at = world.payer.polled_at
    begins_turn = call.memo.turn != call.turn
    is_old = polled_at is None or world.now - polled_at > FRESH
    is_new_prompt = call.prompted and not is_repeat(call)
    return is_new_prompt or (begins_turn and is_old) or (is_stopped and wait is None)


def _is_exempt(call: Call, task: Task, wait: Wait) -> bool:
    """Whether the call is the wait's own try, or a step of the handoff while only subagents are stopped."""
    if wait.trial and wait.trial.session == call.session:
        return True
    return wait.blocker == Balance("subagents") and not (call.is_subagent or task.is_parked or wait.asked_by)


def _may_side_call_go(call: Call, task: Task, wait: Wait | None, is_guarded: bool, is_stopped: bool) -> bool:
    if call.turn == 0:  # The user asked for this call, so it is refused only to keep money for a handoff.
        return not (is_guarded and wait)
    if is_stopped or task.hold:
        return False
    return wait is None or _is_exempt(call, task, wait) or bool(wait.trial and wait.trial.answered)
