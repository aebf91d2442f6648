"""Sentences about a status, shared by every face and by the agent's tools."""

from datetime import datetime

from ..base.language import Words
from ..base.money import CENT, show
from ..base.text import one_line
from ..providers.provider import DAY, HOUR, MONTH, WEEK
from ..providers.readings import Wallet, Window
from .account_phrases import AccountPhrases
from .account_status import AccountStatus
from .headline import Headline, headline
from .sessions import cause_line
from .status import SessionStatus, Status, TaskStatus

MOST_LISTED = 10


class Phrases:
    def __init__(self, words: Words, now: datetime) -> None:
        self.words = words
        self.now = now

    def left(self, account: AccountStatus) -> str:
        """`¥1.20` or `12%`, and `?` with no reading."""
        if account.currency and account.total is not None:
            return show(account.total, account.currency)
        return _percent(min(w.percent_left for w in account.windows)) if account.windows else "?"

    def span(self, window: Window) -> str:
        minutes = window.minutes or 0
        if name := {0: "quota", DAY: "day", WEEK: "week", MONTH: "month"}.get(minutes):
            return self.words(f"span.{name}")
        if minutes % HOUR:
            return self.words("time.minutes", count=minutes)
        return self.words("time.hours", count=minutes // HOUR)

    def window(self, window: Window, *, with_reset: bool = True) -> str:
        left = self.words("account.left", left=_percent(window.percent_left))
        if with_reset and window.resets_at:
            return self.words("account.window_resets", left=left, at=self.words.clock(window.resets_at, self.now))
        return left

    def wallet(self, wallet: Wallet) -> str:
        recharge, bonus = show(wallet.recharge, wallet.currency), show(wallet.bonus, wallet.currency)
        return self.words("account.wallet", recharge=recharge, bonus=bonus)

    def wallets(self, account: AccountStatus) -> list[Wallet]:
        """An empty wallet beside a funded one says nothing, and a key's limit is no wallet."""
        if account.key_limit:
            return []
        return [wallet for wallet in account.wallets if wallet.total or wallet.currency == account.currency]

    def details(self, account: AccountStatus, *, brief: bool = False) -> str:
        """The wallets or the windows. `brief` gives a reset only for a window that is half gone."""
        windows = [
            self.words(
                "account.window", span=self.span(w), text=self.window(w, with_reset=not brief or w.percent_left < 50)
            )
            for w in account.windows
        ]
        return " · ".join(windows or map(self.wallet, self.wallets(account)))

    def age(self, account: AccountStatus) -> str:
        return self.words.age(account.read_at, self.now) if account.read_at else ""

    def time_left(self, account: AccountStatus) -> str:
        if account.estimate and account.estimate.seconds_left is not None:
            return self.words("account.time_left", duration=self.words.duration(account.estimate.seconds_left))
        return ""

    def outlook(self, account: AccountStatus) -> str:
        estimate = account.estimate
        if not (estimate and account.currency and estimate.per_hour and estimate.seconds_left is not None):
            return ""
        rate, duration = show(estimate.per_hour, account.currency), self.words.duration(estimate.seconds_left)
        return self.words("account.outlook", rate=rate, duration=duration, count=estimate.steps_left)

    def spent(self, account: AccountStatus) -> str:
        if account.estimate and account.currency and account.estimate.spent_today:
            return self.words("account.spent", amount=show(account.estimate.spent_today, account.currency))
        return ""

    def unseen(self, account: AccountStatus) -> str:
        """Why the level can be worse than the reading suggests."""
        if account.estimate and account.currency and account.estimate.unseen >= CENT and account.level != "ok":
            return self.words("account.unseen", amount=show(account.estimate.unseen, account.currency))
        return ""

    def early(self, account: AccountStatus) -> str:
        return self.words("account.early") if account.stopped_early else ""

    def findings(self, account: AccountStatus) -> list[str]:
        """What the meter has found out, which explains a level or a line that differs from the reading's."""
        about = AccountPhrases(self.words, account)
        return [about.key_limit(), about.doubt(), about.running_out(), about.raised_lines(), about.learned_price()]

    def account_line(self, account: AccountStatus) -> str:
        """`DeepSeek  ¥0.18 · just now`."""
        if account.level == "unknown":
            last = self.words("account.last", left=self.left(account), age=self.age(account)) if account.read_at else ""
            parts = [self.words("level.unknown"), last]
        elif account.windows:
            parts = [self.details(account, brief=True), self.age(account) if account.stale else ""]
        else:
            parts = [self.left(account), self.age(account)]
        return f"{account.name}  {' · '.join(filter(None, parts))}"

    def card(self, account: AccountStatus) -> str:
        level = self.words(f"level.{account.level}")
        head = self.words(
            "account.card", name=account.name, left=self.left(account), level=level, age=self.age(account)
        )
        first = self.account_line(account) if account.level == "unknown" else head
        return "\n  ".join([first, *self.card_lines(account)])

    def card_lines(self, account: AccountStatus) -> tuple[str, ...]:
        lines = [
            self.details(account),
            self.unseen(account),
            self.early(account),
            self.outlook(account),
            *self.findings(account),
            self.spent(account),
            account.problem,
        ]
        return tuple(filter(None, lines))

    def task_line(self, task: TaskStatus) -> str:
        return f"{one_line(task.name, 60)} · {task.why}"

    def cost(self, session: SessionStatus) -> str:
        """`¥0.31`, or `12k tokens` for work that has no price, or both."""
        tokens = session.tokens
        count = (
            f"{tokens / 1e6:.1f}M" if tokens >= 999_500 else f"{tokens / 1e3:.0f}k" if tokens >= 1000 else str(tokens)
        )
        money = show(session.cost, session.currency) if session.cost else ""
        return " + ".join(filter(None, [money, self.words("task.tokens", amount=count) if tokens else ""]))

    def session_line(self, session: SessionStatus, width: int = 60) -> str:
        """`Port the parser · Failed · ¥0.31 · Invalid API key`."""
        parts = [
            one_line(session.name, width),
            self.words(f"state.{session.state}"),
            self.cost(session),
            session.detail,
        ]
        return " · ".join(filter(None, parts))

    def session_lists(self, status: Status) -> tuple[str, str, str]:
        """The tasks that need the user, those that run, and those that are over. `task_list` has those that wait."""
        waiting = {task.session for task in status.tasks}
        others = [session for session in status.sessions if session.session not in waiting]
        return (
            self._session_list("attention", [session for session in others if session.needs_user]),
            self._session_list("running", [session for session in others if session.state == "running"]),
            self._session_list("over", [session for session in others if session.is_over and not session.needs_user]),
        )

    def _session_list(self, name: str, sessions: list[SessionStatus]) -> str:
        lines = [
            f"- {one_line(self.session_line(one), 160)}\n  {one.session} · {self.words.clock(one.since, self.now)}"
            for one in sessions[:MOST_LISTED]
        ]
        more = [self.words("task.more", count=len(sessions) - len(lines))] if len(sessions) > len(lines) else []
        return "\n".join([self.words(f"task.{name}_count", count=len(sessions)), *lines, *more]) if lines else ""

    def _cause(self, task: TaskStatus) -> str:
        if task.is_set_aside:
            return self.words("kind.user")
        return task.reason if task.wait == "held_failed" else cause_line(task.kind, task.reason, self.words)

    def task_list(self, status: Status, limit: int | None = None) -> str:
        lines = [self.words("task.count", count=len(status.tasks)) if status.tasks else self.words("task.none")]
        for task in status.tasks[:limit]:
            lines += [
                f"- {self.task_line(task)}",
                f"  {task.session} · {one_line(self._cause(task), 140)}",
            ]
            lines += [f"  {task.command}"] if task.command else []
            if task.offers and limit is None:
                lines.append("  " + self.words("task.offers", offers="; ".join(offer.label for offer in task.offers)))
        if limit and len(status.tasks) > limit:
            lines.append(self.words("task.more", count=len(status.tasks) - limit))
        if any(task.wait == "hours" for task in status.tasks):
            lines.append(self.words("task.next_reset", at=self.words.clock(status.next_reset, self.now)))
        return "\n".join(lines)

    def connection(self, status: Status) -> str:
        if not status.harnesses:
            return self.words("common.disconnected" if status.plugin_installed else "doctor.no_plugin")
        names = [f"{one_line(harness.profile, 30)} (pid {harness.pid})" for harness in status.harnesses[:5]]
        return self.words("common.connected", names=", ".join(names))

    def headline(self, status: Status) -> Headline:
        return headline(status, self.words)

    def fix_label(self, headline: Headline) -> str:
        return self.words(f"fix.{headline.fix}", name=headline.account and headline.account.name)


def _percent(left: float) -> str:
    """Only a window that is used up reads 0%."""
    return "<1%" if 0 < left < 1 else f"{int(left)}%"
