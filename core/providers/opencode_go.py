"""The OpenCode Go plan."""

from datetime import datetime

from msgspec import Struct

from .provider import HOUR, MONTH, WEEK, Provider, decode, moment
from .readings import Plan, Window, plan


class _Span(Struct, rename="camel"):
    percent: float
    status: str = "ok"
    resets_at: datetime | None = None


class _Usage(Struct):
    rolling: _Span | None = None
    weekly: _Span | None = None
    monthly: _Span | None = None


class _Reply(Struct):
    usage: _Usage


def _parse(body: bytes, _host: str) -> Plan:
    usage = decode(body, _Reply).usage
    return plan(
        Window(minutes, 0 if span.status == "rate-limited" else 100 - span.percent, moment(span.resets_at))
        for minutes, span in ((5 * HOUR, usage.rolling), (WEEK, usage.weekly), (MONTH, usage.monthly))
        if span
    )


PROVIDER = Provider(
    id="opencode-go",
    name="OpenCode Go",
    path="/zen/go/v1/usage",
    hosts={"opencode.ai": "https://opencode.ai/go"},
    parse=_parse,
)
