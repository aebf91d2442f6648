"""One message to the user, on the desktop or on their phone."""

from collections.abc import Sequence
from typing import NamedTuple

from ..base.language import Words
from ..base.text import one_line

NAMED_TASKS = 3


class Notice(NamedTuple):
    title: str
    body: str
    # The session that a click opens, if the notice is about one.
    session: str | None = None


def name_tasks(tasks: Sequence[tuple[str, str]], words: Words) -> str:
    """The first few tasks, each given as its name and a detail, and how many more there are."""
    lines = [" · ".join(filter(None, [one_line(name, 40), detail])) for name, detail in tasks[:NAMED_TASKS]]
    if len(tasks) > NAMED_TASKS:
        lines.append(words("task.more", count=len(tasks) - NAMED_TASKS))
    return "; ".join(lines)
