"""DeepSeek's wallets, by API key or by the Harness's signed-in account."""

from decimal import Decimal

from msgspec import Struct

from ..base.money import ZERO
from .provider import Provider
from .readings import Funds, funds
from .reply import Reply

ORIGIN = "https://api.deepseek.com"


class _Row(Struct):
    currency: str
    total_balance: Decimal
    granted_balance: Decimal = ZERO
    topped_up_balance: Decimal = ZERO


class _Balance(Struct):
    balance_infos: list[_Row]
    is_available: bool | None = None


class _Amount(Struct):
    currency: str
    balance: Decimal


class _SignedIn(Struct, rename="camel"):
    value: list[_Amount]
    bonus_wallets: list[_Amount] = []


def _parse(reply: Reply) -> Funds:
    balance = reply.decode(_Balance)
    # The parts need not add up to the total, and the total is the one to trust.
    rows = ((r.currency, r.topped_up_balance, r.granted_balance, r.total_balance) for r in balance.balance_infos)
    return funds(rows, balance.is_available)


def parse_signed_in(body: bytes) -> Funds:
    """The result of the Harness's `deepseekAccount.getBalance`."""
    reply = Reply(200, body, ORIGIN).decode(_SignedIn)
    recharge = [(row.currency, row.balance, ZERO, row.balance) for row in reply.value]
    return funds(recharge + [(row.currency, ZERO, row.balance, row.balance) for row in reply.bonus_wallets])


PROVIDER = Provider(
    id="deepseek",
    name="DeepSeek",
    paths=("/user/balance",),
    hosts={"api.deepseek.com": "https://platform.deepseek.com/top_up"},
    parse=_parse,
)
