"""All accounts, the routes that they pay for, and what they have spent."""

from collections.abc import Iterable, Mapping
from datetime import date, datetime
from decimal import Decimal

from ..accounts.account import Account, AccountRecord
from ..accounts.meter import Charge
from ..accounts.prices import Price, Usage
from ..base.money import ZERO, Currency, show
from ..providers import PROVIDERS
from ..providers.readings import Funds, Reading
from ..storage import history
from ..storage.history import Entry, Spend, SpendKey
from ..storage.store import RouteKey, Store
from .user_files import UserFiles


class AccountBook:
    """Spend is gathered in memory and written with the next reading, so a step never waits for the disk."""

    def __init__(self, store: Store, files: UserFiles) -> None:
        self.by_id = {r.id: Account(r) for r in store.accounts() if r.provider in PROVIDERS}
        self.routes = {key: name for key, name in store.routes().items() if name in self.by_id}
        # The accounts that can be read now by any source, and those that have a key in the keyring.
        self.readable: set[str] = set()
        self.in_keyring = (store.meta("keyring") or "").split()
        self._store, self._files = store, files
        self._unwritten: dict[SpendKey, Spend] = {}
        self._today: tuple[date, dict[tuple[str, Currency], Decimal]] | None = None

    def ensure(self, name: str, provider: str, origin: str, top_up_url: str | None) -> Account:
        """The account with this id. It starts afresh if it turns out to be another provider's."""
        account = self.by_id.get(name)
        if account is None or account.record.provider != provider:
            account = self.by_id[name] = Account(AccountRecord(name, provider, origin))
        account.record.top_up_url = top_up_url
        return account

    def set_sources(self, readable: set[str], in_keyring: list[str]) -> None:
        self.readable, self.in_keyring = readable, in_keyring

    def end_early_stops(self) -> None:
        """The user has changed a threshold, so each account is judged afresh."""
        for account in self.by_id.values():
            account.record.stopped_early = False

    def price(self, account: Account, model: str, now: datetime) -> Price | None:
        """What the model's tokens cost on this account, in the account's currency."""
        return self._files.prices.of(account.record.provider, model, _currency(account), now)

    def map_routes(self, profile: str, routes: Mapping[str, str]) -> None:
        """Remember a profile's routes, so its tasks and accounts are known while its Harness is closed."""
        kept = {key: name for key, name in self.routes.items() if key[0] != profile}
        mapped: dict[RouteKey, str] = kept | {(profile, route): name for route, name in routes.items()}
        if mapped != self.routes:
            self.routes = mapped
            self._store.save_routes(mapped)

    def take_reading(self, account: Account, reading: Reading, now: datetime) -> None:
        record, before = account.record, account.record.reading
        self._book(account, account.take(reading, now), "", now)
        with self._store.writing() as db:
            if _point(reading) != (before and _point(before)):
                history.add_reading(db, record.id, now, *_point(reading))
            if record.rose_at == now and isinstance(reading, Funds):
                history.add_entries(
                    db, [Entry(now, "top_up", record.id, detail=f"→ {show(reading.total, reading.currency)}")]
                )
        self.save(account)

    def take_reply(
        self, account: Account, session: str, root: str, title: str, model: str, usage: Usage, now: datetime
    ) -> None:
        funds = account.record.reading
        if isinstance(funds, Funds) or (funds is None and account.record.provider == "deepseek"):
            price = self.price(account, model, now)
            self._book(account, [account.meter.reply(session, root, usage, price, now)], title, now)

    def spent_today(self, account: Account, now: datetime) -> Decimal:
        return self._totals(now.astimezone().date()).get((account.record.id, _currency(account)), ZERO)

    def save(self, account: Account) -> None:
        self._store.save_account(account.record)
        self.write_spend()

    def write_spend(self) -> None:
        if self._unwritten:
            with self._store.writing() as db:
                history.add_spend(db, self._unwritten)
            self._unwritten = {}

    def _totals(self, day: date) -> dict[tuple[str, Currency], Decimal]:
        if self._today is None or self._today[0] != day:
            self._today = day, history.spent_on(self._store.db, day)
        return self._today[1]

    def _book(self, account: Account, charges: Iterable[Charge], title: str, now: datetime) -> None:
        day, wallet = now.astimezone().date(), (account.record.id, _currency(account))
        totals = self._totals(day)
        for session, amount, steps in charges:
            totals[wallet] = totals.get(wallet, ZERO) + amount
            key = SpendKey(day, *wallet, session)
            before = self._unwritten.get(key, Spend("", ZERO, 0))
            self._unwritten[key] = Spend(title or before.title, before.amount + amount, before.steps + steps)


def _currency(account: Account) -> Currency:
    return account.record.reading.currency if isinstance(account.record.reading, Funds) else "CNY"


def _point(reading: Reading) -> tuple[str, float]:
    if isinstance(reading, Funds):
        return reading.currency, float(reading.total)
    return "%", reading.tightest.percent_left
