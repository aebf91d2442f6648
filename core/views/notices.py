"""Notifications, as a function of two statuses: one for each kind of change, however many tasks it touches."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ..accounts.levels import SEVERITY
from ..base.text import one_line
from .phrases import Phrases
from .status import Status, TaskStatus


class Notice(NamedTuple):
    title: str
    body: str


def notices(before: Status, after: Status, phrases: Phrases) -> list[Notice]:
    if not after.notifications:
        return []
    found = (*_of_accounts(before, after, phrases), *_of_tasks(before, after, phrases))
    return [Notice(one_line(title, 60), one_line(body, 240)) for title, body in found]


def _of_accounts(before: Status, after: Status, phrases: Phrases) -> Iterator[Notice]:
    # `known_level` holds through failed polls, so an account that comes back as it was says nothing new.
    was = {account.id: account.known_level for account in before.accounts}
    for account in after.accounts:
        level = account.level
        if level in ("low", "critical") and account.in_use and SEVERITY[level] > SEVERITY[was.get(account.id, "ok")]:
            key = (
                "stopped_early"
                if account.stopped_early
                else "plan_used_up"
                if account.windows and level == "critical"
                else level
            )
            left = (
                phrases.details(account, brief=True)
                if account.windows
                else phrases.words("account.window_left", left=phrases.left(account))
            )
            body = " · ".join(
                filter(None, [f"{account.name} {left}", phrases.time_left(account), phrases.early(account)])
            )
            yield Notice(phrases.words(f"headline.{key}", name=account.name), body)
    for problem in after.problems:
        if problem not in before.problems:
            yield Notice(phrases.words("notice.problem"), problem)


def _of_tasks(before: Status, after: Status, phrases: Phrases) -> Iterator[Notice]:
    words = phrases.words
    was = {task.session: task for task in before.tasks if not task.brief}
    changes: dict[str, list[TaskStatus]] = {"parked": [], "held": [], "ready": []}
    for task in after.tasks:
        old = was.get(task.session)
        if task.state == "held":
            if task.wait != "held_user" and (old is None or old.state != "held"):
                changes["held"].append(task)
        elif task.wait == "ready":
            if old is None or old.wait != "ready":
                changes["ready"].append(task)
        elif old is None and not task.brief and task.state == "waiting":
            changes["parked"].append(task)
    for name, tasks in changes.items():
        if tasks:
            yield Notice(
                words(f"notice.{name}", count=len(tasks)),
                _some([phrases.task_line(t, 40) for t in tasks[:2]], len(tasks), phrases),
            )
    for name, earlier, tally in (("resumed", before.resumed, after.resumed), ("failed", before.failed, after.failed)):
        if (count := tally.count - earlier.count) > 0:
            last = " · ".join(filter(None, [one_line(tally.title, 40), tally.detail]))
            yield Notice(words(f"notice.{name}", count=count), _some([last], count, phrases))


def _some(lines: Sequence[str], count: int, phrases: Phrases) -> str:
    more = [phrases.words("task.more", count=count - len(lines))] if count > len(lines) else []
    return "; ".join(filter(None, [*lines, *more]))
