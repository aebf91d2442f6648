"""Moonshot's wallet. The reply names no currency; the host decides it."""

from decimal import Decimal

from msgspec import Struct

from ..base.money import ZERO
from .provider import Provider
from .readings import Funds, Unreadable, funds
from .reply import Reply, reported


class _Data(Struct):
    available_balance: Decimal
    voucher_balance: Decimal = ZERO
    cash_balance: Decimal = ZERO


class _Balance(Struct):
    code: int = 0
    data: _Data | None = None


def _parse(reply: Reply) -> Funds:
    balance = reply.decode(_Balance)
    if balance.code:
        raise reported(balance.code)
    if (data := balance.data) is None:
        raise Unreadable("malformed")
    currency = "USD" if reply.host == "api.moonshot.ai" else "CNY"
    return funds([(currency, data.cash_balance, data.voucher_balance, data.available_balance)])


PROVIDER = Provider(
    id="moonshot",
    name="Moonshot",
    paths=("/v1/users/me/balance",),
    hosts={"api.moonshot.cn": "https://platform.moonshot.cn", "api.moonshot.ai": "https://platform.moonshot.ai"},
    parse=_parse,
)
