"""The requests that tell what runs on an unknown host."""

from collections.abc import Callable
from typing import NamedTuple

from . import new_api, sub2api
from .provider import Provider
from .readings import Unreadable
from .reply import Reply

# The problems that come of asking a host as if it were another provider.
WRONG_PROVIDER = ("not_found", "html", "empty", "malformed", "no_wallets", "provider", "redirect")


class Probe(NamedTuple):
    """`check` raises `Unreadable` for a reply that is not this provider's."""

    provider: Provider
    path: str
    check: Callable[[Reply], object]

    def fits(self, reply: Reply) -> bool:
        try:
            self.check(reply)
        except (Unreadable, ArithmeticError):
            return False
        return True


# In the order that they are tried. Neither path counts against a relay's limit.
# A provider's own endpoint is no probe: a gateway may pass it on while the route goes to another provider.
PROBES = (
    Probe(new_api.PROVIDER, new_api.STATUS_PATH, new_api.check_status),
    Probe(sub2api.PROVIDER, sub2api.USAGE_PATH, sub2api.check_usage),
)


def is_firm_answer(replies: list[Reply]) -> bool:
    """Whether the host would say the same later. An outage would not, nor a login portal, which has only pages."""
    is_outage = any(reply.status >= 500 or reply.status in (407, 408, 429) for reply in replies)
    is_portal = all((reply.is_page or 300 <= reply.status < 400) and reply.status != 404 for reply in replies)
    return not (is_outage or is_portal)
