"""When a reading that says "nothing left" is not believed, because calls go on being answered."""

from datetime import datetime, timedelta

from msgspec import Struct

from ..providers.readings import Funds, Reading
from .billing import LONGEST_LAG
from .meter import READING_LAG

# One answer may have been under way already. The guard lets only four steps through, so the number must be small.
ANSWERS_TO_DOUBT = 2


def _reads_empty(reading: Reading) -> bool:
    if isinstance(reading, Funds):
        return reading.total <= 0 or not reading.can_pay
    return reading.tightest.percent_left <= 0


class Doubt(Struct):
    """The evidence against an empty reading. It `holds` once a reading has failed to show the answered calls."""

    # Answers count from this time on. It is None while the reading is not empty.
    counts_from: datetime | None = None
    answers: int = 0
    # When the answer came that made the count enough.
    answered_at: datetime | None = None
    holds: bool = False

    def take_answer(self, at: datetime) -> None:
        if self.counts_from and at >= self.counts_from and self.answered_at is None:
            self.answers += 1
            self.answered_at = at if self.answers >= ANSWERS_TO_DOUBT else None

    def take_refusal(self, now: datetime | None) -> None:
        """The provider agrees with the reading. Calls that were under way may still be answered, and prove nothing."""
        self._start(self.counts_from and now and now + READING_LAG)

    def take_reading(self, reading: Reading, now: datetime, *, has_moved: bool, follows_calls: bool) -> None:
        """`follows_calls`: the wallet has been falling with our calls, so it may only be late in showing arrears."""
        if not _reads_empty(reading):
            self._start(None)
        elif has_moved or self.counts_from is None:
            self._start(max(now, self.counts_from or now))
        elif self.answered_at and now - self.answered_at >= timedelta(seconds=LONGEST_LAG if follows_calls else 0):
            self.holds = True

    def rewind(self, now: datetime) -> None:
        self.counts_from = self.counts_from and min(self.counts_from, now + READING_LAG)
        self.answered_at = self.answered_at and min(self.answered_at, now)

    def _start(self, counts_from: datetime | None) -> None:
        self.counts_from, self.answers, self.answered_at, self.holds = counts_from, 0, None, False
