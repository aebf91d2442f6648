"""What the user has not yet been told about accounts, spending and problems."""

from collections.abc import Iterator, Set

from ..accounts.levels import SEVERITY, Level
from ..base.money import show
from .account_phrases import AccountPhrases
from .account_status import AccountStatus
from .notice import Notice, name_tasks
from .phrases import Phrases
from .sessions import until
from .status import Status, TaskStatus

DEAREST_TASKS = 2


class AccountNews:
    """An account that runs out and the tasks that it stops are one piece of news, whichever is noticed first.

    `known_waits` are the sessions whose wait the user has been told of.
    """

    def __init__(self, first: Status) -> None:
        # Problems are news at every start. The rest was told before the app last stopped.
        self._problems: tuple[str, ...] = ()
        self._levels: dict[str, Level] = {account.id: account.known_level for account in first.accounts}
        self._running_out: set[str] = set()
        self._doubted = {account.id for account in first.accounts if account.doubted}
        self._alarms = first.limits.alarms
        # For each account that the user has heard is empty, the tasks that were under way then and have yet to stop.
        self._about_to_stop: dict[str, set[str]] = {}

    def covered_waits(self, status: Status, known_waits: Set[str]) -> set[str]:
        """The sessions whose wait needs no notice beside that of their account."""
        covered: set[str] = set()
        for account in status.accounts:
            stopped = {task.session for task in _stopped_by(account, status)}
            is_news = self._is_news(account, status, known_waits)
            covered |= stopped if is_news else stopped & self._about_to_stop.get(account.id, set())
        return covered

    def untold(self, status: Status, phrases: Phrases, known_waits: Set[str]) -> Iterator[Notice]:
        words = phrases.words
        for account in status.accounts:
            about = AccountPhrases(words, account)
            if self._is_news(account, status, known_waits):
                yield _of_level(account, _stopped_by(account, status), phrases)
            elif about.running_out() and account.id not in self._running_out:
                body = f"{account.name} {phrases.left(account)} · {about.running_out()}"
                yield Notice(words("headline.running_out", name=account.name), body)
            if account.doubted and account.id not in self._doubted:
                yield Notice(words("headline.doubted", name=account.name), about.doubt())
        if status.limits.alarms > self._alarms:
            yield _of_alarm(status, phrases)
        yield from (Notice(words("headline.problem"), one) for one in status.problems if one not in self._problems)

    def mark_told(self, status: Status, known_waits: Set[str]) -> None:
        under_way = {one.session for one in status.sessions if not one.is_over} - known_waits
        self._about_to_stop = {
            account.id: under_way
            if self._has_worsened(account)
            else under_way & self._about_to_stop.get(account.id, set())
            for account in status.accounts
            if account.level == "critical"
        }
        for account in status.accounts:
            # A failed read re-arms nothing. A fall while the account is idle is told when it is next used.
            has_improved = SEVERITY[account.level] < SEVERITY[self._levels.get(account.id, "ok")]
            if account.level != "unknown" and (account.in_use or has_improved):
                self._levels[account.id] = account.level
        self._running_out = {account.id for account in status.accounts if account.running_out}
        self._doubted = {account.id for account in status.accounts if account.doubted}
        self._problems, self._alarms = status.problems, status.limits.alarms

    def _is_news(self, account: AccountStatus, status: Status, known_waits: Set[str]) -> bool:
        is_known = any(task.session in known_waits for task in _stopped_by(account, status))
        return self._has_worsened(account) and not is_known

    def _has_worsened(self, account: AccountStatus) -> bool:
        told = self._levels.get(account.id, "ok")
        return account.in_use and account.level in ("low", "critical") and SEVERITY[account.level] > SEVERITY[told]


def _stopped_by(account: AccountStatus, status: Status) -> list[TaskStatus]:
    """The tasks that wait because the account has run out."""
    kind = "quota" if account.windows else "balance"
    on_account = [task for task in status.waiting if task.account == account.id and task.kind == kind]
    return on_account if account.level == "critical" else []


def _of_level(account: AccountStatus, stopped: list[TaskStatus], phrases: Phrases) -> Notice:
    words = phrases.words
    if account.windows:
        key, left = "plan_used_up" if account.level == "critical" else "low", phrases.details(account, brief=True)
    else:
        key = "stopped_early" if account.stopped_early else account.level
        left = words("account.left", left=phrases.left(account))
    parts = [f"{account.name} {left}", phrases.time_left(account), phrases.early(account)]
    title, body = words(f"headline.{key}", name=account.name), " · ".join(filter(None, parts))
    if not stopped:
        return Notice(title, body)
    tasks = name_tasks([(task.name, until(task, words)) for task in stopped], words)
    return Notice(title, f"{body.rstrip('.。')}; {tasks}", stopped[0].session)


def _of_alarm(status: Status, phrases: Phrases) -> Notice:
    dearest = sorted(status.at_work, key=lambda session: -session.cost)[:DEAREST_TASKS]
    title = phrases.words("headline.alarm", amount=show(status.limits.spent_today, status.limits.currency))
    if not dearest:
        return Notice(title, phrases.words("limits.alarm_hint"))
    return Notice(title, "; ".join(phrases.session_line(session, 40) for session in dearest), dearest[0].session)
