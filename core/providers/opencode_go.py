"""The OpenCode Go plan."""

from datetime import datetime

from msgspec import Struct

from .provider import HOUR, MONTH, WEEK, Provider
from .readings import Plan, Unreadable, Window, plan
from .reply import Reply, moment


class _Span(Struct, rename="camel"):
    percent: float
    status: str = "ok"
    resets_at: datetime | None = None


class _Usage(Struct):
    rolling: _Span | None = None
    weekly: _Span | None = None
    monthly: _Span | None = None


class _Report(Struct, rename="camel"):
    usage: _Usage
    use_balance: bool = False


def _parse(reply: Reply) -> Plan:
    if reply.status == 403 and reply.mentions("EntitlementError"):
        raise Unreadable("no_plan")
    report = reply.decode(_Report)
    usage = report.usage
    windows = (
        Window(minutes, 0 if span.status == "rate-limited" else 100 - span.percent, moment(span.resets_at))
        for minutes, span in ((5 * HOUR, usage.rolling), (WEEK, usage.weekly), (MONTH, usage.monthly))
        if span
    )
    return plan(windows, still_serves=report.use_balance)


PROVIDER = Provider(
    id="opencode-go",
    name="OpenCode Go",
    paths=("/zen/go/v1/usage",),
    hosts={"opencode.ai": "https://opencode.ai/go"},
    parse=_parse,
    other_paths=r"/zen(?!/go(/|$))",
)
