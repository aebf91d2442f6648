"""All accounts, the routes that they pay for, and what they have spent."""

from collections.abc import Mapping
from datetime import datetime
from decimal import Decimal

from ..accounts.account import Account, AccountRecord
from ..accounts.meter import MeteredCall
from ..accounts.prices import Price
from ..base.money import ZERO, Currency, convert, show
from ..providers import PROVIDERS
from ..providers.readings import Funds, Reading
from ..storage import history
from ..storage.billing import load_billing, save_billing
from ..storage.history import Entry, Spend, SpendKey
from ..storage.store import RouteKey, Store
from .spend_totals import SpendTotals
from .user_files import UserFiles


class AccountBook:
    """Spend is gathered in memory until `write_spend` or the next reading, so a call never waits for the disk."""

    def __init__(self, store: Store, files: UserFiles) -> None:
        records = [record for record in store.accounts() if record.provider in PROVIDERS]
        self.by_id = {record.id: Account(record, load_billing(store.db, record.id)) for record in records}
        self.routes = {key: name for key, name in store.routes().items() if name in self.by_id}
        # The accounts that can be read now by any source, and those that have a key in the keyring.
        self.readable: set[str] = set()
        self.in_keyring = (store.meta("keyring") or "").split()
        self._store, self._files = store, files
        self._spend = SpendTotals(store)
        # The accounts whose billing has changed since it was written.
        self._unwritten: set[Account] = set()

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
            account.end_early_stop()

    def price(self, account: Account, model: str, now: datetime) -> Price | None:
        """What the model's tokens really cost on this account, in its currency. None if they are only counted."""
        listed = self._listed_price(account, model, now)
        return listed and listed.times(account.meter.factor)

    def map_routes(self, profile: str, routes: Mapping[str, str]) -> None:
        """Remember a profile's routes, so its tasks and accounts are known while its Harness is closed."""
        kept = {key: name for key, name in self.routes.items() if key[0] != profile}
        mapped: dict[RouteKey, str] = kept | {(profile, route): name for route, name in routes.items()}
        if mapped != self.routes:
            self.routes = mapped
            self._store.save_routes(mapped)

    def take_reading(self, account: Account, reading: Reading, now: datetime) -> None:
        record, before = account.record, account.record.reading
        for call, amount in account.take(reading, now):
            key = SpendKey(datetime.fromtimestamp(call.at).astimezone().date(), record.id, call.currency, call.root)
            self._spend.add(key, Spend("", convert(amount, "CNY", call.currency), 0))
        account.watch_time_left(self._files.settings.balance, now)
        self._unwritten.add(account)
        with self._store.writing() as db:
            if _point(reading) != (before and _point(before)):
                history.add_reading(db, record.id, now, *_point(reading))
            if record.rose_at == now and isinstance(reading, Funds):
                history.add_entries(
                    db, [Entry(now, "top_up", record.id, detail=f"→ {show(reading.total, reading.currency)}")]
                )
        self.save(account)

    def take_call(self, account: Account | None, call: MeteredCall) -> Decimal | None:
        """Book a call to its task. Returns its cost in the account's currency, or None if it is counted in tokens."""
        day, steps = call.at.astimezone().date(), int(call.is_step)
        cost = self._meter(account, call) if account else None
        if account and cost is not None:
            key = SpendKey(day, account.record.id, account.meter.currency, call.root)
            self._spend.add(key, Spend(call.title, cost, steps))
        else:
            key = SpendKey(day, account.record.id if account else "", None, call.root)
            self._spend.add(key, Spend(call.title, ZERO, steps, call.usage.total))
        return cost

    def spent_today(self, account: Account, now: datetime) -> Decimal:
        """In the account's present currency, whichever it was spent in."""
        return self._spend.on_day(now.astimezone().date(), account.meter.currency, account.record.id)

    def spent_today_in(self, currency: Currency, now: datetime) -> Decimal:
        """Over all wallets."""
        return self._spend.on_day(now.astimezone().date(), currency)

    def spent_by(self, root_session: str, currency: Currency) -> Decimal:
        """What a task and its subagents have spent, over all time and all wallets."""
        return self._spend.by_task(root_session, currency)

    def tokens_of(self, root_session: str) -> int:
        """The tokens of the task's calls that have no price."""
        return self._spend.tokens_of_task(root_session)

    def save(self, account: Account) -> None:
        self._store.save_account(account.record)
        self.write_spend()

    def write_spend(self) -> None:
        """Store what has been booked. With nothing new it does nothing, so it can be called at every heartbeat."""
        if not (self._spend.unwritten or self._unwritten):
            return
        # One transaction holds both, so a correction is never stored without the price that caused it.
        with self._store.writing() as db:
            history.add_spend(db, self._spend.unwritten)
            for account in self._unwritten:
                if self.by_id.get(account.record.id) is account:
                    save_billing(db, account.record.id, account.meter.billing)
        for account in self._unwritten:
            account.meter.billing.unsaved_from = None
        self._spend.unwritten.clear()
        self._unwritten.clear()

    def _meter(self, account: Account, call: MeteredCall) -> Decimal | None:
        listed = self._listed_price(account, call.model, call.at)
        if listed and (listing := self._files.prices.listing(account.record.provider, call.model)):
            usual = listing.price_in("CNY")
            account.meter.billing.take_list_price(call.model, usual.hit + usual.miss + usual.output)
        cost = account.take_call(call, listed)
        account.watch_time_left(self._files.settings.balance, call.at)
        self._unwritten.add(account)
        return cost

    def _listed_price(self, account: Account, model: str, now: datetime) -> Price | None:
        prices, record = self._files.prices, account.record
        is_wallet = isinstance(record.reading, Funds) if record.reading else prices.sells_tokens(record.provider)
        return prices.of(record.provider, model, account.meter.currency, now) if is_wallet else None


def _point(reading: Reading) -> tuple[str, float]:
    if isinstance(reading, Funds):
        return reading.currency, float(reading.total)
    return "%", reading.tightest.percent_left
