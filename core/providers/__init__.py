"""The providers whose balance or plan can be read. To add one, see `docs/providers.md`."""

from urllib.parse import urlsplit

from . import deepseek, kimi_code, minimax, moonshot, opencode_go, openrouter, zhipu
from .provider import Provider

PROVIDERS: dict[str, Provider] = {
    module.PROVIDER.id: module.PROVIDER
    for module in (deepseek, zhipu, kimi_code, minimax, opencode_go, moonshot, openrouter)
}


def provider_at(origin: str) -> Provider | None:
    """The provider that owns this host."""
    host = urlsplit(origin).hostname
    return next((provider for provider in PROVIDERS.values() if host in provider.hosts), None)
