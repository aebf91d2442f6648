"""Fetching the public price table. It happens only when the user asks, and sends no key."""

import http.client
import ssl
import time
import urllib.error
import urllib.request
from datetime import date
from pathlib import Path

import truststore

from .. import VERSION
from ..accounts.public_prices import encode_table, table_from_source
from ..base.errors import GaugeError
from ..base.files import MAX_TEXT_BYTES, write_atomic
from ..base.text import one_line

TIMEOUT_SECONDS = 60
MAX_SOURCE_BYTES = 64 << 20


def refresh_prices(url: str, proxy: str, target: Path, today: date) -> int:
    """Returns how many prices were stored. After any failure the file is as it was."""
    if not url.startswith(("https://", "http://")):
        raise GaugeError("prices_url")
    table = table_from_source(_download(url, proxy), today)
    data = encode_table(table)
    if not table or len(data) > MAX_TEXT_BYTES:
        raise GaugeError("prices_shape", url=url)
    write_atomic(target, data)
    return sum(len(section.models) for section in table.values())


def _download(url: str, proxy: str) -> bytes:
    proxies = None if proxy == "system" else {} if proxy == "direct" else {"http": proxy, "https": proxy}
    opener = urllib.request.build_opener(
        urllib.request.ProxyHandler(proxies),
        urllib.request.HTTPSHandler(context=truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)),
    )
    opener.addheaders = [("Accept", "application/json"), ("User-Agent", f"dsh-gauge/{VERSION}")]
    deadline, body = time.monotonic() + TIMEOUT_SECONDS, bytearray()
    try:
        with opener.open(url, timeout=TIMEOUT_SECONDS) as reply:
            while chunk := reply.read1(65536):
                body += chunk
                if len(body) > MAX_SOURCE_BYTES:
                    raise GaugeError("prices_shape", url=url)
                if time.monotonic() > deadline:
                    raise TimeoutError("timed out")
    except urllib.error.HTTPError as error:
        error.close()
        raise GaugeError("prices_fetch", url=url, cause=f"HTTP {error.code}") from None
    except (OSError, http.client.HTTPException, ValueError) as error:
        cause = error.reason if isinstance(error, urllib.error.URLError) else error
        raise GaugeError("prices_fetch", url=url, cause=one_line(str(cause), 80)) from None
    return bytes(body)
