"""Our part of the Harness's page as plain data: the figure by the composer, and the banner above it."""

from decimal import Decimal
from typing import Literal

from msgspec import Struct

from ..accounts.levels import Level
from ..base.language import Words
from ..base.money import Currency, show
from ..base.text import one_line, provider_text
from ..tasks.facts import Name
from .account_status import AccountStatus
from .limits import caps_lines
from .menu import session_actions
from .phrases import MOST_LISTED, Phrases
from .sessions import until
from .status import SessionStatus, Status, TaskStatus

# A smaller cost would be written as 0.00.
LEAST_COST = Decimal("0.001")


class Deed(Struct, frozen=True, omit_defaults=True):
    """What the page sends back for a click. `target` is a session, an account or a setting.

    `value` is the `ROUTE/MODEL` to go on with, or the setting's new value as it was typed.
    """

    action: Literal["resume", "resume_on", "hold", "forget", "dismiss", "top_up", "refresh", "set"]
    target: Name
    value: str = ""


class Button(Struct, frozen=True):
    """A click sends `deed` and opens `url`. One with `choices` opens a menu of them instead."""

    label: str
    deed: Deed | None = None
    hint: str = ""
    url: str | None = None
    choices: tuple["Button", ...] = ()
    is_primary: bool = False


class Figure(Struct, frozen=True):
    text: str
    level: Level
    hint: str


class Banner(Struct, frozen=True):
    """`reason` is in the provider's own words, where it has said any."""

    title: str
    until: str
    reason: str
    tone: Literal["calm", "warning", "error"]
    buttons: tuple[Button, ...]


def figure(
    account: AccountStatus | None,
    cost: Decimal,
    currency: Currency,
    status: Status,
    phrases: Phrases,
    session: str = "",
) -> Figure | None:
    """`¥42.50 left · this task ¥0.31`. There is none for a route with no account, until it has cost something."""
    words = phrases.words
    others = [one for one in status.sessions if one.needs_user and one.session != session]
    parts = [
        _left(account, phrases) if account else "",
        words("page.this_task", amount=show(cost, currency)) if cost >= LEAST_COST else "",
        words("page.others", count=len(others)) if others else "",
    ]
    if not any(parts):
        return None
    hint = [phrases.card(account).replace("\n  ", "\n")] if account else []
    hint += [one_line(phrases.session_line(one), 120) for one in others[:MOST_LISTED]]
    level = account.level if account else "ok"
    return Figure(" · ".join(filter(None, parts)), level, "\n".join([*hint, *caps_lines(status.limits, words)]))


def stopped_figure(words: Words) -> Figure:
    return Figure(words("page.stopped"), "unknown", words("page.stopped_help"))


def banner(session: SessionStatus, task: TaskStatus | None, status: Status, phrases: Phrases) -> Banner | None:
    """There is one while the task waits, and once it has ended in a way that needs the user. `task` is its wait."""
    if task:
        return _wait_banner(session, task, status, phrases)
    if "dismiss" not in session_actions(session, None):
        return None
    words = phrases.words
    return Banner(
        title=words(f"state.{session.state}"),
        until="",
        reason=session.detail,
        tone="error" if session.state == "failed" else "warning",
        buttons=(Button(words("menu.dismiss"), Deed("dismiss", session.session), words("page.dismiss_help")),),
    )


def _wait_banner(session: SessionStatus, task: TaskStatus, status: Status, phrases: Phrases) -> Banner:
    words = phrases.words
    account = next((account for account in status.accounts if account.id == task.account), None)
    is_empty = account is not None and account.level == "critical" and not account.windows
    needs_money = is_empty or (task.kind == "balance" and not task.is_set_aside)
    top_up = top_up_button(account, words, is_primary=True) if account and needs_money else None
    offered = session_actions(session, task)

    def button(action: Literal["resume", "hold", "forget"], *, is_primary: bool = False) -> Button | None:
        label, hint = words(f"page.{action}"), words(f"page.{action}_help")
        return Button(label, Deed(action, task.session), hint, is_primary=is_primary) if action in offered else None

    moves = tuple(Button(offer.label, Deed("resume_on", task.session, offer.to)) for offer in task.offers)
    move = Button(words("menu.continue_on"), hint=words("page.move_help"), choices=moves) if moves else None
    buttons = (top_up, button("resume", is_primary=top_up is None), move, button("hold"), button("forget"))
    has_failed = session.state == "failed"
    is_calm = task.state == "resuming" or task.kind == "peak" or task.is_set_aside
    when = until(task, words)
    reason = " · ".join(filter(None, [provider_text(task.reason), _last_try(task, phrases)]))
    return Banner(
        title=words("state.failed" if has_failed else "kind.user" if task.is_set_aside else f"kind.{task.kind}"),
        until=when[:1].upper() + when[1:],
        reason="" if task.is_set_aside else reason,
        tone="error" if has_failed else "calm" if is_calm else "warning",
        buttons=tuple(filter(None, buttons)),
    )


def top_up_button(account: AccountStatus, words: Words, *, is_primary: bool) -> Button | None:
    """The address may come from a relay, so only a web page is offered."""
    url = account.top_up_url
    if not (url and url.startswith(("https://", "http://"))):
        return None
    return Button(words("page.top_up"), Deed("top_up", account.id), one_line(url, 200), url, is_primary=is_primary)


def _last_try(task: TaskStatus, phrases: Phrases) -> str:
    """This is the only sign that a click on Resume now was tried, and refused."""
    if task.since in (None, task.parked_at):
        return ""
    return phrases.words("page.last_tried", at=phrases.words.clock(task.parked_at, phrases.now))


def _left(account: AccountStatus, phrases: Phrases) -> str:
    if account.level == "unknown":
        return phrases.words("headline.unknown", name=account.name)
    return phrases.words("account.left", left=phrases.left(account))
