"""MiniMax's Token Plan and its pay-as-you-go wallet. They share their hosts, and each has keys of its own."""

from decimal import Decimal

from msgspec import Struct, field

from ..base.money import ZERO
from .provider import HOUR, WEEK, Provider
from .readings import Funds, Plan, Window, funds, plan
from .reply import Reply, moment, reported

_HOSTS = {
    "api.minimax.io": "https://platform.minimax.io",
    "api.minimaxi.com": "https://platform.minimaxi.com",
    "api.minimax.cn": "https://platform.minimaxi.com",
}
# A window's status.
_USED_UP, _NO_LIMIT = 2, 3


class _Outcome(Struct):
    status_code: int = 0
    status_msg: str = ""

    def check(self) -> None:
        if self.status_code:
            raise reported(f"{self.status_code} {self.status_msg}")


class _Row(Struct):
    """The counts beside these percentages can read 0 of 0 on a healthy plan, so they are not used."""

    model_name: str = ""
    current_interval_remaining_percent: float | None = None
    current_interval_status: int | None = None
    end_time: float | None = None
    current_weekly_remaining_percent: float | None = None
    current_weekly_status: int | None = None
    weekly_end_time: float | None = None


class _Remains(Struct):
    base_resp: _Outcome = field(default_factory=_Outcome)
    model_remains: list[_Row] | None = None
    data: "_Remains | None" = None


class _Balance(Struct):
    available_amount: Decimal
    cash_balance: Decimal = ZERO
    voucher_balance: Decimal = ZERO


class _AnyReply(Struct):
    base_resp: _Outcome = field(default_factory=_Outcome)


def _parse_plan(reply: Reply) -> Plan:
    outer = reply.decode(_Remains)
    inner = outer.data or outer
    outer.base_resp.check()
    inner.base_resp.check()
    rows = outer.model_remains or inner.model_remains or []
    general = [row for row in rows if row.model_name == "general"]
    row = next(iter(general or [row for row in rows if row.model_name.startswith("MiniMax-M")]), _Row())
    windows = []
    for minutes, status, percent, end in (
        (5 * HOUR, row.current_interval_status, row.current_interval_remaining_percent, row.end_time),
        (WEEK, row.current_weekly_status, row.current_weekly_remaining_percent, row.weekly_end_time),
    ):
        left = 0 if status == _USED_UP else percent
        if left is not None and status != _NO_LIMIT:
            windows.append(Window(minutes, left, moment(end)))
    return plan(windows)


def _parse_wallet(reply: Reply) -> Funds:
    # The outcome is read alone first, because an error need not come with amounts.
    reply.decode(_AnyReply).base_resp.check()
    balance = reply.decode(_Balance)
    currency = "USD" if reply.host == "api.minimax.io" else "CNY"
    return funds([(currency, balance.cash_balance, balance.voucher_balance, balance.available_amount)])


PLAN = Provider(id="minimax", name="MiniMax", paths=("/v1/token_plan/remains",), hosts=_HOSTS, parse=_parse_plan)
WALLET = Provider(
    id="minimax-api",
    name="MiniMax API",
    paths=("/account/query_balance",),
    hosts=_HOSTS,
    parse=_parse_wallet,
    key_prefix="sk-api-",
)
