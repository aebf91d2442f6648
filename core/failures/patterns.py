"""The user's own regular expressions, which must never hang the app."""

import math
import re
import time
from collections.abc import Sequence

from ..base.errors import GaugeError

MAX_PATTERNS = 50
MAX_LENGTH = 500
MAX_REPEATS = 10_000
SECONDS_FOR_ALL = 0.04


def check_patterns(patterns: Sequence[str]) -> None:
    if len(patterns) > MAX_PATTERNS:
        raise GaugeError("pattern_count", most=MAX_PATTERNS)
    for pattern in patterns:
        _check(pattern)


def _check(pattern: str) -> None:
    import regex  # Loaded only for those who have patterns.

    # Compiling unrolls counted repeats, and no timeout covers that.
    repeats = math.prod(max(1, int(count)) for count in re.findall(r"\{\s*(\d+)", pattern[:MAX_LENGTH]))
    if len(pattern) > MAX_LENGTH or repeats > MAX_REPEATS:
        raise GaugeError("pattern_size", pattern=pattern[:40])
    try:
        matches_anything = regex.search(pattern, "", regex.IGNORECASE, timeout=SECONDS_FOR_ALL * 10)
    except (regex.error, RecursionError, MemoryError, TimeoutError, ValueError, KeyError) as error:
        raise GaugeError("pattern", pattern=pattern[:60], cause=error) from None
    if matches_anything:
        raise GaugeError("pattern_empty", pattern=pattern[:60])


def first_match(patterns: Sequence[str], *texts: str) -> str | None:
    """The first pattern found in any text. One that runs out of its share of the time does not match."""
    if not patterns:
        return None
    import regex

    for pattern in patterns:
        compiled = regex.compile(pattern, regex.IGNORECASE)
        deadline = time.process_time() + max(0.005, SECONDS_FOR_ALL / len(patterns))
        try:
            if any(compiled.search(text, timeout=max(0.001, deadline - time.process_time())) for text in texts):
                return pattern
        except (TimeoutError, MemoryError):
            continue
    return None
