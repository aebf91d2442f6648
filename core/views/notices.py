"""Notices for the user: one for each kind of news, however many tasks it touches and tries it takes."""

from collections import defaultdict
from collections.abc import Iterator
from datetime import datetime, timedelta
from typing import NamedTuple

from ..accounts.levels import SEVERITY, Level
from ..base.money import show
from ..base.text import one_line
from ..tasks.events import Event
from .account_phrases import AccountPhrases
from .account_status import AccountStatus
from .phrases import Phrases
from .status import Status, TaskStatus

# News that comes together is told together, and what is undone at once is not told at all.
GATHER = timedelta(seconds=2)
NAMED_TASKS = 2


class Notice(NamedTuple):
    title: str
    body: str
    # The session that a click opens, if the notice is about one.
    session: str | None = None


class NoticeBoard:
    """It hears the events of tasks, and remembers what the user has been told."""

    def __init__(self, first: Status) -> None:
        # Waiting tasks and problems are news at a start. Levels and holds were told before the app last stopped.
        self._untold = {task.session for task in first.tasks if task.state != "held"}
        self._levels: dict[str, Level] = {account.id: account.known_level for account in first.accounts}
        self._problems: tuple[str, ...] = ()
        # The last thing that was told of each task that still waits.
        self._told = {task.session: "held" for task in first.tasks if task.state == "held"}
        self._alarms = first.limits.alarms
        # The accounts that have been told to be running out, and those whose reading is not believed.
        self._warned = _warnings(first)
        self._resumed: list[str] = []
        self._moved: list[Event] = []
        self.due_at: datetime | None = None

    def hear(self, event: Event) -> None:
        if event.kind.startswith(("parked_", "held_")):
            self._untold.add(event.session)
        elif event.kind == "moved":
            # The move says all that there is to say about that wait.
            self._moved.append(event)
            self._untold.discard(event.session)
            self._told.pop(event.session, None)
        elif event.kind not in ("taken_over", "moved_back"):
            self._untold.discard(event.session)
            if self._told.pop(event.session, None) and event.kind == "resumed":
                self._resumed.append(one_line(event.title or event.session, 40))

    def review(self, status: Status, phrases: Phrases) -> list[Notice]:
        """What is to be told now. If `due_at` is set afterwards, there is more to tell at that time."""
        now, tasks = phrases.now, self._news_of_tasks(status)
        accounts = [account for account in status.accounts if self._has_worsened(account)]
        problems = [problem for problem in status.problems if problem not in self._problems]
        # An account that has just turned low or critical needs no second notice.
        quiet = {
            (account.id, "running_out")
            for account in status.accounts
            if account in accounts or account.level == "critical"
        }
        warnings = sorted(_warnings(status) - self._warned - quiet)
        has_rung = status.limits.alarms > self._alarms
        if tasks or accounts or problems or warnings or has_rung or self._resumed or self._moved:
            self.due_at = min(self.due_at or now + GATHER, now + GATHER)
            if now < self.due_at:
                return []
        found = [
            *(_of_account(account, phrases) for account in accounts),
            *(Notice(phrases.words("notice.problem"), problem) for problem in problems),
            *(_of_warning(*warning, status, phrases) for warning in warnings),
            *([_of_alarm(status, phrases)] if has_rung else []),
            *self._of_tasks(tasks, phrases),
        ]
        self._remember(status, tasks)
        return [Notice(one_line(title, 60), one_line(body, 240), session) for title, body, session in found]

    def _has_worsened(self, account: AccountStatus) -> bool:
        told = self._levels.get(account.id, "ok")
        return account.in_use and account.level in ("low", "critical") and SEVERITY[account.level] > SEVERITY[told]

    def _news_of_tasks(self, status: Status) -> dict[str, list[TaskStatus]]:
        news = defaultdict(list)
        for task in status.tasks:
            if task.wait == "ready" and self._told.get(task.session) != "ready":
                news["ready"].append(task)
            elif task.session in self._untold and (topic := _topic(task)):
                news[topic].append(task)
        return news

    def _of_tasks(self, news: dict[str, list[TaskStatus]], phrases: Phrases) -> Iterator[Notice]:
        for topic, tasks in news.items():
            lines = [
                f"{one_line(task.name, 40)} · {task.reason}"
                if topic in ("failed", "capped")
                else phrases.task_line(task, 40)
                for task in tasks[:NAMED_TASKS]
            ]
            yield _of_group(topic, lines, len(tasks), phrases)
        if self._moved:
            lines = [f"{one_line(move.title or move.session, 40)} → {move.detail}" for move in self._moved]
            yield _of_group("moved", lines[:NAMED_TASKS], len(lines), phrases)
        if self._resumed:
            yield _of_group("resumed", self._resumed[:NAMED_TASKS], len(self._resumed), phrases)

    def _remember(self, status: Status, news: dict[str, list[TaskStatus]]) -> None:
        for topic, tasks in news.items():
            self._told |= {task.session: topic for task in tasks}
            self._untold -= {task.session for task in tasks}
        for account in status.accounts:
            # `known_level` holds through failed reads. A fall while idle is told when the account is next used.
            told = self._levels.get(account.id, "ok")
            if account.level != "unknown" and (account.in_use or SEVERITY[account.level] < SEVERITY[told]):
                self._levels[account.id] = account.known_level
        self._problems, self._alarms, self._warned = status.problems, status.limits.alarms, _warnings(status)
        self._resumed, self._moved, self.due_at = [], [], None


def _topic(task: TaskStatus) -> str | None:
    """None while there is nothing to say yet, or nothing that the user does not know."""
    if task.state == "held":
        return {"held_user": None, "held_failed": "failed", "held_interrupted": "interrupted"}.get(task.wait, "held")
    if task.brief or task.wait in ("checking", "resuming"):
        return None
    return "capped" if task.kind == "cap" else "parked"


def _warnings(status: Status) -> set[tuple[str, str]]:
    running_out = {(account.id, "running_out") for account in status.accounts if account.running_out}
    return running_out | {(account.id, "doubted") for account in status.accounts if account.doubted}


def _of_warning(name: str, warning: str, status: Status, phrases: Phrases) -> Notice:
    account = next(account for account in status.accounts if account.id == name)
    about = AccountPhrases(phrases.words, account)
    body = about.doubt() if warning == "doubted" else f"{account.name} {phrases.left(account)} · {about.running_out()}"
    return Notice(phrases.words(f"headline.{warning}", name=account.name), body)


def _of_alarm(status: Status, phrases: Phrases) -> Notice:
    spent = show(status.limits.spent_today, status.limits.currency)
    dearest = sorted(status.at_work, key=lambda session: -session.cost)[:NAMED_TASKS]
    lines = "; ".join(phrases.session_line(session, 40) for session in dearest)
    return Notice(phrases.words("headline.alarm", amount=spent), lines or phrases.words("limits.alarm_hint"))


def _of_group(topic: str, lines: list[str], count: int, phrases: Phrases) -> Notice:
    more = [phrases.words("task.more", count=count - len(lines))] if count > len(lines) else []
    return Notice(phrases.words(f"notice.{topic}", count=count), "; ".join([*lines, *more]))


def _of_account(account: AccountStatus, phrases: Phrases) -> Notice:
    words = phrases.words
    if account.windows:
        key, left = "plan_used_up" if account.level == "critical" else "low", phrases.details(account, brief=True)
    else:
        key = "stopped_early" if account.stopped_early else account.level
        left = words("account.window_left", left=phrases.left(account))
    parts = [f"{account.name} {left}", phrases.time_left(account), phrases.early(account)]
    return Notice(words(f"headline.{key}", name=account.name), " · ".join(filter(None, parts)))
