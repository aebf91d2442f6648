"""Whether a task goes or waits, until when, and why. Paused and parked tasks follow the same rules."""

from datetime import timedelta

from .blockers import Balance, Cap, Outage, Peak, Rate, User
from .decisions import (
    Checking,
    Decision,
    Fail,
    Go,
    Held,
    Hindered,
    InLine,
    Manual,
    Move,
    NeedsMoney,
    Stay,
    Trying,
    Until,
)
from .due import due, has_come, line_opens_at
from .fallback import moves_at
from .task import Task, Trial, Wait
from .world import World

# A try that has had no answer for this long no longer keeps others back.
STALL = timedelta(seconds=60)
# How long a script may pause under `resume.scripts = "brief"`.
BRIEF = timedelta(minutes=15)


def decide(task: Task, world: World) -> Decision:
    wait = task.waits.get(world.route)
    decision = Held(task.hold) if task.hold else _decide_wait(task, wait, world) if wait else Go()
    if wait and world.fallback and _would_rather_move(task, wait, decision, world):
        return Move(world.fallback)
    if isinstance(decision, Go) or task.is_parked or not task.place.is_script:
        return decision
    return decision if _may_script_pause(wait, decision, world) else Fail()


def _would_rather_move(task: Task, wait: Wait, decision: Go | Stay, world: World) -> bool:
    if world.is_revoked:
        return not isinstance(decision, Held | Trying | Hindered)
    if not isinstance(decision, Until | NeedsMoney | Checking | InLine) or wait.asked_by:
        return False
    if world.is_way_home and isinstance(wait.blocker, Outage | Rate):
        return True
    at = moves_at(task, wait)
    return at is not None and at <= world.now


def _decide_wait(task: Task, wait: Wait, world: World) -> Go | Stay:
    if wait.trial:
        return _during_trial(task, wait.trial, world)
    if wait.asked_by and (wait.asked_by != "model" or world.settings.resume.enabled):
        return _when_asked(task, wait, world)
    if not world.settings.resume.enabled:
        return Manual()
    awaited = due(wait, world)
    if not has_come(awaited, world.now):
        return awaited
    if world.obstacle:
        is_guess = isinstance(wait.blocker, Balance) and world.payer.level == "unknown"
        return Hindered(world.obstacle, is_ready=not is_guess)
    return _in_line(task, wait, world)


def _during_trial(task: Task, trial: Trial, world: World) -> Go | Stay:
    # A wake is sent again until the plugin reports it, since a crash may have lost it.
    is_wake_unconfirmed = task.is_parked and trial.session == task.session
    if trial.answered or is_wake_unconfirmed:
        return Hindered(world.obstacle) if world.obstacle else Go()
    if world.now < trial.at + STALL or world.obstacle:
        return Trying(trial.at + STALL)
    return Go(is_try=True)


def _when_asked(task: Task, wait: Wait, world: World) -> Go | Stay:
    """Asking skips all waiting, but only a lift gets past the guard or a cap."""
    payer = world.payer
    if isinstance(wait.blocker, Balance) and not task.lifted:
        if world.reading_live or (payer.unread and payer.polled_at is None):
            return Checking()
        is_guarded = world.guards and wait.blocker.cause != "refusal"
        if payer.level == "critical" and (is_guarded or wait.asked_by == "model"):
            return NeedsMoney()
        if world.shortfall and wait.asked_by == "model":
            return NeedsMoney(world.shortfall)
    if isinstance(wait.blocker, Cap | Peak):
        awaited = due(wait, world)
        if not has_come(awaited, world.now):
            return awaited
    # The older plugin resumes only by itself, so it is no obstacle to someone who asks.
    return Go(is_try=True) if world.obstacle in (None, "rival") else Hindered(world.obstacle)


def _in_line(task: Task, wait: Wait, world: World) -> Go | Stay:
    """One task of the line tries first. If it gets through the rest follow, and if it fails they all wait on."""
    line, now = world.line, world.now
    if (opens_at := line_opens_at(wait, world)) > now:
        return Until(opens_at, "retry")
    if line.proven_at and not line.failed_at and wait.stopped_at <= line.proven_at and now < line.proven_at + STALL:
        return Go(is_try=True)
    if line.trial_at and now < line.trial_at + STALL:
        return InLine(line.trial_at + STALL)
    return Go(is_try=True) if line.first in (None, task.session) else InLine(now + STALL)


def _may_script_pause(wait: Wait | None, decision: Stay, world: World) -> bool:
    policy = world.settings.resume.scripts
    # A try or a live read that the script itself set off is over in moments.
    is_moment = isinstance(decision, Trying) or (isinstance(decision, Checking) and bool(wait and wait.asked_by))
    if policy == "wait" or is_moment:
        return True
    if policy == "fail":
        return False
    if decision == Held("user") or wait is None or isinstance(wait.blocker, User):
        return True
    if not isinstance(wait.blocker, Outage | Rate) or isinstance(decision, Held | Manual):
        return False
    next_try_at = decision.at if isinstance(decision, Until) else world.now
    return next_try_at <= wait.since + BRIEF
