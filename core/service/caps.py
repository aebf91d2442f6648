"""What tasks have spent against their caps, and what the calls in flight may still cost."""

from datetime import datetime
from decimal import Decimal

from msgspec.structs import replace

from ..accounts.account import Account
from ..base.money import ZERO, Currency, convert
from ..tasks.blockers import Cap, Peak
from ..tasks.budget import Budget, Room, alarms_rung, worst_cost
from ..tasks.facts import Call
from ..tasks.standing import Standing, Tab, after_spending
from ..tasks.task import Task
from .account_book import AccountBook
from .flights import Flights
from .standings import Standings
from .task_book import TaskBook
from .user_files import UserFiles


class Caps:
    """Amounts are kept in CNY."""

    def __init__(self, files: UserFiles, accounts: AccountBook, tasks: TaskBook, standings: Standings) -> None:
        self._files, self._accounts, self._tasks, self._standings = files, accounts, tasks, standings
        self._flights = Flights()
        # The cost of the last step on each account.
        self._last_by_account: dict[str, Decimal] = {}
        self._counted_in_tokens: set[str] = set()

    def budget(self, session: str, account: Account | None, now: datetime) -> Budget | None:
        """None if no cap applies. A plan costs no money, so no cap stops its calls."""
        limits = self._files.settings.limits
        currency = account.meter.currency if account else "CNY"
        task_cap, day_cap = limits.task[currency], limits.day[currency]
        if account is None or not (task_cap or day_cap) or account.plan:
            return None
        standing = self._standings.of(session)
        in_flight = self._flights.sums()
        own = convert(in_flight.by_root.get(session, ZERO), "CNY", currency)
        rooms = []
        # What Resume now has granted holds for that day, and only until the user changes the cap.
        if day_cap and (standing.granted_on, standing.granted_cap) == (now.astimezone().date(), limits.day["CNY"]):
            rooms.append(Room("day", day_cap, self._total(standing.grant_tab, currency), own))
        elif day_cap:
            everyone = convert(in_flight.total, "CNY", currency)
            sharers = len(in_flight.by_root) + (session not in in_flight.by_root)
            rooms.append(Room("day", day_cap, self._accounts.spent_today_in(currency, now), everyone, sharers))
        if task_cap:
            rooms.append(Room("task", task_cap, self._total(standing.tab, currency), own))
        return Budget(currency, tuple(rooms), convert(self._likely(session, account), "CNY", currency))

    def routes(self) -> list[str]:
        """The routes that a cap applies to. Work on them does not begin while the app is away."""
        limits, accounts = self._files.settings.limits, self._accounts
        paying = ((route, accounts.by_id[name]) for (_, route), name in accounts.routes.items())
        wallets = ((route, one.meter.currency) for route, one in paying if one.funds)
        return sorted({route for route, currency in wallets if limits.task[currency] or limits.day[currency]})

    def peak_ends_at(self, session: str, account: Account | None, now: datetime) -> datetime | None:
        """None unless the user wants this task to wait for the peak's end."""
        if account is None or not self._files.settings.limits.off_peak_only:
            return None
        ends_at = self._files.prices.peak_ends(account.record.provider, now)
        return None if ends_at == self._standings.of(session).peak_waived_until else ends_at

    def begin_call(self, call: Call, task: Task, account: Account | None, now: datetime) -> int | None:
        """A call goes out. Returns how many more the task may make without asking, if a cap limits that."""
        price = account and self.budget(call.root, account, now) and self._accounts.price(account, call.model, now)
        if not (account and price):
            return None
        currency = account.meter.currency
        context = max((context.tokens for context in task.contexts), default=0)
        worst = worst_cost(price, context, convert(self._likely(call.root, account), "CNY", currency))
        self._flights.begin(call.session, call.purpose, call.root, convert(worst, currency, "CNY"))
        budget = self.budget(call.root, account, now)
        return budget.spare_calls(worst) if budget and worst else None

    def end_call(self, session: str, purpose: str | None = None) -> None:
        self._flights.end(session, purpose)

    def alarms(self, currency: Currency, now: datetime) -> int:
        """How often the alarm has rung today."""
        return alarms_rung(self._accounts.spent_today_in(currency, now), self._files.settings.limits.alarm[currency])

    def can_count(self, route: str, account: Account | None) -> bool:
        is_wallet = account is not None and account.plan is None
        return is_wallet and route not in self._counted_in_tokens

    def take_cost(self, root: str, route: str, account: Account | None, cost: Decimal | None, *, is_step: bool) -> None:
        """A call with no cost was counted in tokens."""
        if account is None or cost is None:
            self._counted_in_tokens.add(route)
            return
        self._counted_in_tokens.discard(route)
        name, amount = account.record.id, convert(cost, account.meter.currency, "CNY")
        listed = amount / account.meter.factor
        self._standings.change(root, lambda standing: after_spending(standing, name, listed))
        if is_step and amount:
            self._last_by_account[name] = amount
            self._standings.change(root, lambda standing: replace(standing, last_step=amount))

    def renew(self, task: Task, peak_ends_at: datetime | None, now: datetime) -> None:
        """The user has resumed this very task, which grants it one more cap's worth."""
        blockers = [wait.blocker for wait in task.waits.values()]

        def renewed(standing: Standing) -> Standing:
            if any(isinstance(blocker, Cap) and blocker.scope == "day" for blocker in blockers):
                cap = self._files.settings.limits.day["CNY"]
                standing = replace(standing, granted_on=now.astimezone().date(), granted_cap=cap, grant_tab={})
            if any(isinstance(blocker, Peak) for blocker in blockers):
                standing = replace(standing, peak_waived_until=peak_ends_at or standing.peak_waived_until)
            return replace(standing, tab={})

        self._standings.change(task.session, renewed)

    def forget_lost_calls(self) -> None:
        """Forget the calls of tasks that are over, or whose Harness has gone."""
        busy = {session for session, task in self._tasks.by_session.items() if task.busy}
        self._flights.keep_only(busy)

    def _likely(self, session: str, account: Account) -> Decimal:
        return self._standings.of(session).last_step or self._last_by_account.get(account.record.id, ZERO)

    def _total(self, tab: Tab, currency: Currency) -> Decimal:
        accounts = self._accounts.by_id
        real = (amount * (accounts[name].meter.factor if name in accounts else 1) for name, amount in tab.items())
        return convert(sum(real, ZERO), "CNY", currency)
