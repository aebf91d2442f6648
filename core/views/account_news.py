"""What the user has not yet been told about accounts, spending and problems."""

from collections.abc import Iterator

from ..accounts.levels import SEVERITY, Level
from ..base.money import show
from .account_phrases import AccountPhrases
from .account_status import AccountStatus
from .notice import Notice
from .phrases import Phrases
from .status import Status

NAMED_TASKS = 2


class AccountNews:
    def __init__(self, first: Status) -> None:
        # Problems are news at every start. The rest was told before the app last stopped.
        self._problems: tuple[str, ...] = ()
        self._levels: dict[str, Level] = {account.id: account.known_level for account in first.accounts}
        self._running_out: set[str] = set()
        self._doubted = {account.id for account in first.accounts if account.doubted}
        self._alarms = first.limits.alarms

    def untold(self, status: Status, phrases: Phrases) -> Iterator[Notice]:
        words = phrases.words
        for account in status.accounts:
            about = AccountPhrases(words, account)
            if self._has_worsened(account):
                yield _of_level(account, phrases)
            elif about.running_out() and account.id not in self._running_out:
                body = f"{account.name} {phrases.left(account)} · {about.running_out()}"
                yield Notice(words("headline.running_out", name=account.name), body)
            if account.doubted and account.id not in self._doubted:
                yield Notice(words("headline.doubted", name=account.name), about.doubt())
        if status.limits.alarms > self._alarms:
            yield _of_alarm(status, phrases)
        yield from (Notice(words("headline.problem"), one) for one in status.problems if one not in self._problems)

    def mark_told(self, status: Status) -> None:
        for account in status.accounts:
            # A failed read re-arms nothing. A fall while the account is idle is told when it is next used.
            has_improved = SEVERITY[account.level] < SEVERITY[self._levels.get(account.id, "ok")]
            if account.level != "unknown" and (account.in_use or has_improved):
                self._levels[account.id] = account.level
        self._running_out = {account.id for account in status.accounts if account.running_out}
        self._doubted = {account.id for account in status.accounts if account.doubted}
        self._problems, self._alarms = status.problems, status.limits.alarms

    def _has_worsened(self, account: AccountStatus) -> bool:
        told = self._levels.get(account.id, "ok")
        return account.in_use and account.level in ("low", "critical") and SEVERITY[account.level] > SEVERITY[told]


def _of_level(account: AccountStatus, phrases: Phrases) -> Notice:
    words = phrases.words
    if account.windows:
        key, left = "plan_used_up" if account.level == "critical" else "low", phrases.details(account, brief=True)
    else:
        key = "stopped_early" if account.stopped_early else account.level
        left = words("account.left", left=phrases.left(account))
    parts = [f"{account.name} {left}", phrases.time_left(account), phrases.early(account)]
    return Notice(words(f"headline.{key}", name=account.name), " · ".join(filter(None, parts)))


def _of_alarm(status: Status, phrases: Phrases) -> Notice:
    dearest = sorted(status.at_work, key=lambda session: -session.cost)[:NAMED_TASKS]
    title = phrases.words("headline.alarm", amount=show(status.limits.spent_today, status.limits.currency))
    if not dearest:
        return Notice(title, phrases.words("limits.alarm_hint"))
    return Notice(title, "; ".join(phrases.session_line(session, 40) for session in dearest), dearest[0].session)
