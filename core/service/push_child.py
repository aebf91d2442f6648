"""The short process in which Apprise runs. It reads one `Job` on stdin and writes one `Outcome` on stdout.

Apprise takes over 20 MiB and blocks on the network, so the app never imports it. Its log and its errors can quote the
URL, so only a code and an HTTP status leave this process.
"""

import os
import re
import sys
from typing import Literal

import msgspec
from msgspec import Struct

# Apprise waits four seconds for an answer. A server that is slower would get the same push again and again.
ANSWER_SECONDS = 30
SEND_SECONDS = 45

# These services show a body as it is, or Apprise escapes it for them. Many others read markup and mentions even in
# what Apprise takes for plain text, so they get look-alikes of the characters that make markup.
_SAFE_WITH_ANY_BODY = {
    *("NotifyBark", "NotifyEmail", "NotifyForm", "NotifyGotify"),
    *("NotifyJSON", "NotifyNtfy", "NotifyTelegram", "NotifyXML"),
}
_LOOK_ALIKES = str.maketrans("<>&[]*_~`|@\\", "＜＞＆［］＊＿～＇｜＠＼")
_HTTP_STATUS = re.compile(r"\b(?:error|status|code)[=: ]+([3-5]\d\d)\b", re.IGNORECASE)
# With these a server or a proxy says "not now" rather than "no".
_PASSING_STATUSES = (407, 408, 425, 429)


class Job(Struct, frozen=True):
    """With no title, the URL is only checked and nothing is sent."""

    url: str
    title: str = ""
    body: str = ""
    proxy: str = "system"

    def __repr__(self) -> str:
        return f"Job({self.title})"


class Outcome(Struct, frozen=True):
    """`error` names a sentence under `[error]` in the translations."""

    error: Literal["push_url", "push_unreachable", "push_busy", "push_refused"] | None = None
    status: int = 0
    service: str = ""


def carry_out(job: Job) -> Outcome:
    import truststore

    truststore.inject_into_ssl()
    _use_proxy(job.proxy)
    from apprise import Apprise, AppriseAsset, NotifyFormat

    asset = AppriseAsset(app_id="dsh-gauge", app_desc="dsh-gauge", image_url_mask="", image_url_logo="")
    service = Apprise.instantiate(job.url, asset=asset)
    if service is None or not service.enabled:
        return Outcome("push_url")
    if not job.title:
        return Outcome(service=str(service.service_name))
    if "rto=" not in job.url:
        service.socket_read_timeout = ANSWER_SECONDS
    body = job.body if type(service).__name__ in _SAFE_WITH_ANY_BODY else job.body.translate(_LOOK_ALIKES)
    # Apprise does not escape a title for any service that has a place for one.
    title = job.title.translate(_LOOK_ALIKES)
    result = Apprise(service, asset=asset).notify(
        body or title, title, body_format=NotifyFormat.TEXT, timeout=SEND_SECONDS
    )
    return Outcome() if result else _failure(" ".join(entry.message for entry in result.logs()))


def _use_proxy(proxy: str) -> None:
    if proxy == "direct":
        os.environ["no_proxy"] = "*"
    elif proxy != "system":
        os.environ.update(http_proxy=proxy, https_proxy=proxy)


def _failure(log: str) -> Outcome:
    """Apprise tells the HTTP status only in its log."""
    found = _HTTP_STATUS.search(log)
    if found is None:
        return Outcome("push_unreachable")
    status = int(found[1])
    is_final = 400 <= status < 500 and status not in _PASSING_STATUSES
    return Outcome("push_refused" if is_final else "push_busy", status)


if __name__ == "__main__":
    answer = sys.stdout.buffer
    sys.stdout = sys.stderr  # Whatever a service prints stays out of the answer.
    answer.write(msgspec.json.encode(carry_out(msgspec.json.decode(sys.stdin.buffer.read(), type=Job))))
    answer.flush()
    os._exit(0)  # A thread of Apprise's may still hang on a dead server.
