"""One reader per kind of value. Each takes the value as TOML has it, or as a person types it."""

import re
import tomllib
import unicodedata
from collections.abc import Callable
from contextlib import suppress
from decimal import Decimal
from urllib.parse import quote, urlsplit

from ..base.errors import GaugeError
from ..base.money import MAX_AMOUNT, Currency, tidy
from ..base.text import one_line

Reader = Callable[[object], object]

MAX_MESSAGE = 4000
MAX_FALLBACKS = 20

CURRENCY_MARKS: dict[Currency, str] = {
    "CNY": "¥|(?<![美欧])元|块|cny|rmb",
    "USD": r"us\$|\$|美元|usd",
    "EUR": "€|欧元|eur",
}
_ANY_MARK = "|".join(CURRENCY_MARKS.values())
_AMOUNT = re.compile(rf"({_ANY_MARK})? ?([\d.,]{{1,30}}) ?({_ANY_MARK})?", re.ASCII)
# What bytes that are not UTF-8 become on a command line.
_NOT_TEXT = re.compile("[\ud800-\udfff]")
_SWITCH = dict.fromkeys(("true", "on", "yes", "1", "是", "开"), True)
_SWITCH |= dict.fromkeys(("false", "off", "no", "0", "否", "关"), False)


def typed(value: object) -> str:
    """Full-width characters become plain ones; invisible ones and outer spaces go."""
    text = unicodedata.normalize("NFKC", str(value)).replace("。", ".")
    return "".join(char for char in text if unicodedata.category(char) != "Cf").strip()


def refuse(key: str, value: object, **details: object) -> GaugeError:
    return GaugeError(key, "", value=one_line(str(value), 40), **details)


def amount(value: object, currency: Currency) -> Decimal:
    """`1.5`, `1,50`, `¥2` or `1,000.00`. `1,500` could be either of two amounts, so it is refused. `off` is 0."""
    if isinstance(value, str) and typed(value).lower() in ("off", "关"):
        return Decimal(0)
    found = _AMOUNT.fullmatch(format(Decimal(str(value)), "f") if isinstance(value, float) else typed(value).lower())
    if not found:
        raise refuse("amount", value)
    if any(mark and not re.fullmatch(CURRENCY_MARKS[currency], mark) for mark in (found[1], found[3])):
        raise refuse("amount_currency", value, currency=currency)
    digits = found[2]
    if re.fullmatch(r"[1-9]\d{0,2},\d{3}", digits):
        raise refuse("amount_ambiguous", value, small=digits.replace(",", "."), large=digits.replace(",", ""))
    if re.fullmatch(r"\d{1,3}(,\d{3})+\.\d*|\d{1,3}(,\d{3}){2,}", digits):
        digits = digits.replace(",", "")
    elif re.fullmatch(r"\d{1,3}(\.\d{3})+,\d+", digits):
        digits = digits.replace(".", "")
    digits = digits.replace(",", ".")
    if not re.fullmatch(r"\d+\.?\d*|\.\d+", digits) or Decimal(digits) >= MAX_AMOUNT:
        raise refuse("amount", value)
    return tidy(Decimal(digits))


def currency_in(value: object) -> Currency | None:
    """The currency that a typed amount names."""
    return next((code for code, marks in CURRENCY_MARKS.items() if re.search(marks, typed(value).lower())), None)


def switch(value: object) -> bool:
    if (found := _SWITCH.get(typed(value).lower())) is None:
        raise refuse("switch", value)
    return found


def choice(*options: str) -> Reader:
    def read(value: object) -> str:
        if (found := typed(value).lower().replace("_", "-")) not in options:
            raise refuse("choice", value, options=", ".join(options))
        return found

    return read


def whole(most: int, unit: str = "") -> Reader:
    def read(value: object) -> int:
        found = re.fullmatch(r"(\d{1,9})(?:\.0+)?", typed(value).removesuffix(unit).strip())
        if not found or int(found[1]) > most:
            raise refuse("whole", value, most=most)
        return int(found[1])

    return read


def hours(value: object) -> tuple[int, ...]:
    """`5, 10, 15`, `5，10，15` or `05:00 10:00`. Midnight is 24, also when written as 0."""
    parts = [part for part in re.split(r"[\s,;、\[\]'\"]+", typed(value)) if part]
    found = [re.fullmatch(r"([01]?\d|2[0-4])(?::00|\.0|点|时|h)?", part) for part in parts]
    if not found or not all(found):
        raise refuse("hours", value)
    return tuple(sorted({int(hour[1]) or 24 for hour in found if hour}))


def message(value: object) -> str:
    if not isinstance(value, str) or len(value) > MAX_MESSAGE or _NOT_TEXT.search(value):
        raise GaugeError("message", most=MAX_MESSAGE)
    return value.replace("\r\n", "\n").strip()


def patterns(value: object) -> tuple[str, ...]:
    """A list, a list written as in TOML, or one pattern a line."""
    if isinstance(value, str):
        text, value = value, [line.strip() for line in value.splitlines()]
        if re.match(r"""\s*\[\s*["'\]]""", text):
            with suppress(tomllib.TOMLDecodeError):  # Otherwise a pattern that begins with a character class.
                value = tomllib.loads(f"list = {text.strip()}")["list"]
    if not isinstance(value, list) or not all(isinstance(item, str) and not _NOT_TEXT.search(item) for item in value):
        raise refuse("patterns", value)
    if found := tuple(item for item in value if item):
        from ..failures.patterns import check_patterns

        check_patterns(found)
    return found


def model_name(value: object) -> str:
    """`ROUTE/MODEL`, with or without spaces around the slash."""
    route, _, model = (part.strip() for part in typed(value).partition("/"))
    if not (re.fullmatch(r"[^\s,]{1,200}", route) and re.fullmatch(r"[^\s,]{1,200}", model)) or route.endswith(":"):
        raise refuse("model_name", value)
    return f"{route}/{model}"


def model_names(value: object) -> tuple[str, ...]:
    """A list, a list written as in TOML, or names between commas or line ends."""
    names = value if isinstance(value, list | tuple) else re.split(r"[,;、\n]", typed(value).strip("[]"))
    found = dict.fromkeys(model_name(text) for name in names if (text := str(name).strip().strip("\"'“”‘’")))
    if len(found) > MAX_FALLBACKS:
        raise GaugeError("fallback_count", most=MAX_FALLBACKS)
    return tuple(found)


def origin(value: object, default_scheme: str = "https") -> str:
    """The scheme, host and port of a URL, written as a browser writes them."""
    text = typed(value)
    with suppress(ValueError):
        url = urlsplit(text if "://" in text else f"{default_scheme}://{text}")
        # A key pasted into the wrong box must not be looked up as a host.
        if url.scheme in ("http", "https") and re.fullmatch(r"(?!sk-|\w{32})[\w.:-]+", url.hostname or ""):
            host = f"[{url.hostname}]" if ":" in str(url.hostname) else url.hostname
            usual = url.port in (None, {"http": 80, "https": 443}[url.scheme])
            return f"{url.scheme}://{host}" + ("" if usual else f":{url.port}")
    raise GaugeError("origin")


def proxy(value: object) -> str:
    """The value stays out of the error, because a proxy's URL can hold a password."""
    text = typed(value)
    if text.lower() in ("system", "direct"):
        return text.lower()
    scheme, _, rest = (text if "://" in text else f"http://{text}").partition("://")
    # People type a password as it is, though a URL cannot hold every character.
    login, at, host = rest.rpartition("@")
    url = f"{scheme}://{quote(login, safe=':%')}{at}{host}"
    with suppress(GaugeError):
        if ":" in text and origin(url, "http"):
            return url
    raise GaugeError("proxy")


def api_key(value: str) -> str:
    """A key as pasted: over several lines, in quotes, or with its header or variable. No error repeats it."""
    text = re.sub(r"(?i)^(?:(?:export )?\w*key\s*[=:]|(?:authorization:\s*)?bearer\s)\s*", "", typed(value))
    parts = text.strip("\"'“”‘’").split()
    if len(parts) > 3 or not re.fullmatch(r"[!-~]{4,2048}", key := "".join(parts)):
        raise GaugeError("key_shape")
    return key
