"""The verdict on a failure: its kind, its stated reset, and the rule behind them."""

import re
import unicodedata
from collections.abc import Sequence
from datetime import datetime, timedelta

from msgspec import Struct

from .failure import Failure, Kind
from .patterns import first_match
from .rules import BY_CODE, BY_STATUS, RULES, THROTTLE_LINK, WRONG_ADDRESS

MAX_TEXT = 8000
LONGEST_THROTTLE = timedelta(minutes=10)

_STATUS = re.compile(
    r"""^\W{0,3}([45]\d\d)\b|(?:status|http|error code|"code")\W{0,3}(?:code\W{0,3})?([45]\d\d)\b""", re.I
)
_RESETS = re.compile("reset|重置", re.I)
_ESCAPE = re.compile(r"\\+u([0-9a-cA-CefEF][0-9a-fA-F]{3})")
_NOISE = re.compile(r"https?://[^\s\"'\\]+|\\+[nt]")
_WORD_JOINT = re.compile(r"(?<=[a-z])(?=[A-Z][a-z])|_|\s+")
_PAGE_TITLE = re.compile(r"<title>([^<]{1,200})</title>", re.I)
_SENTENCE = re.compile(r"(?:\"(?:message|msg|status_msg)\"\s*:\s*\")((?:[^\"\\]|\\.){1,2000})")


class Verdict(Struct, frozen=True):
    """`rule` names what decided, under `[rule]` in the translations; `evidence` is the text that it saw."""

    kind: Kind
    reset_at: datetime | None
    rule: str
    evidence: str = ""


def read_failure(failure: Failure, now: datetime, patterns: Sequence[str] = ()) -> Verdict:
    from .resets import stated_reset  # Its patterns take 6 ms to compile, and most commands read no failure.

    text = _unescape(failure.message[:MAX_TEXT])
    kind, rule, evidence = _judge(failure, text, patterns)
    if rule == "page" or (kind == "other" and rule != "none"):
        return Verdict(kind, None, rule, evidence)  # Any time that such a text names is not a reset.
    reset = stated_reset(text, now)
    if kind == "balance":
        # Money does not reset. This is a plan that also mentions the wallet behind its extra usage.
        refills = reset is not None and _RESETS.search(text)
        return Verdict("quota", reset, "stated_wait") if refills else Verdict(kind, None, rule, evidence)
    if kind == "other":
        if reset is None:
            return Verdict(kind, None, rule)
        kind, rule = "rate", "stated_wait"
    if reset is None and failure.retry_after_ms and 0 < failure.retry_after_ms < 4e10:
        reset = now + timedelta(milliseconds=failure.retry_after_ms)
    if kind == "outage":  # A server that says when to come back is throttling.
        kind, rule = ("rate", "stated_wait") if reset else (kind, rule)
    if kind == "rate" and reset and reset - now > LONGEST_THROTTLE:
        return Verdict("quota", reset, "long_wait", evidence)
    return Verdict(kind, reset, rule, evidence)


def gist(failure: Failure) -> str:
    """The provider's own sentence, without the JSON or the web page around it."""
    text = _unescape(failure.message[:MAX_TEXT])
    if page := _PAGE_TITLE.search(text):
        return page[1]
    found = _SENTENCE.search(text)
    return found[1].replace("\\n", " ").replace('\\"', '"') if found else text


def _unescape(text: str) -> str:
    return _ESCAPE.sub(lambda found: chr(int(found[1], 16)), text)


def _judge(failure: Failure, text: str, patterns: Sequence[str]) -> tuple[Kind, str, str]:
    if pattern := first_match(patterns, f"{text}\ncode={failure.code} status={failure.status}", text):
        return "quota", "pattern", pattern
    words = _WORD_JOINT.sub(" ", _NOISE.sub(" ", unicodedata.normalize("NFKC", text))).lower().replace("’", "'")
    in_text = _STATUS.search(text)
    status = failure.status or (int(in_text[1] or in_text[2]) if in_text else 0)
    for rule in RULES:
        if found := rule.pattern.search(words):
            if rule.name == "page" and status in WRONG_ADDRESS:
                break
            if rule.name in ("billing", "top_up", "quota") and (link := THROTTLE_LINK.search(text)):
                return "rate", "token_throttle", link[0]
            return rule.kind, rule.name, found[0].strip()
    if status in BY_STATUS:
        return *BY_STATUS[status], str(status)
    if failure.code in BY_CODE:
        return *BY_CODE[failure.code], failure.code
    return "other", "none", ""
