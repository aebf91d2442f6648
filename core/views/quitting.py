"""What a Quit means for the user's work."""

from ..base.language import Words
from .status import Status


def at_stake(status: Status, words: Words) -> list[str]:
    """The sentences for what cannot go on without the app."""
    waiting = [words("start.left_waiting", count=len(status.waiting))] if status.waiting else []
    return waiting + ([words("start.left_capped")] if status.limits.task or status.limits.day else [])


def after_quit(status: Status, words: Words) -> str:
    return words.join([words("start.stays_off"), *at_stake(status, words)])
