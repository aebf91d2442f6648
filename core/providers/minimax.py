"""MiniMax's Token Plan."""

from msgspec import Struct, field

from ..base.text import provider_text
from .provider import HOUR, WEEK, Provider, decode, moment
from .readings import Plan, Unreadable, Window, plan


class _Row(Struct):
    """The counts beside these percentages can read 0 of 0 on a healthy plan, so they are not used."""

    model_name: str = ""
    current_interval_remaining_percent: float | None = None
    end_time: float | None = None
    current_weekly_remaining_percent: float | None = None
    weekly_end_time: float | None = None


class _Outcome(Struct):
    status_code: int = 0
    status_msg: str = ""


class _Reply(Struct):
    base_resp: _Outcome = field(default_factory=_Outcome)
    model_remains: list[_Row] | None = None
    data: "_Reply | None" = None


def _parse(body: bytes, _host: str) -> Plan:
    outer = decode(body, _Reply)
    inner = outer.data or outer
    for outcome in (outer.base_resp, inner.base_resp):
        if outcome.status_code:
            raise Unreadable("provider", provider_text(f"{outcome.status_code} {outcome.status_msg}", 120))
    rows = outer.model_remains or inner.model_remains or []
    general = [row for row in rows if row.model_name == "general"]
    row = next(iter(general or [row for row in rows if row.model_name.startswith("MiniMax-M")]), _Row())
    spans = (
        (5 * HOUR, row.current_interval_remaining_percent, row.end_time),
        (WEEK, row.current_weekly_remaining_percent, row.weekly_end_time),
    )
    return plan(Window(minutes, left, moment(end)) for minutes, left, end in spans if left is not None)


PROVIDER = Provider(
    id="minimax",
    name="MiniMax",
    path="/v1/token_plan/remains",
    hosts={"api.minimax.io": "https://platform.minimax.io", "api.minimaxi.com": "https://platform.minimaxi.com"},
    parse=_parse,
)
