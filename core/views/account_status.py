"""What every face shows of an account. It is part of `status --json`, so fields may be added but not renamed."""

from datetime import datetime
from decimal import Decimal

from msgspec import Struct

from ..accounts.levels import Level
from ..base.money import Currency
from ..providers.readings import Wallet, Window


class Estimate(Struct, frozen=True):
    """From token counts and the price table, in the account's currency."""

    spent_today: Decimal
    unseen: Decimal
    stop_at: Decimal
    per_hour: Decimal | None = None
    seconds_left: int | None = None
    steps_left: int | None = None


class AccountStatus(Struct, frozen=True):
    """`known_level` is that of the last reading, also while `level` is `unknown`. `fill` is from 0 to 1."""

    id: str
    name: str
    routes: tuple[str, ...]
    level: Level
    known_level: Level
    currency: Currency | None
    total: Decimal | None
    wallets: tuple[Wallet, ...]
    windows: tuple[Window, ...]
    read_at: datetime | None
    stale: bool
    problem: str | None
    in_use: bool = True
    stopped_early: bool = False
    fill: float = 0
    estimate: Estimate | None = None
    top_up_url: str | None = None
