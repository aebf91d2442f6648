"""One account on the Overview."""

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget
from shiboken6 import isValid

from dsh_gauge.core.views.account_phrases import AccountPhrases
from dsh_gauge.core.views.account_status import AccountStatus

from ..icon.look import COLOURS
from ..system import launch
from .context import Context
from .widgets import Badge, Card, Text, button, colour, column, paint_box, row


def top_up(context: Context, account: AccountStatus) -> None:
    if account.top_up_url:
        context.link.call("top_up", name=account.id)
        launch.web_page(account.top_up_url)


class _Bar(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.setFixedHeight(7)
        self._fill, self._colour = 0.0, ""

    def set(self, fill: float, colour: str) -> None:
        self._fill, self._colour = fill, colour
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        paint_box(self, colour("muted", 45), None, 3)
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(QColor(self._colour))
            painter.drawRoundedRect(QRectF(0, 0, self.width() * self._fill, self.height()), 3, 3)


class AccountCard(Card):
    """Updated in place, so that the keyboard focus stays where it is."""

    def __init__(self, context: Context, account: AccountStatus) -> None:
        words = context.words
        self._context, self._account = context, account
        self._name = Text(account.name, bold=True, scale=1.08, wrap=False)
        self._badge, self._total = Badge(), Text("?", bold=True, scale=1.9, wrap=False)
        self._left = Text(words("window.left"), "muted", wrap=False)
        self._left.setAlignment(Qt.AlignmentFlag.AlignBottom)
        self._left.setContentsMargins(0, 0, 0, 4)
        self._age = Text(tone="muted", wrap=False)
        self._lines = [(Text(" "), _Bar()) for _ in account.windows]
        self._wallets, self._estimates = Text(), Text(tone="muted")
        self._note = Text(tone="low")
        self._refresh = button(words("menu.refresh"), self._read_again)
        self._refresh.setAccessibleName(f"{words('menu.refresh')} {account.name}")
        self._top_up = button(words("window.top_up"), lambda: top_up(context, self._account))
        self._top_up.setAccessibleName(words("fix.top_up", name=account.name))
        super().__init__(
            row(self._name, self._badge, None, self._age),
            row(self._total, self._left, None, self._top_up, self._refresh),
            self._wallets,
            *(column(label, bar, spacing=3) for label, bar in self._lines),
            self._estimates,
            self._note,
        )
        self.setAccessibleName(account.name)

    def show_account(self, account: AccountStatus, running: bool) -> None:
        self._account = account
        phrases = self._context.phrases()
        self._name.say(account.name)
        self._badge.say(phrases.words(f"level.{account.level}"), account.level)
        self._total.say(phrases.left(account), "muted" if account.stale or account.level == "unknown" else "plain")
        self._left.setVisible(account.read_at is not None)
        self._show_age()
        self._wallets.say(" · ".join(map(phrases.wallet, phrases.wallets(account))))
        for (label, bar), window in zip(self._lines, account.windows, strict=True):
            label.say(phrases.words("account.window", span=phrases.span(window), text=phrases.window(window)))
            is_tightest = window.percent_left == min(other.percent_left for other in account.windows)
            bar.set(
                window.percent_left / 100, COLOURS[account.level if is_tightest or account.level == "unknown" else "ok"]
            )
        about = AccountPhrases(phrases.words, account)
        estimates = [phrases.spent(account), phrases.unseen(account), phrases.outlook(account)]
        self._estimates.say(phrases.words.join([*estimates, about.raised_lines(), about.learned_price()]))
        notes = [phrases.early(account), about.running_out(), about.doubt(), about.key_limit(), account.problem or ""]
        self._note.say(phrases.words.join(notes) if running else "")
        self._top_up.setVisible(bool(account.top_up_url and account.wallets))
        self._refresh.setEnabled(running)

    def _read_again(self) -> None:
        self._age.say(self._context.words("window.reading"))
        self._context.link.call("refresh", self._show_age, name=self._account.id)

    def _show_age(self) -> None:
        if isValid(self):  # The account may have gone while it was read.
            self._age.say(self._context.phrases().age(self._account))
