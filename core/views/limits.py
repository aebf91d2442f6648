"""What every face says of the caps."""

from ..base.language import Words
from ..base.money import show
from .status import LimitsStatus


def caps_lines(limits: LimitsStatus, words: Words) -> list[str]:
    """Empty while no cap is set. The last line names the routes that no cap can count."""
    if not (limits.task or limits.day):
        return []
    amounts = {name: show(getattr(limits, name), limits.currency) for name in ("task", "day", "spent_today")}
    caps = [words(f"limits.{name}", **amounts) for name in ("task", "day") if getattr(limits, name)]
    return caps + ([words("limits.uncounted", routes=", ".join(limits.uncounted))] if limits.uncounted else [])
