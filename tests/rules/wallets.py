"""Short ways to write a wallet and its calls."""

from decimal import Decimal

from dsh_gauge.core.accounts.account import Account, AccountRecord
from dsh_gauge.core.accounts.meter import MeteredCall
from dsh_gauge.core.accounts.prices import Price
from tests.support.facts import T0, at, cny

# An output token costs ¥0.01, and input is free.
A_FEN_A_TOKEN = Price(Decimal(0), Decimal(0), Decimal(10_000))


def account(total):
    made = Account(AccountRecord("a", "deepseek", ""))
    made.take(cny(total), T0)
    return made


def call(usage, second=0, session="s", root=None, model="deepseek-flash", is_step=True):
    return MeteredCall(session, root or session, "Port the parser", model, usage, is_step, at(second))
