"""The Overview: how things stand, and the one thing to do about it."""

from PySide6.QtWidgets import QWidget

from dsh_gauge.core.views.headline import Headline
from dsh_gauge.core.views.limits import caps_lines
from dsh_gauge.core.views.status import Status

from ..system import launch
from .account_card import AccountCard, top_up
from .context import Context
from .home_offer import HomeOffer
from .task_list import TaskList
from .welcome import Welcome
from .widgets import Card, Text, Tone, button, column, row, scrolling


def _tone(headline: Headline, status: Status) -> Tone:
    if headline.is_fine:
        return "ok"
    if headline.session:
        return "critical" if headline.session.state == "failed" else "low"
    if headline.account:
        return "low" if headline.account.level == "ok" else headline.account.level
    return "low" if any(session.needs_user for session in status.sessions) else "muted"


class Overview(QWidget):
    def __init__(self, context: Context) -> None:
        super().__init__()
        words = context.words
        self._context = context
        self._headline = Headline("")
        self._sentence = Text(" ", bold=True, scale=1.35)
        self._fix = button("", self._apply_fix)
        self._fix.setDefault(True)
        self._banner = Card(row(self._sentence, self._fix), tone="muted")
        self._problems, self._imported = Text(tone="critical"), Text()
        self._welcome = Welcome(context)
        self._home_offer = HomeOffer(context)
        self._old_text = Text(" ")
        self._old = Card(row(self._old_text, button(words("window.import"), self._import)), tone="low")
        self._cards: dict[tuple[str, int], AccountCard] = {}
        self._card_column = column(spacing=10)
        self._no_accounts = Card(Text(words("window.no_accounts"), "muted"))
        self._tasks = TaskList(context)
        self._caps = Text(tone="muted")
        self._connection = Text(" ", "muted")
        parts = (
            self._banner,
            self._problems,
            self._home_offer,
            self._welcome,
            self._old,
            self._imported,
            self._tasks,
            self._card_column,
            self._no_accounts,
            self._caps,
        )
        self.setLayout(column(scrolling(column(*parts, None, self._connection, spacing=14))))
        for hidden in (self._fix, self._welcome, self._old, self._no_accounts, self._tasks):
            hidden.hide()

    def show_status(self, status: Status) -> None:
        phrases = self._context.phrases()
        words = phrases.words
        self._headline = headline = (
            phrases.headline(status) if status.running else Headline(words("window.stopped_app"), "start")
        )
        self._sentence.say(headline.text)
        self._banner.tone = _tone(headline, status)
        self._banner.update()
        self._fix.setText(phrases.fix_label(headline).replace("&", "&&") if headline.fix else "")
        self._fix.setVisible(headline.fix is not None)
        self._problems.say("\n".join(status.problems))
        self._home_offer.show_status(status)
        self._welcome.show_status(status)
        self._old_text.say(words("window.old_plugins", names=", ".join(status.old_plugins)))
        self._old.setVisible(bool(status.old_plugins))
        self._show_accounts(status)
        self._tasks.show_status(status)
        self._tasks.setVisible(bool(status.sessions or status.accounts))
        self._caps.say(" · ".join(caps_lines(status.limits, words)))
        self._connection.say(phrases.connection(status) if status.running else words("window.stopped_hint"))

    def _show_accounts(self, status: Status) -> None:
        accounts = {(account.id, len(account.windows)): account for account in status.accounts}
        for key in self._cards.keys() - accounts.keys():
            gone = self._cards.pop(key)
            self._card_column.removeWidget(gone)
            gone.deleteLater()
        for index, (key, account) in enumerate(accounts.items()):
            if key not in self._cards:
                self._cards[key] = AccountCard(self._context, account)
                self._card_column.insertWidget(index, self._cards[key])
            self._cards[key].show_account(account, status.running)
        self._no_accounts.setVisible(not accounts)

    def _apply_fix(self) -> None:
        context, (_, fix, account, _, session) = self._context, self._headline
        if fix == "top_up" and account:
            top_up(context, account)
        elif fix == "open" and session:
            context.link.open_session(session.session)
        elif fix == "resume_held":
            context.link.call("resume", held_too=True)
        elif fix == "start":
            launch.detached(launch.command(context.home))
        elif fix == "add_key":
            context.open_page("key")
        elif fix == "install":
            from dsh_gauge.core.install.plugin import set_wanted

            context.attempt(lambda: set_wanted(context.home, True))
        elif fix:
            context.link.call(fix)

    def _import(self) -> None:
        from dsh_gauge.core.install.old_plugins import import_all

        def run() -> None:
            self._imported.say("\n".join(import_all(self._context.home).sentences(self._context.words)))

        self._context.attempt(run)
