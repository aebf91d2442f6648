"""The providers whose balance or plan can be read. To add one, see `docs/architecture/providers.md`."""

from urllib.parse import urlsplit

from . import (
    deepseek,
    described,
    kimi_code,
    minimax,
    moonshot,
    new_api,
    opencode_go,
    openrouter,
    stepfun,
    sub2api,
    vercel,
    zhipu,
)
from .provider import Provider

PROVIDERS: dict[str, Provider] = {
    provider.id: provider
    for provider in (
        deepseek.PROVIDER,
        zhipu.PROVIDER,
        kimi_code.PROVIDER,
        minimax.PLAN,
        minimax.WALLET,
        opencode_go.PROVIDER,
        moonshot.PROVIDER,
        openrouter.PROVIDER,
        stepfun.PROVIDER,
        vercel.PROVIDER,
        new_api.PROVIDER,
        sub2api.PROVIDER,
        described.PROVIDER,
    )
}


def provider_at(origin: str, key_start: str = "") -> Provider | None:
    """The provider that owns this host. Where it has two kinds of account, the start of the key tells which."""
    host = urlsplit(origin).hostname
    fitting = (one for one in PROVIDERS.values() if host in one.hosts and key_start.startswith(one.key_prefix))
    return max(fitting, key=lambda provider: len(provider.key_prefix), default=None)
