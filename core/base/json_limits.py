"""Decoding JSON from outside, within a limit on nesting."""

import re
from itertools import accumulate
from typing import TypeVar

import msgspec

MAX_NESTING = 64

T = TypeVar("T")

_NOT_A_BRACKET = re.compile(rb'"(?:[^"\\]++|\\.?)*+"?|[^\[\]{}"]++', re.DOTALL)


def decode(data: bytes, shape: type[T], *, strict: bool = True) -> T:
    """Every kind of bad input raises `msgspec.DecodeError`."""
    if data.count(b"[") + data.count(b"{") > MAX_NESTING:
        depths = accumulate(1 if bracket in b"[{" else -1 for bracket in _NOT_A_BRACKET.sub(b"", data))
        if any(depth > MAX_NESTING for depth in depths):
            raise msgspec.DecodeError(f"nested deeper than {MAX_NESTING}")
    try:
        return msgspec.json.decode(data, type=shape, strict=strict)
    except UnicodeDecodeError:
        raise msgspec.DecodeError("not UTF-8") from None
