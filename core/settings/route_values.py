"""Readers for the keys of `[routes.NAME]`. Each takes the value as TOML has it, or as a person types it."""

import re
from decimal import Decimal
from urllib.parse import quote

from ..base.errors import GaugeError
from ..base.money import CURRENCIES, Currency
from . import NO_PROVIDER
from .values import CURRENCY_MARKS, Reader, choice, refuse, typed

MAX_PATH = 500
SMALLEST_SCALE, LARGEST_SCALE = Decimal("1e-15"), Decimal("1e9")

_NUMBER = r"(?:\d{1,20}\.?\d{0,30}|\.\d{1,30})(?:e[-+]?\d{1,2})?"
_KEY_IN_PATH = re.compile(r"(?i)\bsk-\w{8}|[?&][\w-]*(?:key|token|secret)=")


def provider(value: object) -> object:
    from ..providers import PROVIDERS

    return choice(*PROVIDERS, NO_PROVIDER)(value)


def path(value: object) -> str:
    """A path on the route's own host. No error repeats it, because a pasted address can hold a key."""
    text = typed(value) if isinstance(value, str) else ""
    if _KEY_IN_PATH.search(text):
        raise GaugeError("path_key")
    # A scheme, two slashes, or a first part such as `example.com` would name a host.
    if re.match(r"[^/?]*[.:]|[/\\]{2}", text):
        raise GaugeError("path_host")
    if not text or len(text) > MAX_PATH or re.search(r"[\s\\#\x00-\x1f\x7f\ud800-\udfff]", text):
        raise GaugeError("path")
    return "/" + quote(text.removeprefix("/"), safe="/?&=%:@,;+$!*'()[]")


def field(value: object) -> str:
    """`data.balance`, `wallets.0.amount` or `$.wallets[0].amount`."""
    text = re.sub(r"\[(\d+)\]", r".\1", typed(value)).removeprefix("$.").removeprefix(".")
    if not isinstance(value, str) or len(text) > 200 or not re.fullmatch(r"[\w$@ -]+(\.[\w$@ -]+)*", text):
        raise refuse("field", value)
    return text


def currency(value: object) -> Currency:
    for code in CURRENCIES:
        if re.fullmatch(CURRENCY_MARKS[code], typed(value).lower()):
            return code
    raise refuse("choice", value, options=", ".join(CURRENCIES))


def scale(value: object) -> Decimal:
    """`0.01`, `0,01`, `2e-6` or `1/500000`."""
    text = re.sub(r"^0,(?=\d+$)", "0.", typed(value).lower())
    if found := re.fullmatch(rf"({_NUMBER})(?: ?/ ?({_NUMBER}))?", text, re.ASCII):
        divisor = Decimal(found[2] or 1)
        if divisor and SMALLEST_SCALE <= (factor := Decimal(found[1]) / divisor) <= LARGEST_SCALE:
            return Decimal(str(float(factor)))  # As the file will hold it.
    raise refuse("scale", value)


READERS: dict[str, Reader] = {"provider": provider, "path": path, "field": field, "currency": currency, "scale": scale}
