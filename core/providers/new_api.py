"""A New API relay. A model key can read only its own limit there, not the user's wallet."""

from datetime import timedelta
from decimal import Decimal

from msgspec import Struct

from ..base.money import ZERO
from .provider import Provider, ReadLimit
from .readings import Funds, Unreadable, wallet
from .reply import Reply

# Without its last slash this path is redirected.
USAGE_PATH = "/api/usage/token/"
STATUS_PATH = "/api/status"
# The relay allows one address 20 such calls in 20 minutes, and counts sign-ins to its site among them.
# This comes to 14 at most, so the user can still sign in to top up.
LIMIT = ReadLimit(gap=timedelta(minutes=2), burst=4)


class _Token(Struct):
    total_available: Decimal
    unlimited_quota: bool = False


class _Usage(Struct):
    data: _Token


class _Site(Struct):
    """`quota_per_unit` is how much quota makes a dollar. A site that shows yuan has an exchange rate of its own."""

    quota_per_unit: Decimal
    quota_display_type: str = "USD"
    usd_exchange_rate: Decimal = ZERO


class _Status(Struct):
    data: _Site


def check_status(reply: Reply) -> None:
    """Raises `Unreadable` unless this is a New API site's status."""
    reply.decode(_Status)


def _quota_left(reply: Reply) -> Decimal:
    # Older releases refuse a key that has no quota left, here as for a model call.
    if reply.status == 401 and reply.mentions("额度已用尽", "TokenStatusExhausted"):
        return ZERO
    token = reply.decode(_Usage).data
    if token.unlimited_quota:
        raise Unreadable("unlimited")
    return token.total_available


def _parse(usage: Reply, status: Reply) -> Funds:
    quota, site = _quota_left(usage), status.decode(_Status).data
    if site.quota_per_unit <= 0:
        raise Unreadable("malformed")
    dollars = quota / site.quota_per_unit
    if site.quota_display_type == "CNY" and site.usd_exchange_rate > 0:
        return wallet("CNY", dollars * site.usd_exchange_rate, is_key_limit=True)
    return wallet("USD", dollars, is_key_limit=True)


PROVIDER = Provider(id="new-api", name="New API", paths=(USAGE_PATH, STATUS_PATH), parse=_parse, limit=LIMIT)
