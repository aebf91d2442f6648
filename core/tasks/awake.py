"""When the machine must not sleep."""

from collections.abc import Iterable
from datetime import datetime, timedelta

from .decisions import Capped, Decision, Held, Hindered, Manual, NeedsMoney, Until
from .task import Task, Wait

SOON = timedelta(hours=6)


def needs_machine(tasks: Iterable[Task], decided: Iterable[tuple[Wait, Decision]], now: datetime) -> bool:
    """Whether a task runs, or is due within six hours."""
    is_running = any(task.busy and not task.waits for task in tasks)
    return is_running or any(_is_due_soon(wait, decision, now) for wait, decision in decided)


def _is_due_soon(wait: Wait, decision: Decision, now: datetime) -> bool:
    if isinstance(decision, Until):
        return decision.at - now <= SOON
    if isinstance(decision, NeedsMoney):
        return now - wait.stopped_at <= SOON  # The user may top up from their phone.
    is_closed = isinstance(decision, Hindered) and decision.by == "closed"
    return not (is_closed or isinstance(decision, Held | Manual | Capped))
