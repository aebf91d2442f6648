"""Finding the time at which an error says that its limit ends."""

import re
import unicodedata
from collections.abc import Callable, Iterator
from contextlib import suppress
from datetime import UTC, datetime, timedelta, timezone, tzinfo

BEIJING = timezone(timedelta(hours=8))
# A time of day this far back has just passed; it does not mean tomorrow.
JUST_PASSED = timedelta(hours=1)
FARTHEST = timedelta(days=400)

# A time counts only beside words about waiting: errors also carry timestamps and window lengths.
_CUE = re.compile(
    r"reset|retry|again|wait|refresh|renew|resum|restor|recover|regain|availab|until|unlock|lift|cool|come back"
    r"|重置|恢复|重试|再试|刷新|等待|解除|解锁|可用",
    re.I,
)
_UNITS = {
    "ms|millis(?:econds?)?|毫秒": 0.001,
    "seconds?|secs?|s|秒钟?": 1,
    "minutes?|mins?|m|分钟?": 60,
    "hours?|hrs?|h|个?小时|时": 3600,
    "days?|d|天": 86400,
    "weeks?|周": 604800,
}
_PART = rf"(\d{{1,9}}(?:\.\d{{1,12}})?|\ban? |\bone )\s?(?:{'|'.join(f'({unit})' for unit in _UNITS)})(?![a-z])"
_SPAN = rf"(?P<span>(?:{_PART}(?:\(s\))?(?:[ ,]|and|零){{0,6}}){{1,5}})"
_BEFORE_SPAN = r"(?:\b(?:in|after|wait|wait for)|delay|retry.?after|等待|还[有需剩]|剩余时间)"
_DURATIONS = (
    re.compile(rf"{_BEFORE_SPAN}\W{{0,4}}(?:about |approximately |at least |约)?{_SPAN}", re.I),
    re.compile(rf"(?<![\d.]){_SPAN}(?:[之以]?后|later)", re.I),
)
_SECONDS_FIELD = re.compile(
    r"(?:resets?.?(?:in|after)|retry.?after|reset(?=.?sec))(?:.?(ms)|.?seconds|.?secs?)?"
    r"\W{1,4}(\d{1,9}(?:\.\d+)?)(?![\d.:/-]| ?[a-z])",
    re.I,
)
_EPOCH = re.compile(r"(?:reset|retry|until|reached\|)[a-z _-]{0,12}\W{0,6}(1\d{9})(\d{3})?(?!\d)", re.I)

_MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
_MONTH = rf"\b(?P<month>{'|'.join(_MONTHS)})[a-z]*\.?"
_TIME = (
    r"(?P<half>[上下]午|凌晨|晚上)? ?(?<!\d)(?P<hour>\d\d?)(?=[:点时]| ?[ap]m\b)[:点时]?(?P<minute>\d\d)?分?"
    r"(?::(?P<second>\d\d(?:\.\d+)?))? ?(?P<noon>[ap]m\b)?"
)
_ZONE = (
    r" ?\(?(?:(?:UTC|GMT)? ?(?P<offset>[+-]\d\d?(?::?\d\d)?)(?!\d)|(?P<region>[A-Z][a-z]+/[A-Za-z_/]+(?:[+-]\d\d?)?)"
    r"|(?P<zone>Z|UTC|GMT|[PE][SD]?T|CES?T|JST|SGT|CST)\b)?"
)
_AT = rf"(?:(?:T|,? at |,? ?){_TIME})?{_ZONE}"
_DATES = tuple(
    re.compile(pattern, re.I)
    for pattern in (
        rf"(?<!\d)(?P<year>20\d\d)[-/年] ?(?P<month>\d\d?)[-/月] ?(?P<day>\d\d?)日?{_AT}",
        rf"(?<![\d:])(?P<day>\d\d?) {_MONTH},? (?P<year>20\d\d){_AT}",
        rf"{_MONTH} (?P<day>\d\d?)(?!\d)(?:st|nd|rd|th)?(?:,? (?P<year>20\d\d))?{_AT}",
        rf"(?<![\d/-])(?P<month>\d\d?)[-/月](?P<day>\d\d?)(?:日 ?|,? |T)(?:at )?{_TIME}{_ZONE}",
        rf"(?:\b(?:at|resets?|until|after) |[于在至]|(?P<tomorrow>tomorrow at |明[天日])) ?"
        rf"{_TIME}{_ZONE}(?P<next> tomorrow)?",
    )
)
_ZONE_HOURS = {"Z": 0, "UTC": 0, "GMT": 0, "CST": 8, "SGT": 8, "JST": 9, "CET": 1, "CEST": 2}
_ZONE_HOURS |= {"PST": -8, "PDT": -7, "EST": -5, "EDT": -4}
_ZONE_REGIONS = {"PT": "America/Los_Angeles", "ET": "America/New_York"}


def stated_reset(text: str, now: datetime) -> datetime | None:
    """The reset that `text` states, in UTC. `now` is the time of the failure, in the user's zone."""
    text = unicodedata.normalize("NFKC", text)
    finders: tuple[Callable[[str, datetime], Iterator[datetime]], ...] = (_epochs, _dates, _durations)
    for find in finders:
        for moment in find(text, now):
            if abs(moment - now) <= FARTHEST:
                return moment.astimezone(UTC)
    return None


def _cued(text: str, found: re.Match[str]) -> bool:
    """English puts the cue before the time, Chinese before or after it."""
    before, after = text[max(0, found.start() - 40) : found.end()], text[found.end() : found.end() + 12]
    cue_after = _CUE.search(after)
    return bool(_CUE.search(before) or (cue_after and not cue_after[0].isascii()))


def _epochs(text: str, _now: datetime) -> Iterator[datetime]:
    for found in _EPOCH.finditer(text):
        yield datetime.fromtimestamp(float(f"{found[1]}.{found[2] or 0}"), UTC)


def _durations(text: str, now: datetime) -> Iterator[datetime]:
    start = now.astimezone(UTC)
    spans = [found for pattern in _DURATIONS for found in pattern.finditer(text) if _cued(text, found)]
    for found in spans:
        seconds = 0.0
        for count, *units in re.findall(_PART, found["span"], re.I):
            size = next(size for unit, size in zip(units, _UNITS.values(), strict=True) if unit)
            seconds += size * (float(count) if count[0].isdigit() else 1)
        yield start + timedelta(seconds=min(seconds, 1e9))
    for found in _SECONDS_FIELD.finditer(text):
        yield start + timedelta(seconds=float(found[2]) / (1000 if found[1] else 1))


def _dates(text: str, now: datetime) -> Iterator[datetime]:
    for pattern in _DATES:
        for found in pattern.finditer(text):
            if _cued(text, found):
                with suppress(ValueError, KeyError, OSError):  # Not a real date, or not a known zone.
                    yield _date(found.groupdict(), now, chinese=not text.isascii())


def _date(parts: dict[str, str], now: datetime, *, chinese: bool) -> datetime:
    hour = int(parts["hour"] or 0)
    if parts["noon"]:
        hour = hour % 12 + 12 * (parts["noon"].lower() == "pm")
    elif parts["half"] in ("下午", "晚上") and hour < 12:
        hour += 12
    if hour > 24:
        raise ValueError(hour)
    time = timedelta(hours=hour, minutes=int(parts["minute"] or 0), seconds=float(parts["second"] or 0))
    month = parts.get("month")
    # Zhipu and Z.ai write numeric dates with no zone and mean Beijing time, in English too. A bare time of
    # day, or a date in words, comes from a client that has already made it local.
    local = not chinese and not (month and month.isdigit())
    zone = _zone(parts) or (now.tzinfo if local else BEIJING)
    today = now.astimezone(zone).replace(hour=0, minute=0, second=0, microsecond=0)
    if not month:
        days = (1,) if parts["tomorrow"] or parts["next"] else (-1, 0, 1)
        return next(at for day in days if (at := today + timedelta(days=day) + time) > now - JUST_PASSED)
    number = int(month) if month.isdigit() else _MONTHS.index(month.lower()) + 1
    years = [int(parts["year"])] if parts.get("year") else [today.year - 1, today.year, today.year + 1]
    moments = []
    for year in years:
        with suppress(ValueError):
            moments.append(datetime(year, number, int(parts["day"]), tzinfo=zone) + time)
    return min(moments, key=lambda at: abs(at - now))


def _zone(parts: dict[str, str]) -> tzinfo | None:
    if offset := parts["offset"]:
        digits = offset[1:].replace(":", "")
        hours, minutes = (digits, "0") if len(digits) <= 2 else (digits[:-2], digits[-2:])
        size = timedelta(hours=int(hours), minutes=int(minutes))
        return timezone(-size if offset[0] == "-" else size)
    name = (parts["zone"] or "").upper()
    if region := parts["region"] or _ZONE_REGIONS.get(name):
        from zoneinfo import ZoneInfo

        return ZoneInfo(region)
    return timezone(timedelta(hours=_ZONE_HOURS[name])) if name else None
