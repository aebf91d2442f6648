"""Text from users, models and providers, made safe to store and show."""

import re

_CONTROL = re.compile(r"[\s\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]+")
_SECRET = re.compile(r"\b(?:sk|ak)-[\w*.-]{8,}|\bBearer [\w*.-]{8,}|\b[0-9a-f]{32}\.\w{16}\b", re.ASCII)


def one_line(text: str, limit: int) -> str:
    """At most `limit` characters, with no line breaks, terminal escapes or direction overrides."""
    start = text[: limit * 8]
    is_clean = start.isprintable() and "  " not in start  # Most text is, and this is far quicker than the pattern.
    line = (start if is_clean else _CONTROL.sub(" ", start)).strip()
    return line if len(line) <= limit else line[: limit - 1].rstrip() + "…"


def closing_words(text: str, limit: int = 200) -> str:
    """The end of a model's reply, without Markdown's marks. A verdict tends to come last."""
    paragraph = text.replace("```", "").strip().rpartition("\n\n")[2]
    plain = provider_text(re.sub(r"(?m)\*\*|`|^ *(?:#+|[-*>]) ", "", paragraph), 4 * limit)
    return plain if len(plain) <= limit else f"…{plain[1 - limit :]}"


def provider_text(text: str, limit: int = 300) -> str:
    """A provider's words as one line, less anything shaped like a key: some errors echo it."""
    return one_line(_SECRET.sub("…", text[: limit * 8]), limit)
