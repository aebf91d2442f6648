"""Moonshot's wallet. The reply names no currency; the host decides it."""

from decimal import Decimal

from msgspec import Struct

from ..base.money import ZERO
from .provider import Provider, decode
from .readings import Funds, Unreadable, funds


class _Data(Struct):
    available_balance: Decimal
    voucher_balance: Decimal = ZERO
    cash_balance: Decimal = ZERO


class _Reply(Struct):
    code: int = 0
    data: _Data | None = None


def _parse(body: bytes, host: str) -> Funds:
    reply = decode(body, _Reply)
    if reply.code:
        raise Unreadable("provider", reply.code)
    if (data := reply.data) is None:
        raise Unreadable("malformed")
    currency = "USD" if host == "api.moonshot.ai" else "CNY"
    return funds([(currency, data.cash_balance, data.voucher_balance, data.available_balance)])


PROVIDER = Provider(
    id="moonshot",
    name="Moonshot",
    path="/v1/users/me/balance",
    hosts={"api.moonshot.cn": "https://platform.moonshot.cn", "api.moonshot.ai": "https://platform.moonshot.ai"},
    parse=_parse,
)
