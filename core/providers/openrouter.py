"""OpenRouter's credits. It may answer only a management key."""

from decimal import Decimal

from msgspec import Struct

from ..base.money import ZERO
from .provider import Provider, decode
from .readings import Funds, funds


class _Data(Struct):
    total_credits: Decimal
    total_usage: Decimal


class _Reply(Struct):
    data: _Data


def _parse(body: bytes, _host: str) -> Funds:
    data = decode(body, _Reply).data
    left = data.total_credits - data.total_usage
    return funds([("USD", left, ZERO, left)])


PROVIDER = Provider(
    id="openrouter",
    name="OpenRouter",
    path="/api/v1/credits",
    hosts={"openrouter.ai": "https://openrouter.ai/settings/credits"},
    parse=_parse,
)
