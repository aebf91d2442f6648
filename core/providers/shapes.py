"""The shape of a reply, for a bug report: the names and kinds of its fields, and none of their values."""

import re

import msgspec

from ..base import json_limits
from .reply import Reply

MAX_FIELDS = 40
MAX_DEPTH = 6
MAX_LENGTH = 2000

# Some replies use ids, addresses or keys as names. Only what reads like a programmer's name is kept.
_PLAIN_NAME = re.compile(r"(?=.{1,40}$)[a-z]{1,16}(?:[A-Z][a-z]{1,15}|_[a-z]{1,16}|_\d{1,2}[a-z])*", re.ASCII)


def shape_of(reply: Reply) -> str:
    """Such as `200 {data: {balance: number}}`."""
    if reply.is_page or not reply.body.strip():
        return f"{reply.status} {'html' if reply.is_page else 'empty'}"
    try:
        return f"{reply.status} {_shape(json_limits.decode(reply.body, object), MAX_DEPTH)}"[:MAX_LENGTH]
    except msgspec.DecodeError:
        return f"{reply.status} not JSON"


def _shape(value: object, depth: int) -> str:
    if isinstance(value, dict | list) and depth == 0:
        return "…"
    if isinstance(value, dict):
        fields = {
            f"{name if _PLAIN_NAME.fullmatch(name) else '*'}: {_shape(inner, depth - 1)}"
            for name, inner in list(value.items())[:MAX_FIELDS]
        }
        return "{" + ", ".join(sorted(fields)) + "}"
    if isinstance(value, list):
        return "[" + " | ".join(sorted({_shape(item, depth - 1) for item in value[:MAX_FIELDS]})) + "]"
    if isinstance(value, str):
        return "number as text" if re.fullmatch(r"-?\d+(\.\d+)?([eE][-+]?\d+)?", value) else "text"
    return "null" if value is None else "boolean" if isinstance(value, bool) else "number"
