"""The app's own balance request, for a key from the keyring."""

import http.client
import ssl
import time
import urllib.error
import urllib.request
from contextlib import closing
from urllib.parse import urlsplit

from .. import VERSION
from .provider import TIMEOUT_SECONDS, Provider
from .readings import Reading, Unreadable
from .reply import MAX_REPLY_BYTES, Reply

# A shorter key is a placeholder, and its characters could be part of an amount.
SHORTEST_SECRET = 8


def fetch(provider: Provider, origin: str, key: str, proxy: str, timeout: float = TIMEOUT_SECONDS) -> Reading:
    """One whole reading. Blocks, so call it on a thread. Raises `Unreadable`."""
    first, *later = (get(origin, path, key, proxy, timeout) for path in provider.paths)
    return provider.read(first.status, first.body, origin, *later)


def get(origin: str, path: str, key: str, proxy: str, timeout: float = TIMEOUT_SECONDS) -> Reply:
    """One request, only to `origin` and never along a redirect. Blocks, and raises `Unreadable`."""
    if not path.startswith("/") or path.startswith("//"):
        raise Unreadable("other_origin")
    url = urlsplit(origin)
    proxies = urllib.request.getproxies() if proxy == "system" else {} if proxy == "direct" else {url.scheme: proxy}
    by_proxy = url.scheme in proxies and not urllib.request.proxy_bypass(url.netloc)
    # With no redirect handler and no error processor, every status comes back as it is and the key goes no further.
    opener = urllib.request.OpenerDirector()
    opener.add_handler(urllib.request.ProxyHandler(proxies))
    opener.add_handler(urllib.request.UnknownHandler())
    opener.add_handler(urllib.request.HTTPHandler())
    if url.scheme == "https" or by_proxy:
        import truststore

        opener.add_handler(urllib.request.HTTPSHandler(context=truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)))
    headers = {"Authorization": f"Bearer {key}", "Accept": "application/json", "User-Agent": f"dsh-gauge/{VERSION}"}
    deadline = time.monotonic() + timeout
    try:
        with closing(opener.open(urllib.request.Request(origin + path, headers=headers), None, timeout)) as reply:
            body = b""
            while len(body) <= MAX_REPLY_BYTES and (chunk := reply.read1(65536)):
                body += chunk
                if time.monotonic() > deadline:
                    raise TimeoutError
    except (OSError, http.client.HTTPException, ValueError) as error:
        cause = error.reason if isinstance(error, urllib.error.URLError) else error
        if isinstance(cause, ssl.SSLCertVerificationError):
            raise Unreadable("certificate") from None
        raise Unreadable("proxy" if by_proxy else "timeout" if isinstance(cause, TimeoutError) else "network") from None
    if by_proxy and reply.status in (403, 407, 502, 503, 504) and not body.lstrip().startswith(b"{"):
        raise Unreadable("proxy")
    if len(key) >= SHORTEST_SECRET:
        body = body.replace(key.encode(), "…".encode())
    return Reply(reply.status, body, origin)
