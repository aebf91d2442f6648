"""What a provider says is left: wallets of money, or the windows of a plan."""

from collections.abc import Iterable
from datetime import datetime
from decimal import ROUND_HALF_UP, Decimal

from msgspec import Struct
from msgspec.structs import replace

from ..base.errors import Problem
from ..base.money import CENT, CURRENCIES, MAX_AMOUNT, ZERO, Currency, convert, tidy

# These say that the account has nothing for us to read. They last until the user changes something.
LASTING_PROBLEMS = ("unknown_host", "unlimited", "postpaid", "no_plan", "forbidden")


class Unreadable(Exception):
    def __init__(self, code: str, detail: object = "") -> None:
        super().__init__(code)
        self.problem = Problem(code, str(detail))


class Wallet(Struct, frozen=True):
    currency: Currency
    recharge: Decimal
    bonus: Decimal
    total: Decimal


class Funds(Struct, frozen=True, tag="funds"):
    """All wallets of an account; `total` is their sum in the primary `currency`.

    With `is_key_limit`, the amount is what this key may still spend, and a top-up does not raise it.
    """

    wallets: tuple[Wallet, ...]
    currency: Currency
    total: Decimal
    can_pay: bool
    is_key_limit: bool = False

    @property
    def worth(self) -> Decimal:
        """The exact sum in one fixed currency, to compare two readings."""
        return sum((convert(one.total, one.currency, "CNY") for one in self.wallets), ZERO)


class Window(Struct, frozen=True):
    """One allowance of a plan. `minutes` is its length, where the provider tells it."""

    minutes: int | None
    percent_left: float
    resets_at: datetime | None


class Plan(Struct, frozen=True, tag="plan"):
    """With `still_serves`, a used-up window stops nothing: the provider goes on from a paid balance."""

    windows: tuple[Window, ...]
    still_serves: bool = False

    @property
    def tightest(self) -> Window:
        return min(self.windows, key=lambda window: window.percent_left)

    @property
    def usable_at(self) -> datetime | None:
        """The latest reset among the windows that are used up."""
        if self.still_serves:
            return None
        return max((w.resets_at for w in self.windows if w.percent_left <= 0 and w.resets_at), default=None)


Reading = Funds | Plan
Row = tuple[str, Decimal, Decimal, Decimal]


def funds(rows: Iterable[Row], can_pay: bool | None = None) -> Funds:
    """Build a reading from rows of currency, recharge, bonus and total, in any order.

    Where the provider does not say whether the account can pay, it can while anything is left.
    """
    sums: dict[str, list[Decimal]] = {}
    for code, *amounts in rows:
        if not all(amount.is_finite() and amount.copy_abs() < MAX_AMOUNT for amount in amounts):
            raise Unreadable("malformed")
        if code.upper() not in CURRENCIES and amounts[-1]:
            raise Unreadable("currency", code[:8] if code.isalpha() else "?")
        before = sums.get(code.upper(), [ZERO] * 3)
        sums[code.upper()] = [old + tidy(new) for old, new in zip(before, amounts, strict=True)]
    wallets = tuple(Wallet(code, *map(tidy, sums[code])) for code in CURRENCIES if code in sums)
    if not wallets:
        raise Unreadable("no_wallets")
    primary = max(wallets, key=lambda one: convert(one.total, one.currency, "CNY"))
    rest = sum((convert(w.total, w.currency, primary.currency) for w in wallets if w is not primary), ZERO)
    total = tidy(primary.total + rest.quantize(CENT, ROUND_HALF_UP))
    return Funds(wallets, primary.currency, total, primary.total > 0 if can_pay is None else can_pay)


def wallet(currency: str, amount: Decimal, *, is_key_limit: bool = False) -> Funds:
    """Build a reading from a single amount."""
    return replace(funds([(currency, amount, ZERO, amount)]), is_key_limit=is_key_limit)


def plan(windows: Iterable[Window], *, still_serves: bool = False) -> Plan:
    """Build a reading from windows, shortest first. Overuse counts as 0% left; nonsense does not fit."""
    found = sorted(windows, key=lambda window: window.minutes or 0)
    if not found:
        raise Unreadable("no_windows")
    if not all(-1000 <= window.percent_left <= 100 for window in found):
        raise Unreadable("malformed")
    rounded = tuple(Window(w.minutes, max(0.0, round(w.percent_left, 3)), w.resets_at) for w in found)
    return Plan(rounded, still_serves)
