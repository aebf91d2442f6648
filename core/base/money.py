"""Amounts, the reference rates between currencies, and how both are written."""

from decimal import ROUND_DOWN, ROUND_HALF_UP, Decimal
from typing import Literal

Currency = Literal["CNY", "USD", "EUR"]
CURRENCIES: tuple[Currency, ...] = ("CNY", "USD", "EUR")
SYMBOLS: dict[Currency, str] = {"CNY": "¥", "USD": "$", "EUR": "€"}
ZERO = Decimal(0)
CENT = Decimal("0.01")
MAX_AMOUNT = Decimal(10) ** 12

_IN_CNY: dict[Currency, Decimal] = {"CNY": Decimal(1), "USD": Decimal("7.2"), "EUR": Decimal("8.4")}


def convert(amount: Decimal, source: Currency, target: Currency) -> Decimal:
    return amount if source == target else amount * _IN_CNY[source] / _IN_CNY[target]


def linked(amount: Decimal, source: Currency) -> dict[Currency, Decimal]:
    """A threshold in every currency. Only 0 converts to 0, because 0 turns a level off."""
    least = Decimal("0.001")
    others = {
        target: tidy(max(least, convert(amount, source, target).quantize(least, ROUND_HALF_UP)) if amount else ZERO)
        for target in CURRENCIES
    }
    return others | {source: amount}


def tidy(amount: Decimal, places: int = 8) -> Decimal:
    """Two decimals, or up to `places` where they say something: `0E-16` and `-0.00` become `0.00`."""
    cut = amount.quantize(Decimal(1).scaleb(-places), ROUND_DOWN) + ZERO
    cents = cut.quantize(CENT)
    return cents if cents == cut else cut.normalize()


def show(amount: Decimal, currency: Currency) -> str:
    """`¥42.50`. Rounded towards zero, so it never shows more than is left."""
    cut = tidy(amount, 2 if abs(amount) >= Decimal("0.1") else 3)
    return f"{'-' if cut < 0 else ''}{SYMBOLS[currency]}{abs(cut):f}"
