"""The tray menu as plain data."""

from typing import NamedTuple

from msgspec.structs import replace

from ..base.language import Words
from ..base.text import one_line
from .headline import Headline, empty_wallets
from .limits import caps_lines
from .phrases import Phrases
from .sessions import until
from .status import SessionStatus, Status, TaskStatus

MAX_TASKS = 8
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
    words = phrases.words
    groups = [
        _news(status, phrases),
        [
            *(Item(phrases.account_line(account), OVERVIEW) for account in status.accounts[:MAX_ACCOUNTS]),
            *(Item(line, Action("window", "settings")) for line in caps_lines(status.limits, words)),
        ],
        _tasks(status, phrases),
        [
            resume_item(status, words),
            Item(words("menu.hold_all"), Action("hold") if can_hold_all(status) else None),
            Item(words("menu.auto"), Action("auto"), status.auto_resume),
        ],
        [
            Item(words("menu.refresh"), Action("refresh")),
            Item(words("menu.settings"), Action("window", "settings")),
            Item(words("menu.quit"), Action("quit")),
        ],
    ]
    items = [item for group in groups if group for item in (SEPARATOR, *group)][1:]
    return tuple(
        item if len(item.label) <= WIDTH else item._replace(label=one_line(item.label, WIDTH)) for item in items
    )


def resume_item(status: Status, words: Words) -> Item:
    """Resume now. When only held tasks are left, it resumes those, so that Pause all can be undone."""
    if status.waiting:
        return Item(words("menu.resume_count", count=len(status.waiting)), Action("resume"))
    if status.held:
        return Item(words("menu.resume_held", count=len(status.held)), Action("resume_held"))
    return Item(words("menu.resume_now"))


def can_hold_all(status: Status) -> bool:
    return bool(status.at_work or status.waiting)


def session_actions(session: SessionStatus, task: TaskStatus | None) -> list[str]:
    """What can be done with a session, besides opening it. `task` is its wait, if it has one."""
    if task is None and session.is_over:
        return ["dismiss"] if session.needs_user else []
    if task is None:
        return ["hold"]
    if task.command:
        return ["forget"]  # Only its script can resume it.
    if task.state == "waiting":
        return ["resume", "hold", "forget"]
    return ["resume" if task.state == "held" else "hold", "forget"]


def _news(status: Status, phrases: Phrases) -> list[Item]:
    headline = phrases.headline(status)
    wallets = [wallet for wallet in empty_wallets(status) if wallet != headline.account and wallet.top_up_url]
    return [
        Item(headline.text, OVERVIEW),
        *([Item(phrases.fix_label(headline), fix)] if (fix := _fix(headline)) else []),
        *(Item(phrases.words("fix.top_up", name=wallet.name), Action("top_up", wallet.id)) for wallet in wallets),
        *(Item(f"⚠ {problem}", OVERVIEW) for problem in status.problems[:1]),
    ]


def _fix(headline: Headline) -> Action | None:
    """Resume now, Pause all and Refresh have their own places in the menu."""
    if headline.fix == "top_up" and headline.account:
        return Action("top_up", headline.account.id)
    if headline.fix == "open" and headline.session:
        return Action("open", headline.session.session)
    return {"install": OVERVIEW, "add_key": Action("window", "key")}.get(headline.fix or "")


def _tasks(status: Status, phrases: Phrases) -> list[Item]:
    """Those that are over are listed only until the user has looked at the window."""
    tasks = {task.session: task for task in status.tasks}
    sessions = [one for one in status.sessions if one.needs_user or not one.is_over or status.is_new(one)]
    items = [_task(session, tasks.get(session.session), phrases) for session in sessions[:MAX_TASKS]]
    more = len(sessions) - MAX_TASKS
    return items + ([Item(phrases.words("task.more", count=more), OVERVIEW)] if more > 0 else [])


def _task(session: SessionStatus, task: TaskStatus | None, phrases: Phrases) -> Item:
    words, name = phrases.words, session.session
    is_waiting = session.state == "waiting"
    label = phrases.session_line(replace(session, detail=until(task, words)) if task and is_waiting else session, 32)
    actions = [Item(words(f"menu.{action}"), Action(action, name)) for action in session_actions(session, task)]
    if not actions:
        return Item(label, Action("open", name))
    if task and task.offers:
        moves = tuple(Item(offer.label, Action("resume", name, offer.to)) for offer in task.offers)
        actions.insert(1, Item(words("menu.continue_on"), children=moves))
    return Item(label, children=(Item(words("menu.open"), Action("open", name)), *actions))
