"""DeepSeek's wallets, by API key or by the Harness's signed-in account."""

from decimal import Decimal

import msgspec
from msgspec import Struct

from ..base.money import ZERO
from .provider import Provider, decode
from .readings import Funds, Unreadable, funds

ORIGIN = "https://api.deepseek.com"


class _Row(Struct):
    currency: str
    total_balance: Decimal
    granted_balance: Decimal = ZERO
    topped_up_balance: Decimal = ZERO


class _Reply(Struct):
    balance_infos: list[_Row]
    is_available: bool | None = None


class _Amount(Struct):
    currency: str
    balance: Decimal


class _SignedIn(Struct, rename="camel"):
    value: list[_Amount]
    bonus_wallets: list[_Amount] = []


def _parse(body: bytes, _host: str) -> Funds:
    reply = decode(body, _Reply)
    # The parts need not add up to the total, and the total is the one to trust.
    rows = ((r.currency, r.topped_up_balance, r.granted_balance, r.total_balance) for r in reply.balance_infos)
    return funds(rows, reply.is_available)


def parse_signed_in(body: bytes) -> Funds:
    """The result of the Harness's `deepseekAccount.getBalance`."""
    try:
        reply = decode(body, _SignedIn)
    except msgspec.DecodeError:
        raise Unreadable("malformed") from None
    recharge = [(row.currency, row.balance, ZERO, row.balance) for row in reply.value]
    return funds(recharge + [(row.currency, ZERO, row.balance, row.balance) for row in reply.bonus_wallets])


PROVIDER = Provider(
    id="deepseek",
    name="DeepSeek",
    path="/user/balance",
    hosts={"api.deepseek.com": "https://platform.deepseek.com/top_up"},
    parse=_parse,
)
