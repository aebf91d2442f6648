"""Putting the tasks that wait on one account in line."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from datetime import datetime

from msgspec.structs import replace

from .blockers import Kind
from .decide import decide
from .decisions import Go
from .task import Task
from .world import Line, World

# A payer's id, and a kind of blocker.
LineKey = tuple[str, Kind]
Case = tuple[Task, World]

# These say nothing about the account, so each task goes by itself.
_UNSHARED: tuple[Kind, ...] = ("interrupted", "cap", "peak", "user")


def with_lines(cases: Sequence[Case], proofs: Mapping[LineKey, datetime]) -> list[Case]:
    """The same cases, each with its line. `proofs` has the time at which a try last got through in each line."""
    groups: dict[LineKey, list[Case]] = defaultdict(list)
    for task, world in cases:
        groups[world.payer.id, task.waits[world.route].blocker.kind].append((task, world))
    lined = []
    for key, group in groups.items():
        line = Line() if key[1] in _UNSHARED else _line(group, proofs.get(key))
        lined += [(task, replace(world, line=line)) for task, world in group]
    return lined


def depends_on_others(task: Task, alone: World) -> bool:
    """Whether the other tasks on the account can change the gate's answer. `alone` is the world without them.

    They can only keep a task back, and not one whose try has begun or that the user has asked for. For a script it
    also matters how long they do, since that decides whether it pauses or fails.
    """
    wait = task.waits[alone.route]
    if wait.trial or wait.asked_by in ("person", "prompt"):
        return False
    return task.place.is_script or isinstance(decide(task, alone), Go)


def _line(group: Sequence[Case], proven_at: datetime | None) -> Line:
    waits = [task.waits[world.route] for task, world in group]
    failed = [wait for wait in waits if wait.try_failed and (proven_at is None or wait.stopped_at > proven_at)]
    line = Line(
        failed_at=max((wait.stopped_at for wait in failed), default=None),
        tries=sum(wait.tries for wait in failed),
        probes=sum(wait.probes for wait in failed),
        trial_at=max((wait.trial.at for wait in waits if wait.trial and not wait.trial.answered), default=None),
        proven_at=proven_at,
    )
    # They take turns, so that one task whose own request is at fault cannot keep the others waiting.
    ready = [
        (wait.tries + wait.probes, wait.since, task.session)
        for wait, (task, world) in zip(waits, group, strict=True)
        if decide(task, replace(world, line=line)) == Go(is_try=True)
    ]
    return replace(line, first=min(ready)[2] if ready else None)
