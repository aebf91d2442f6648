"""The GLM Coding Plan of Zhipu and Z.ai."""

from msgspec import Struct

from ..base.text import provider_text
from .provider import HOUR, WEEK, Provider, decode, moment
from .readings import Plan, Unreadable, Window, plan

_UNIT_MINUTES = {3: HOUR, 6: WEEK}


class _Limit(Struct, rename="camel"):
    type: str
    percentage: float | None = None
    unit: int = 0
    number: int = 0
    next_reset_time: float | None = None


class _Data(Struct):
    limits: list[_Limit] = []


class _Reply(Struct):
    success: bool = True
    msg: str = ""
    data: _Data | None = None


def _window(limit: _Limit) -> Window:
    if limit.percentage is None:
        raise Unreadable("malformed")
    minutes = _UNIT_MINUTES.get(limit.unit, 0) * limit.number
    return Window(minutes or None, 100 - limit.percentage, moment(limit.next_reset_time))


def _parse(body: bytes, _host: str) -> Plan:
    reply = decode(body, _Reply)
    if not reply.success:
        raise Unreadable("provider", provider_text(reply.msg, 120))
    # `TIME_LIMIT` counts tool calls, not model use.
    limits = reply.data.limits if reply.data else []
    return plan(_window(limit) for limit in limits if limit.type in ("CREDIT_LIMIT", "TOKENS_LIMIT"))


PROVIDER = Provider(
    id="zhipu",
    name="GLM",
    path="/api/monitor/usage/quota/limit",
    hosts={"open.bigmodel.cn": "https://bigmodel.cn/glm-coding", "api.z.ai": "https://z.ai/subscribe"},
    parse=_parse,
)
