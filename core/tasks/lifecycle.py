"""How a task changes. Each function takes a task and returns it as it is afterwards."""

from datetime import datetime, timedelta

from msgspec.structs import replace

from ..settings import ResumeSettings
from .blockers import Balance, Blocker, Cap, Interrupted, Outage, Quota, Rate, User
from .due import is_free_to_try, is_our_own
from .facts import Subagent
from .task import Asker, Holder, Task, Trial, Wait

PATIENCE = timedelta(hours=72)
# A provider that answers once and refuses the next call has not ended the wait.
REPLIES_THAT_END_A_WAIT = 3
MAX_DEAD = 20


def with_wait(task: Task, wait: Wait) -> Task:
    return replace(task, waits=task.waits | {wait.route: wait})


def without_wait(task: Task, route: str) -> Task:
    return replace(task, waits={name: wait for name, wait in task.waits.items() if name != route})


def all_dead(task: Task, newly_dead: tuple[Subagent, ...]) -> tuple[Subagent, ...]:
    """The subagents whose death the model has yet to hear of, each once."""
    return tuple(dict.fromkeys((*task.dead, *newly_dead)))[:MAX_DEAD]


def block(task: Task, session: str, route: str, blocker: Blocker, at: datetime) -> Task:
    """A call of `session` has met a blocker."""
    recent = task.recent_wait if task.recent_wait and task.recent_wait.route == route else None
    recent = None if isinstance(blocker, Cap) else recent  # The user must hear of a cap every time.
    before = task.waits.get(route) or recent or Wait(route, blocker, at, at)
    handoff = Balance("handoff")
    if before.trial and before.trial.session != session and not before.trial.answered and blocker != handoff:
        return task  # This call was out before the try, so the try's outcome is the newer fact.
    if before.blocker == handoff and task.is_parked and session != task.session and not before.trial:
        return task  # This subagent's call was out before the handoff, and the task still waits for money.
    if isinstance(blocker, Quota | Rate) and isinstance(before.blocker, Quota | Rate) and blocker.reset_at is None:
        # The reset that was stated has proved too early. It is kept, so that the next tries follow the ladder.
        # With no reset at all the task would wait for the next of the reset hours.
        blocker = replace(blocker, reset_at=before.blocker.reset_at if blocker.kind == before.blocker.kind else None)
    wait = replace(
        before,
        blocker=blocker,
        stopped_at=at,
        kinds=tuple(dict.fromkeys((*before.kinds, blocker.kind))),
        try_failed=before.trial is not None or before.try_failed,
        trial=None,
        asked_by=None,
        hurried=False,
    )
    task = replace(task, lifted=False) if isinstance(blocker, Balance) else task
    return with_wait(replace(task, recent_wait=None) if recent else task, wait)


def begin_try(task: Task, session: str, route: str, now: datetime) -> Task:
    """A call goes out to see whether the wait is over. One that someone asked for is not counted."""
    wait = task.waits[route]
    if not wait.asked_by and is_free_to_try(wait):
        wait = replace(wait, probes=wait.probes + 1)
    elif not wait.asked_by and not is_our_own(wait):
        wait = replace(wait, tries=wait.tries + 1, tried_at=now)
    return with_wait(task, replace(wait, trial=Trial(session, now), asked_by=None, hurried=False))


def begin_answer(task: Task, session: str, route: str) -> Task:
    """The provider has begun to reply to a try. That proves nothing where replies have been cut short."""
    wait = task.waits.get(route)
    if not (wait and wait.trial and wait.trial.session == session):
        return task
    if isinstance(wait.blocker, Outage) and wait.blocker.billed:
        return task
    return with_wait(task, replace(wait, trial=replace(wait.trial, answered=True)))


def take_reply(task: Task, session: str, route: str) -> Task:
    """A whole reply has come."""
    if session == task.session and not task.is_parked:
        # The model has now read about these, in the wake message or in a snapshot.
        handoff = task.handoff if task.handoff and task.handoff.under_way else None
        task = replace(task, dead=(), handoff=handoff, has_unread_prompt=False)
    wait = task.waits.get(route)
    if wait and wait.trial and (wait.trial.answered or wait.trial.session == session):
        return end_wait(task, wait, replace(wait.trial, answered=True))
    if task.recent_wait and task.recent_wait.route == route:
        replies = task.replies_since_wait + 1
        is_over = replies >= REPLIES_THAT_END_A_WAIT
        return replace(task, recent_wait=None if is_over else task.recent_wait, replies_since_wait=replies)
    return task


def end_wait(task: Task, wait: Wait, trial: Trial | None = None) -> Task:
    passed = replace(wait, tries=0, probes=0, try_failed=False, trial=None, asked_by=None)
    if task.is_parked and wait == task.main_wait:
        return with_wait(task, replace(passed, trial=trial))  # The root session still has to be woken.
    task = replace(without_wait(task, wait.route), recent_wait=passed, replies_since_wait=1)
    # The user may have held the task while the try was out. A held task needs a wait, or no face would list it.
    return hold(task, task.hold, wait.stopped_at) if task.hold else task


def park(task: Task) -> Task:
    """The root session's turn has ended while the task waits. A script's task is then left to its script."""
    return replace(task, parked=True, missing=False, hold="one_shot" if task.place.is_script else task.hold)


def interrupt(task: Task, settings: ResumeSettings, now: datetime) -> Task:
    """The Harness has ended under a task, and its subagents with it."""
    route, wait = task.place.route, task.main_wait
    if task.handoff and task.handoff.under_way and task.in_turn and route not in task.waits:
        wait = _new_wait(route, Balance("handoff"), now)
    elif wait is None or (task.in_turn and not task.is_parked and wait.route != route):
        wait = _new_wait(route, Interrupted(), now)
    elif wait.trial:
        wait = replace(wait, trial=None, hurried=True)
    # Closing the Harness is also how people stop an agent.
    asks = isinstance(wait.blocker, Interrupted) and settings.interrupted == "ask"
    return replace(
        task,
        waits={wait.route: wait},
        hold=task.hold or ("interrupted" if asks else None),
        recent_wait=None,
        lifted=False,
        busy=False,
        dead=all_dead(task, task.subagents),
        subagents=(),
    )


def hold(task: Task, by: Holder, now: datetime) -> Task:
    """A running task pauses at its next call."""
    if task.hold == "one_shot":
        return task
    waits = {route: replace(wait, asked_by=None) for route, wait in task.waits.items()}
    return replace(task, hold=by, waits=waits or {task.place.route: _new_wait(task.place.route, User(), now)})


def ask(task: Task, by: Asker, now: datetime, *, lift: bool = False) -> Task:
    """Someone wants the task to go now. Only the user ends a hold, and only the user lifts the guard."""
    if task.hold and (by == "model" or (task.hold == "one_shot" and by != "prompt")):
        return task
    waits = {}
    for route, wait in task.waits.items():
        if isinstance(wait.blocker, User) and not task.is_parked:
            continue
        if task.hold in ("attempts", "age"):
            wait = replace(wait, tries=0, since=now)
        keeps_asker = wait.trial is not None or (by == "model" and wait.asked_by is not None)
        waits[route] = wait if keeps_asker else replace(wait, asked_by=by)
    is_for_money = any(isinstance(wait.blocker, Balance) for wait in waits.values())
    return replace(task, waits=waits, hold=None, failure="", lifted=task.lifted or (lift and is_for_money))


def decline(task: Task, route: str) -> Task:
    """What was asked for cannot be paid for. The task goes back to waiting like any other."""
    return with_wait(task, replace(task.waits[route], asked_by=None))


def is_deserted(task: Task, wait: Wait) -> bool:
    """For a wait with no call at the gate: whether the subagents that it was for have all gone."""
    is_roots_try = wait.trial is not None and wait.trial.session == task.session
    is_theirs = wait.route != task.place.route or (wait.blocker == Balance("subagents") and not is_roots_try)
    return is_theirs and not (task.subagents or task.hold or (task.is_parked and wait == task.main_wait))


def move(task: Task, old: str, new: str) -> Task:
    """The task has been given another model, so the wait is now that route's."""
    if (wait := task.waits.get(old)) is None:
        return task
    if new != old and isinstance(wait.blocker, Quota | Rate):
        wait = replace(wait, blocker=replace(wait.blocker, reset_at=None))  # That was the old provider's reset.
    moved = replace(wait, route=new, tries=0, probes=0, tried_at=None, try_failed=False, trial=None, hurried=True)
    return with_wait(without_wait(task, old), moved)


def wake_up(task: Task) -> Task:
    """The machine has slept, so an outage may be long over. Its tries begin anew."""
    outages = (wait for wait in task.waits.values() if is_free_to_try(wait))
    fresh = {wait.route: replace(wait, probes=0, try_failed=False, hurried=True) for wait in outages}
    return replace(task, waits=task.waits | fresh)


def let_time_pass(task: Task, settings: ResumeSettings, plan_reset: datetime | None, now: datetime) -> Task:
    """A task that has used up its tries or its patience is held, never dropped."""
    task = replace(task, waits={route: _rewound(wait, now) for route, wait in task.waits.items()})
    wait = task.main_wait
    if wait is None or task.hold or wait.trial or wait.asked_by:
        return task
    if 0 < settings.max_attempts <= wait.tries:
        return hold(task, "attempts", now)
    reset = wait.blocker.reset_at or plan_reset if isinstance(wait.blocker, Quota) else None
    # A known reset earns one real try however late that comes. After that the 72 hours count from it.
    if reset and (wait.hurried or wait.tried_at is None or wait.tried_at < reset):
        return task
    return hold(task, "age", now) if now - max(wait.since, reset or wait.since) > PATIENCE else task


def _new_wait(route: str, blocker: Blocker, now: datetime) -> Wait:
    return Wait(route, blocker, now, now, (blocker.kind,))


def _rewound(wait: Wait, now: datetime) -> Wait:
    """The clock may have been set back. Nothing that has happened may lie in the future."""
    blocker, trial = wait.blocker, wait.trial
    if wait.stopped_at > now and isinstance(blocker, Quota | Rate) and blocker.reset_at:
        blocker = replace(blocker, reset_at=now + (blocker.reset_at - wait.stopped_at))  # The delay stays as long.
    return replace(
        wait,
        blocker=blocker,
        since=min(wait.since, now),
        stopped_at=min(wait.stopped_at, now),
        tried_at=wait.tried_at and min(wait.tried_at, now),
        trial=trial and replace(trial, at=min(trial.at, now)),
    )
