"""What a Test button says of a reading."""

from dsh_gauge.core.base.language import Words
from dsh_gauge.core.base.money import show
from dsh_gauge.core.providers.readings import Funds, Reading


def works(words: Words, sentence: str, reading: Reading) -> str:
    """`sentence` names one in the translations that has a place for what is `left`."""
    if not isinstance(reading, Funds):
        return words(sentence, left=f"{reading.tightest.percent_left:.0f}%")
    note = words("settings.key_limit_only") if reading.is_key_limit else ""
    return words.join([words(sentence, left=show(reading.total, reading.currency)), note])
