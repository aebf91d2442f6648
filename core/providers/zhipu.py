"""The GLM Coding Plan of Zhipu and Z.ai."""

from msgspec import Struct

from .provider import HOUR, WEEK, Provider
from .readings import Plan, Unreadable, Window, plan
from .reply import Reply, moment, reported

_HOURS, _WEEK = 3, 6


class _Limit(Struct, rename="camel"):
    """`usage` is the allowance. `current_value` and `percentage` are what is used of it."""

    type: str
    percentage: float | None = None
    usage: float | None = None
    current_value: float | None = None
    unit: int = 0
    number: int = 0
    next_reset_time: float | None = None


class _Data(Struct):
    limits: list[_Limit] = []


class _Quota(Struct):
    code: int = 200
    msg: str | None = None
    data: _Data | None = None


def _percent_used(limit: _Limit) -> float:
    """The percentage is rounded, so it can read 100 while something is left. Counts that agree with it are finer."""
    if limit.usage and limit.current_value is not None:
        counted = 100 * limit.current_value / limit.usage
        if limit.percentage is None or abs(counted - limit.percentage) <= 1:
            return counted
    if limit.percentage is None:
        raise Unreadable("malformed")
    return limit.percentage


def _window(limit: _Limit) -> Window:
    # A week's `number` is 1 on some plans and 7 on others.
    minutes = {_HOURS: HOUR * limit.number, _WEEK: WEEK}.get(limit.unit)
    return Window(minutes or None, 100 - _percent_used(limit), moment(limit.next_reset_time))


def _parse(reply: Reply) -> Plan:
    quota = reply.decode(_Quota)
    if quota.code not in (0, 200):
        raise reported(quota.msg or quota.code)
    # `TIME_LIMIT` counts tool calls, not model use.
    limits = quota.data.limits if quota.data else []
    return plan(_window(limit) for limit in limits if limit.type in ("CREDIT_LIMIT", "TOKENS_LIMIT"))


PROVIDER = Provider(
    id="zhipu",
    name="GLM",
    paths=("/api/monitor/usage/quota/limit",),
    hosts={"open.bigmodel.cn": "https://bigmodel.cn/glm-coding", "api.z.ai": "https://z.ai/subscribe"},
    parse=_parse,
    other_paths=r"/api/paas(/|$)",
)
