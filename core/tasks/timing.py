"""Why each task waits and until when, and which ones go now."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping
from datetime import datetime, timedelta
from functools import cache
from typing import Literal, NamedTuple

from ..accounts.levels import Level
from ..accounts.meter import READING_LAG
from ..settings import ResumeSettings
from .schedule import ladder, next_reset
from .task import Task

MARGIN = timedelta(seconds=5)
STALL = timedelta(seconds=60)

# What keeps a resume from being sent, whatever the time: no Harness, or the session's own state.
Obstacle = Literal["closed", "elsewhere", "busy", "rival", "storage"]
Why = Literal[
    "go", "resuming", "top_up", "reset", "hours", "retry", "checking", "queued", "manual", "ready", "stopped",
    "held_user", "held_attempts", "held_age", "held_one_shot",
] | Obstacle  # fmt: skip


class Wait(NamedTuple):
    why: Why
    until: datetime | None = None

    def is_over(self, now: datetime) -> bool:
        return self.until is not None and self.until <= now


class Payer(NamedTuple):
    """What is known of the account behind a task. Tasks with the same `id` stand or fall together.

    `level` is that of a wallet that can be read, else `unknown`. `checking`: a read is worth waiting for.
    """

    id: str
    level: Level = "unknown"
    checking: bool = False
    rose_at: datetime | None = None
    moved_at: datetime | None = None
    polled_at: datetime | None = None


HoursAfter = Callable[[datetime], datetime]


def own_time(task: Task, payer: Payer, hours_after: HoursAfter, failed_at: datetime | None = None) -> Wait:
    """When the task could work again. `failed_at` is a sibling's later failure, which counts as its own."""
    stop = max(task.parked_at, failed_at or task.parked_at)
    retry = Wait("retry", task.parked_at + ladder(task.attempts))
    reset = task.reset_at or task.window_reset_at
    if task.kind == "balance":
        wait = _for_money(task, payer, stop, retry)
    elif reset:
        wait = Wait("reset", reset + (MARGIN if task.kind == "quota" else timedelta()))
    elif task.kind == "quota" and not task.cut_short:
        wait = Wait("hours", hours_after(stop) + MARGIN)
    else:
        wait = retry
    # A top-up that follows a reply is a person's act, not a loop; all else keeps the least gap.
    if wait.until and task.attempted_at and (task.attempts or wait.why != "top_up"):
        least = task.attempted_at + ladder(task.attempts)
        return wait if wait.until >= least else Wait("retry", least)
    return wait


def _for_money(task: Task, payer: Payer, stop: datetime, retry: Wait) -> Wait:
    read_before_the_stop = payer.polled_at and payer.polled_at < task.parked_at
    if payer.checking or (read_before_the_stop and payer.level != "critical"):
        return Wait("checking")
    if payer.level == "unknown":
        return retry
    if payer.level == "critical":
        return Wait("top_up")
    if task.cause != "refusal" or (payer.rose_at and payer.rose_at > stop):
        return Wait("top_up", payer.rose_at or task.parked_at)
    # A healthy reading after a refusal may only lag. While it still falls, that is the likelier story.
    settled = min(max(task.parked_at, payer.moved_at or task.parked_at), task.parked_at + READING_LAG)
    return Wait("retry", settled + ladder(task.attempts))


class Scene(NamedTuple):
    """Everything beside the tasks that their timing depends on."""

    payer: Callable[[Task], Payer]
    obstacle: Callable[[Task], Obstacle | None]
    # Sessions whose resume is being prepared, and when a resume last got a reply, by payer.
    preparing: Collection[str]
    proven_at: Mapping[str, datetime]


def arrange(tasks: Iterable[Task], scene: Scene, settings: ResumeSettings, now: datetime) -> dict[str, Wait]:
    """A `Wait` for every session; `go` marks those to resume now."""
    hours_after = cache(lambda after: next_reset(after, settings.reset_hours))
    groups: dict[Payer, list[Task]] = defaultdict(list)
    for task in tasks:
        groups[scene.payer(task)].append(task)
    waits: dict[str, Wait] = {}
    for payer, group in groups.items():
        waits |= _arrange_account(group, payer, scene, settings.enabled, hours_after, now)
    return waits


def _arrange_account(
    group: list[Task], payer: Payer, scene: Scene, enabled: bool, hours_after: HoursAfter, now: datetime
) -> dict[str, Wait]:
    proven_at = scene.proven_at.get(payer.id)
    failures = [task.failed_at for task in group if task.failed_at]
    failed_at = max((at for at in failures if not proven_at or at > proven_at), default=None)
    waits: dict[str, Wait] = {}
    due: list[Task] = []
    for task in group:
        obstacle = scene.obstacle(task)
        wait = own_time(task, payer, hours_after, failed_at)
        if task.state == "held":
            wait = Wait(f"held_{task.held_by}")  # type: ignore[arg-type]
        elif task.state == "resuming" or task.session in scene.preparing:
            wait = Wait(obstacle if obstacle in ("closed", "elsewhere", "storage") else "resuming")
        elif task.asked_by:
            wait = Wait(obstacle or "go")
        elif not enabled:
            wait = Wait("manual")
        elif wait.is_over(now) and obstacle:
            unsure = task.kind == "balance" and payer.level == "unknown"
            wait = Wait("ready" if obstacle == "closed" and not unsure else obstacle)
        elif wait.is_over(now):
            due.append(task)
        waits[task.session] = wait
    if not due:
        return waits

    # One goes first, and its fate is that of the rest: they share one ladder and take turns on it.
    under_way = [task.sent_at if task.state == "resuming" and task.sent_at else now
                 for task in group if waits[task.session].why == "resuming"]  # fmt: skip
    topped_up = payer.rose_at and failed_at and payer.rose_at > failed_at
    attempts = sum(task.attempts for task in group if task.failed_at)
    gate = failed_at + ladder(attempts) if failed_at and not topped_up else now
    if gate > now:
        rest = Wait("retry", gate)
    elif proven_at and not failed_at and now - proven_at < STALL and min(t.parked_at for t in due) < proven_at:
        rest = Wait("go")
    elif under_way:
        rest = Wait("go") if now - min(under_way) >= STALL else Wait("queued", min(under_way) + STALL)
    else:
        first = min(due, key=lambda task: (task.attempts, task.since))
        return waits | {task.session: Wait("go" if task is first else "queued") for task in due}
    return waits | dict.fromkeys((task.session for task in due), rest)
