"""What has been spent today and by each task, answered from memory."""

from datetime import date
from decimal import Decimal

from ..base.money import ZERO, Currency, convert
from ..storage import history
from ..storage.history import Spend, SpendKey, TaskTotal
from ..storage.store import Store

MAX_REMEMBERED_TASKS = 4000


class SpendTotals:
    """A total is read from the store when it is first asked for, and is kept up to date from then on."""

    def __init__(self, store: Store) -> None:
        # What the store does not hold yet. Whoever writes it clears it.
        self.unwritten: dict[SpendKey, Spend] = {}
        self._store = store
        self._day: date | None = None
        self._of_day: dict[tuple[str, Currency], Decimal] = {}
        self._of_task: dict[str, TaskTotal] = {}

    def add(self, key: SpendKey, spend: Spend) -> None:
        old = self.unwritten.get(key, Spend("", ZERO, 0))
        self.unwritten[key] = Spend(
            spend.title or old.title, old.amount + spend.amount, old.steps + spend.steps, old.tokens + spend.tokens
        )
        self._add_to_day(key, spend.amount)
        self._add_to_task(key, spend)

    def on_day(self, day: date, currency: Currency, account: str | None = None) -> Decimal:
        """Of one account, or of all."""
        if day != self._day:
            self._day, self._of_day = day, history.spent_on(self._store.db, day)
            for key, spend in self.unwritten.items():
                self._add_to_day(key, spend.amount)
        parts = self._of_day.items()
        return sum((convert(part, code, currency) for (name, code), part in parts if account in (None, name)), ZERO)

    def by_task(self, session: str, currency: Currency) -> Decimal:
        return sum((convert(part, code, currency) for code, part in self._task(session).amounts.items()), ZERO)

    def tokens_of_task(self, session: str) -> int:
        return self._task(session).tokens

    def _task(self, session: str) -> TaskTotal:
        if session not in self._of_task:
            if len(self._of_task) >= MAX_REMEMBERED_TASKS:
                del self._of_task[next(iter(self._of_task))]
            self._of_task[session] = history.spent_by(self._store.db, session)
            for key, spend in self.unwritten.items():
                if key.session == session:
                    self._add_to_task(key, spend)
        return self._of_task[session]

    def _add_to_day(self, key: SpendKey, amount: Decimal) -> None:
        if key.currency and key.day == self._day:
            wallet = key.account, key.currency
            self._of_day[wallet] = self._of_day.get(wallet, ZERO) + amount

    def _add_to_task(self, key: SpendKey, spend: Spend) -> None:
        if (total := self._of_task.get(key.session)) is None:
            return
        total.tokens += spend.tokens
        if key.currency:
            total.amounts[key.currency] = total.amounts.get(key.currency, ZERO) + spend.amount
