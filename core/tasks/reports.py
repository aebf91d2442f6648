"""What a report from the plugin makes of a task."""

from datetime import datetime

from msgspec.structs import replace

from ..base.text import closing_words, one_line, provider_text
from ..failures.failure import Failure
from ..settings import ResumeSettings
from . import lifecycle
from .blockers import UNCOUNTED, Balance, Blocker, Interrupted, Quota, User, blocker_for, reason_of
from .facts import Ending, Report, Subagent, has_typed_since
from .task import Ended, Task, Wait


def absorb(task: Task | None, report: Report, settings: ResumeSettings) -> Task | Ended:
    task = task or Task(report.session, report.place, report.at, opening=report.opening)
    was_typed_in = has_typed_since(task, report)
    task = _in_same_stay(task, report) if report.opening == task.opening else _in_new_stay(task, report, settings)
    was_woken, old_place = report.woken > task.woken, task.place
    if _was_kept_for_nothing(task, report):
        return Ended("finished")
    task = _with_facts(task, report)
    if old_place.route != task.place.route or old_place.model not in ("", task.place.model):
        task = lifecycle.move(task, old_place.route, task.place.route)
    if was_typed_in:
        task = replace(task, typed_at=report.at)
    if was_typed_in or was_woken:
        task = _unparked(task, report.at)
    if was_typed_in and task.waits:
        task = lifecycle.ask(replace(task, has_unread_prompt=True), "prompt", report.at)
    if report.ending and report.ending.kind == "goal_halted":
        return lifecycle.hold(task, "user", report.at) if task.waits else Ended("stopped")
    after = _after_turn(task, report, report.ending, settings) if report.ending else task
    if isinstance(after, Ended) or after.busy or after.parked:
        return after
    if report.goal_block is not None and not after.stranded:
        return Ended("goal_blocked", provider_text(report.goal_block, 200))
    # Prompts that a shutdown took from the queue are still work to do.
    return _interrupted(after, settings, report.at) if after.stranded else after.last_turn or Ended("finished")


def lose(task: Task, settings: ResumeSettings, now: datetime) -> Task | Ended:
    """The task's Harness has not been heard from."""
    if task.place.is_script:
        return _interrupted(task, settings, now)
    return replace(lifecycle.interrupt(task, settings, now), missing=True)


def _interrupted(task: Task, settings: ResumeSettings, now: datetime) -> Task | Ended:
    if task.place.is_script and not task.waits:
        return Ended("stopped")  # Whoever ends a script does not want another script to pick it up.
    return lifecycle.park(lifecycle.interrupt(task, settings, now))


def _in_same_stay(task: Task, report: Report) -> Task:
    if not task.missing:
        return task
    # Its Harness was only out of touch, so the interruption that `lose` assumed is taken back.
    # An interruption that is hurried is a real, earlier one: its try was under way when the Harness went silent.
    real = (wait for wait in task.waits.values() if task.parked or wait.hurried or wait.blocker != Interrupted())
    task = replace(
        task,
        missing=False,
        waits={wait.route: wait for wait in real},
        hold=None if task.hold == "interrupted" and not task.parked else task.hold,
        dead=tuple(subagent for subagent in task.dead if subagent not in _for_display(report.subagents)),
    )
    # If the user has held it meanwhile, it needs a wait that Resume can find.
    return lifecycle.hold(task, task.hold, report.at) if task.hold else task


def _in_new_stay(task: Task, report: Report, settings: ResumeSettings) -> Task:
    """The session has been opened anew, so whatever ran or was queued in it before is gone."""
    if task.busy:
        task = lifecycle.interrupt(task, settings, report.at)
    return replace(
        task,
        parked=bool(task.waits),
        missing=False,
        opening=report.opening,
        typed=0,
        woken=0,
        stranded=(*task.stranded, *task.pending),
        is_goal_stranded=task.goal is not None,
    )


def _was_kept_for_nothing(task: Task, report: Report) -> bool:
    """The user has finished the task, and the prompts that it was still held for prove to have been read."""
    wait = task.main_wait
    was_kept = task.parked and task.typed > 0 and bool(task.stranded) and wait and wait.blocker == Interrupted()
    return bool(was_kept) and report.restored and not (report.pending or report.busy)


def _with_facts(task: Task, report: Report) -> Task:
    place, queued = report.place, {entry.id for entry in report.pending}
    return replace(
        task,
        place=replace(
            place,
            route=place.route or task.place.route,
            model=place.model or task.place.model,
            title=one_line(place.title, 200) or task.place.title,
            cwd=place.cwd[:4096],
        ),
        turn=report.turn or task.turn,
        typed=report.typed,
        woken=report.woken,
        in_turn=report.in_turn,
        busy=report.busy,
        goal=report.goal or task.goal,
        is_goal_stranded=task.is_goal_stranded and report.goal is None,
        pending=report.pending,
        stranded=() if report.restored else tuple(entry for entry in task.stranded if entry.id not in queued),
        subagents=_for_display(report.subagents),
        dead=lifecycle.all_dead(task, _for_display(report.dead)),
        contexts=report.contexts or task.contexts,
        question=report.question and replace(report.question, text=provider_text(report.question.text, 200)),
        last_turn=_result(report.ending) if report.ending else task.last_turn,
    )


def _result(ending: Ending) -> Ended:
    if ending.kind == "completed":
        return Ended("finished", closing_words(ending.last_words))
    if ending.kind == "max-tokens":
        return Ended("cut_off")
    if ending.kind == "aborted":
        return Ended("stopped")
    return Ended("failed", _reason(ending))


def _reason(ending: Ending) -> str:
    return reason_of(ending.failure) if ending.failure else ""


def _for_display(subagents: tuple[Subagent, ...]) -> tuple[Subagent, ...]:
    return tuple(replace(subagent, name=one_line(subagent.name, 80)) for subagent in subagents[: lifecycle.MAX_DEAD])


def _unparked(task: Task, at: datetime) -> Task:
    """A wake message or the user's own prompt has begun a turn."""
    wait = task.main_wait
    if not task.parked or wait is None:
        return task
    task = replace(task, parked=False)
    if task.hold == "one_shot":  # Its script tries again, and `dsh-gauge wait` backs off for it too.
        return lifecycle.with_wait(task, replace(wait, tries=wait.tries + 1, tried_at=at, since=at))
    # A wait on the route of a dead subagent has no call left that could end it.
    return task if wait.route == task.place.route or task.subagents else lifecycle.end_wait(task, wait)


def _after_turn(task: Task, report: Report, ending: Ending, settings: ResumeSettings) -> Task | Ended:
    route = task.place.route
    if ending.kind == "aborted" and ending.cause == "user":
        return Ended("stopped")
    if ending.kind == "interrupted" or (ending.kind == "aborted" and ending.cause != "hook"):
        return _interrupted(replace(task, in_turn=True), settings, report.at)
    if ending.kind == "abandoned":
        cause = UNCOUNTED if ending.uncounted else Balance("guard")
        return _parked(task, report, None if route in task.waits else cause)
    wait = task.waits.get(route)
    if ending.replied and wait and not task.parked and wait.blocker != Balance("subagents"):
        task = task if task.hold else lifecycle.end_wait(task, wait)
    blocker = _blocker(ending, report.at, settings)
    if report.memo.hands_off and not isinstance(blocker, Balance):
        return _parked(task, report, Balance("handoff"))
    if blocker:
        return _parked(task, report, blocker)
    if ending.kind in ("completed", "max-tokens") or task.parked:
        return task
    return _after_failure(task, report.at, _reason(ending))


def _after_failure(task: Task, at: datetime, failure: str) -> Task | Ended:
    """The turn has failed for good. If it was a resume, the user is counting on it, so the task is held as failed."""
    route = task.place.route
    # Prompts that are queued behind it are work that only the user can call off, so that task is held too.
    if task.pending and not (route in task.waits or task.recent_wait or task.hold):
        task = lifecycle.with_wait(task, Wait(route, User(), at, at))
    if (wait := task.waits.get(route) or task.recent_wait) is None:
        return task
    if task.place.is_script:
        return Ended("failed", failure)  # A script has nothing more to wait for.
    task = lifecycle.with_wait(task, replace(wait, trial=None, asked_by=None))
    return replace(task, recent_wait=None, parked=True, hold="failed", failure=failure)


def _parked(task: Task, report: Report, blocker: Blocker | None) -> Task:
    route = task.place.route
    if blocker:
        task = lifecycle.block(task, task.session, route, blocker, report.at)
    wait = task.waits[route]
    if wait.trial and wait.trial.session == task.session:  # The try was granted, but never made.
        wait = replace(wait, trial=None, hurried=True)
    task = lifecycle.with_wait(task, replace(wait, tries=max(wait.tries, report.attempts)))
    return lifecycle.park(task)


def _blocker(ending: Ending, at: datetime, settings: ResumeSettings) -> Blocker | None:
    if ending.failure is None or ending.foreign:
        return None
    blocker = blocker_for(ending.failure, at, settings, billed=ending.billed)
    if blocker is None and ending.compaction_error:
        # A refusal during overflow compaction surfaces as the context error.
        blocker = blocker_for(Failure(ending.compaction_error), at, settings)
    if blocker is None and ending.kind == "imported":
        return Quota(reason=reason_of(ending.failure))
    return blocker
