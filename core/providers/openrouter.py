"""OpenRouter: the account's credits or the key's own limit, whichever is less."""

from decimal import Decimal

from msgspec import Struct

from .provider import Provider
from .readings import Funds, Unreadable, wallet
from .reply import Reply


class _Credits(Struct):
    total_credits: Decimal
    total_usage: Decimal


class _CreditsReply(Struct):
    data: _Credits


class _Key(Struct):
    limit_remaining: Decimal | None = None


class _KeyReply(Struct):
    data: _Key


def _credits_left(reply: Reply) -> Decimal | None:
    """An ordinary key may be refused here, or be told zeros although its account is funded."""
    if reply.status in (401, 403) and not reply.is_page:
        return None
    credit = reply.decode(_CreditsReply).data
    return credit.total_credits - credit.total_usage if credit.total_credits else None


def _limit_left(reply: Reply) -> Decimal | None:
    return None if reply.status in (403, 404) else reply.decode(_KeyReply).data.limit_remaining


def _parse(credits_reply: Reply, key_reply: Reply) -> Funds:
    """A passing failure of either request fails the reading. The other amount alone could look like a top-up."""
    credit, limit = _credits_left(credits_reply), _limit_left(key_reply)
    if limit is not None and (credit is None or limit < credit):
        return wallet("USD", limit, is_key_limit=True)
    if credit is None:
        raise Unreadable("credits_hidden")
    return wallet("USD", credit)


PROVIDER = Provider(
    id="openrouter",
    name="OpenRouter",
    paths=("/api/v1/credits", "/api/v1/key"),
    hosts=dict.fromkeys(
        ("openrouter.ai", "us.openrouter.ai", "eu.openrouter.ai"), "https://openrouter.ai/settings/credits"
    ),
    parse=_parse,
    free_models=("*:free", "*:free:*", "openrouter/free"),
)
