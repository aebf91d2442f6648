"""The Kimi Code plan."""

from datetime import datetime

from msgspec import Struct

from .provider import DAY, HOUR, WEEK, Provider, decode, moment
from .readings import Plan, Unreadable, Window, plan

_UNIT_MINUTES = {"TIME_UNIT_MINUTE": 1, "TIME_UNIT_HOUR": HOUR, "TIME_UNIT_DAY": DAY}


class _Usage(Struct, rename="camel"):
    limit: float
    used: float | None = None
    remaining: float | None = None
    reset_time: datetime | None = None


class _Span(Struct, rename="camel"):
    duration: int
    time_unit: str


class _Limit(Struct):
    window: _Span
    detail: _Usage


class _Reply(Struct):
    usage: _Usage | None = None
    limits: list[_Limit] = []


def _window(minutes: int, usage: _Usage) -> Window:
    if usage.remaining is not None:
        left = usage.remaining
    elif usage.used is not None:
        left = usage.limit - usage.used
    else:
        raise Unreadable("malformed")
    return Window(minutes or None, 100 * left / usage.limit, moment(usage.reset_time))


def _parse(body: bytes, _host: str) -> Plan:
    reply = decode(body, _Reply)
    week = [_window(WEEK, reply.usage)] if reply.usage else []
    rest = [_window(_UNIT_MINUTES.get(r.window.time_unit, 0) * r.window.duration, r.detail) for r in reply.limits]
    return plan(week + rest)


PROVIDER = Provider(
    id="kimi-code",
    name="Kimi Code",
    path="/coding/v1/usages",
    hosts={"api.kimi.com": "https://www.kimi.com/code"},
    parse=_parse,
)
