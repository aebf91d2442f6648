"""The tray menu as plain data."""

from typing import NamedTuple

from ..base.text import one_line
from .limits import caps_lines
from .phrases import Headline, Phrases
from .status import SessionStatus, Status, TaskStatus

MAX_TASKS = 5
MAX_ACCOUNTS = 8
WIDTH = 80


class Action(NamedTuple):
    name: str
    target: str | None = None
    # The `ROUTE/MODEL` on which a task is to go on.
    on: str | None = None


class Item(NamedTuple):
    """With no action and no children it is greyed out; with no label it is a separator."""

    label: str = ""
    action: Action | None = None
    checked: bool | None = None
    children: tuple["Item", ...] = ()


Menu = tuple[Item, ...]
SEPARATOR = Item()
OVERVIEW = Action("window", "overview")


def build_menu(status: Status, phrases: Phrases) -> Menu:
    words, headline = phrases.words, phrases.headline(status)
    waiting = len(status.waiting)
    items = [Item(headline.text)]
    if fix := _fix(headline):
        items.append(Item(phrases.fix_label(headline), fix))
    items += [Item(f"⚠ {problem}", OVERVIEW) for problem in status.problems[:1]]
    if status.accounts:
        items += [
            SEPARATOR,
            *(Item(phrases.account_line(account), OVERVIEW) for account in status.accounts[:MAX_ACCOUNTS]),
        ]
    items += [Item(line, Action("window", "settings")) for line in caps_lines(status.limits, words)]
    items += [
        SEPARATOR,
        Item(words("menu.resume_count", count=waiting), Action("resume"))
        if waiting
        else Item(words("menu.resume_now")),
    ]
    items += [_task(task, phrases) for task in status.tasks[:MAX_TASKS]]
    if len(status.tasks) > MAX_TASKS:
        items.append(Item(words("task.more", count=len(status.tasks) - MAX_TASKS), OVERVIEW))
    items += [_running(session, phrases) for session in status.at_work[:MAX_TASKS]]
    items += [
        Item(words("menu.hold_all"), Action("hold") if status.at_work or status.waiting else None),
        Item(words("menu.auto"), Action("auto"), status.auto_resume),
        SEPARATOR,
        Item(words("menu.refresh"), Action("refresh")),
        Item(words("menu.settings"), Action("window", "settings")),
        Item(words("menu.quit"), Action("quit")),
    ]
    return tuple(
        item if len(item.label) <= WIDTH else item._replace(label=one_line(item.label, WIDTH)) for item in items
    )


def _fix(headline: Headline) -> Action | None:
    """Resume now, Pause all and Refresh have their own places in the menu."""
    if headline.fix == "top_up" and headline.account:
        return Action("top_up", headline.account.id)
    return {"install": OVERVIEW, "add_key": Action("window", "key")}.get(headline.fix or "")


def _task(task: TaskStatus, phrases: Phrases) -> Item:
    offered = task_actions(task)
    children = (
        Item(phrases.words(f"menu.{name}"), Action(name, task.session) if name in offered else None)
        for name in ("resume", "hold", "forget")
    )
    moves = tuple(Item(offer.label, Action("resume", task.session, offer.to)) for offer in task.offers)
    resume, *rest = children
    move = Item(phrases.words("menu.continue_on"), children=moves)
    return Item(phrases.task_line(task, 32), children=(resume, move, *rest))


def _running(session: SessionStatus, phrases: Phrases) -> Item:
    hold = Item(phrases.words("menu.hold"), Action("hold", session.session))
    return Item(phrases.session_line(session, 32), children=(hold,))


def task_actions(task: TaskStatus) -> set[str]:
    if task.command:
        return {"forget"}
    return {"waiting": {"resume", "hold"}, "held": {"resume"}}.get(task.state, {"hold"}) | {"forget"}
