"""What every face shows of an account. It is part of `status --json`, so fields may be added but not renamed."""

from datetime import datetime
from decimal import Decimal

from msgspec import Struct

from ..accounts.levels import Level
from ..base.money import ZERO, Currency
from ..providers.readings import Wallet, Window


class Estimate(Struct, frozen=True):
    """From token counts, the price table and the readings, in the account's currency.

    `stop_at` and `low_at` are the lines in force. `raised` says that they lie above the user's thresholds.
    `price_factor` is the account's real price as a factor on the table's.
    """

    spent_today: Decimal
    unseen: Decimal
    stop_at: Decimal
    per_hour: Decimal | None = None
    seconds_left: int | None = None
    steps_left: int | None = None
    low_at: Decimal = ZERO
    raised: bool = False
    price_factor: Decimal = Decimal(1)


class AccountStatus(Struct, frozen=True):
    """`known_level` is that of the last reading, also while `level` is `unknown`. `fill` is from 0 to 1.

    `running_out` warns that about 20 minutes are left at the present pace; it changes no level.
    `doubted` says that the reading shows nothing left while calls are answered, so the level ignores it.
    `key_limit` says that `total` is what the key may still spend, which no top-up raises.
    """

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
    running_out: bool = False
    doubted: bool = False
    key_limit: bool = False
