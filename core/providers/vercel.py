"""The credits of Vercel's AI Gateway."""

from decimal import Decimal

from msgspec import Struct

from .provider import Provider
from .readings import Funds, wallet
from .reply import Reply


class _Credits(Struct):
    balance: Decimal


def _parse(reply: Reply) -> Funds:
    return wallet("USD", reply.decode(_Credits).balance)


PROVIDER = Provider(
    id="vercel",
    name="Vercel AI Gateway",
    paths=("/v1/credits",),
    hosts={"ai-gateway.vercel.sh": "https://vercel.com/ai-gateway"},
    parse=_parse,
)
