"""Sets a wallet's recent calls against its readings: what is not billed yet, and what the calls really cost.

Times are epoch seconds. Amounts are in CNY, so that a change of the account's primary currency changes nothing here.
"""

from bisect import bisect_left, bisect_right
from decimal import Decimal
from typing import NamedTuple

from msgspec import Struct

from ..base.money import CENT, ZERO, Currency
from .price_fit import MAX_FACTOR, Fall, Fit, Spending, fit_price

ONE = Decimal(1)
# A reading is taken to show any call that is older than this.
LONGEST_LAG = 30 * 60
# How long a key counts as shared after another program was last seen to spend on it.
SHARED_FOR = 24 * 3600
# The price is learned from the latest moves of the reading, and corrects the calls behind them.
MAX_CALLS, MAX_MOVES, MAX_MOVE_AGE = 2500, 48, 7 * 24 * 3600
# Falls below this are joined, since rounding is a large part of each.
SMALL_FALL = Decimal("0.08")


class PricedCall(NamedTuple):
    """`listed` is the cost at the table's price. The call was booked to `root` in `currency`."""

    at: float
    listed: Decimal
    root: str
    currency: Currency


class Correction(NamedTuple):
    """What must be added to the cost that was booked for a call."""

    call: PricedCall
    amount: Decimal


class Move(Struct, array_like=True):
    """The reading stood from `start` until at least `stood_until`, and had fallen by `fall` at `end`.

    A top-up is a negative fall. A move is not `clean` if it may hold spend of ours that has no price.
    """

    start: float
    stood_until: float
    end: float
    fall: Decimal
    clean: bool


class BillingRecord(Struct):
    """What survives a restart, beside the calls."""

    # The last reading, when it was first seen, and when it was last seen.
    worth: Decimal | None = None
    since: float = 0
    read_at: float = 0
    # What the last reading may have been rounded to.
    rounding: Decimal = CENT
    moves: list[Move] = []
    # The real price as a factor on the table's, and the factor that stood when the oldest move was forgotten.
    factor: Decimal = ONE
    earlier_factor: Decimal = ONE
    lag: float | None = None
    # How far our calls have drawn the wallet down, at the table's prices: their cost, less the top-ups since.
    drawn: Decimal = ZERO
    # The cost of calls before this time is no longer corrected.
    final_before: float = 0
    # When we last spent something that the calls do not hold.
    blind_at: float = 0
    # When the reading last fell with no call of ours to explain it.
    idle_falls: list[float] = []
    is_shared: bool = False
    # The reading has stood still for longer than any lag while we spent, so it is not following our calls.
    is_frozen: bool = False
    # The table's price of each model that the factor was learned with.
    list_prices: dict[str, Decimal] = {}


class Billing:
    def __init__(self, record: BillingRecord | None = None, calls: list[PricedCall] | None = None) -> None:
        self.record = record or BillingRecord()
        self.calls = calls or []
        # The store is behind for the calls from this time on.
        self.unsaved_from: float | None = None
        self._times: list[float] = []
        self._totals = [ZERO]
        self._shown = ZERO
        self._fall_since_fit = ZERO
        self._has_late_calls = False
        self._add_up(0)

    @property
    def unseen(self) -> Decimal:
        """The real cost of the calls that no reading has shown yet."""
        return ZERO if self.record.is_frozen else (self._totals[-1] - self._shown) * self.record.factor

    @property
    def fell_with_our_calls(self) -> bool:
        """Whether the last move was a fall that our calls can have caused."""
        return bool(self.record.moves) and 0 < self.record.moves[-1].fall <= self._most_ours(self.record.moves[-1])

    def take_call(self, call: PricedCall) -> None:
        """A call may be reported late, even after a reading has shown it."""
        record = self.record
        place = bisect_right(self._times, call.at)
        self.calls.insert(place, call)
        self._mark_unsaved(call.at)
        record.drawn += call.listed
        if place == len(self._times) and call.at >= record.read_at:
            self._times.append(call.at)
            self._totals.append(self._totals[-1] + call.listed)
        else:
            record.idle_falls = [at for at in record.idle_falls if at < call.at]
            self._has_late_calls = True
            self._add_up(place)
        if len(self.calls) > MAX_CALLS:
            self._drop_oldest_calls()

    def take_unpriced_call(self, at: float) -> None:
        self.record.blind_at = max(self.record.blind_at, at)

    def take_list_price(self, model: str, price: Decimal) -> None:
        """A factor belongs to the table that it was learned with, so learning starts again when a price changes."""
        record = self.record
        if record.list_prices.setdefault(model, price) != price:
            record.list_prices = {model: price}
            record.final_before = record.blind_at = max([record.read_at, *self._times[-1:]]) + 0.001
            self.calls = [call._replace(listed=call.listed * record.factor) for call in self.calls]
            record.factor = record.earlier_factor = ONE
            for move in record.moves:
                move.clean = False
            self._mark_unsaved(0)
            self._add_up(0)

    def take_reading(self, worth: Decimal, rounding: Decimal, now: float, *, resting: bool) -> list[Correction]:
        """`resting` means that no session is running. Returns what a newly learned price changes."""
        record, before = self.record, self.record.factor
        record.rounding = rounding
        has_moved = record.worth is not None and worth != record.worth
        if record.worth is not None and has_moved:
            self._take_move(record.worth - worth, now)
        if worth != record.worth:
            record.worth, record.since, record.is_frozen = worth, now, False
        record.read_at = now
        if now - record.since > LONGEST_LAG:
            record.idle_falls = []
            if (self._spent_by(now - LONGEST_LAG) - self._spent_by(record.since)) * before >= self._small_fall:
                record.is_frozen, record.blind_at = True, now

        # A fit takes a millisecond or two, so during work it waits until there is a tenth more to go by.
        is_news = self._fall_since_fit * 10 > sum(move.fall for move in record.moves if move.fall > 0)
        should_fit = is_news or (resting and bool(self._fall_since_fit or self.unseen or self._has_late_calls))
        if has_moved:
            self._forget_old_moves()
        if should_fit:
            self._learn(resting)
        if has_moved or should_fit:
            self._find_shown()
        self._shown = max(self._shown, self._spent_by(now - LONGEST_LAG))
        return self._corrections(record.factor - before)

    def rewind(self, now: float) -> None:
        """The clock was set back. What was learned stays, but the moves no longer line up with the calls."""
        record = self.record
        if max([record.read_at, *self._times[-1:]]) > now:
            unbilled = self.calls[bisect_right(self._totals, self._shown) - 1 :]
            self.calls = [call._replace(at=now) for call in unbilled]
            record.moves, record.idle_falls, record.lag, record.earlier_factor = [], [], None, record.factor
            record.since = record.read_at = record.blind_at = now
            record.final_before = now + 0.001
            self._mark_unsaved(0)
            self._add_up(0)

    @property
    def _small_fall(self) -> Decimal:
        return max(SMALL_FALL, 3 * self.record.rounding)

    def _spent_by(self, at: float) -> Decimal:
        return self._totals[bisect_right(self._times, at)]

    def _most_ours(self, move: Move) -> Decimal:
        """The most that our priced calls can have added to a move."""
        return (self._spent_by(move.end) - self._spent_by(move.stood_until - LONGEST_LAG)) * MAX_FACTOR

    def _take_move(self, fall: Decimal, now: float) -> None:
        record = self.record
        move = Move(record.since, record.read_at, now, fall, clean=record.blind_at < record.read_at - LONGEST_LAG)
        last = record.moves[-1] if record.moves else None
        self._fall_since_fit += max(ZERO, fall)
        record.drawn = max(ZERO, record.drawn + min(ZERO, fall) / record.factor)
        if fall > 0 and move.clean and not self._most_ours(move):
            record.idle_falls = [*record.idle_falls[-1:], now]
        if last and last.clean == move.clean and 0 < last.fall < self._small_fall and 0 < fall < self._small_fall:
            last.end, last.fall = now, last.fall + fall
        else:
            record.moves.append(move)

    def _learn(self, resting: bool) -> None:
        record = self.record
        self._fall_since_fit, self._has_late_calls = ZERO, False
        falls = [
            Fall(move.start, move.end, float(move.fall), float(record.rounding))
            for move in record.moves
            if move.clean and 0 < move.fall <= self._most_ours(move)
        ]
        # A reading that stands still after the work has ended says that nothing more is coming.
        if falls and resting and self._times[-1] <= record.since < record.read_at:
            falls.append(Fall(record.since, record.read_at, 0, float(record.rounding)))
        is_shared = len(record.idle_falls) > 1 and record.read_at - record.idle_falls[0] < SHARED_FOR
        known = Fit(float(record.earlier_factor), record.lag or 0, is_shared)
        if fit := fit_price(Spending(self._times, [float(total) for total in self._totals]), falls, known):
            record.factor, record.lag = Decimal(f"{fit.factor:.4g}"), fit.lag
            record.is_shared = is_shared or fit.is_shared

    def _corrections(self, change: Decimal) -> list[Correction]:
        open_calls = self.calls[bisect_left(self._times, self.record.final_before) :] if change else []
        return [Correction(call, call.listed * change) for call in open_calls]

    def _find_shown(self) -> None:
        """Let each fall pay for the oldest calls that were still unbilled. No fall pays for a later call."""
        record, lag = self.record, self.record.lag
        start = record.moves[0].start if record.moves else record.since
        shown = self._totals[0] if lag is None else self._spent_by(start - lag)
        for move in record.moves:
            shown = max(shown, self._spent_by(move.stood_until - LONGEST_LAG))
            if move.fall > 0:
                shown = min(shown + move.fall / record.factor, self._spent_by(move.end))
            elif lag is not None:  # A top-up hides whatever was billed along with it.
                shown = max(shown, self._spent_by(move.end - lag))
        if record.is_shared and lag:  # Another program's spend must not pass for ours.
            shown = min(shown, self._spent_by(record.read_at - lag))
        self._shown = max(shown, self._spent_by(record.read_at - LONGEST_LAG))

    def _forget_old_moves(self) -> None:
        record = self.record
        kept = [move for move in record.moves[-MAX_MOVES:] if record.read_at - move.end <= MAX_MOVE_AGE]
        if len(kept) < len(record.moves):
            record.moves, record.earlier_factor = kept, record.factor
            # From here on the lag says which calls the forgotten moves had shown.
            record.lag = record.lag or 0
            record.final_before = max(record.final_before, kept[0].start - record.lag)
            old = bisect_left(self._times, kept[0].start - LONGEST_LAG)
            del self.calls[:old], self._times[:old], self._totals[:old]

    def _drop_oldest_calls(self) -> None:
        """A tenth goes at once, so that this is rare. Moves that may have shown those calls are dropped with them."""
        old, record = MAX_CALLS // 10, self.record
        last_dropped = self._times[old - 1]
        record.blind_at, record.earlier_factor = max(record.blind_at, last_dropped), record.factor
        record.moves = [move for move in record.moves if move.start - LONGEST_LAG > last_dropped]
        del self.calls[:old], self._times[:old], self._totals[:old]
        self._shown = max(self._shown, self._totals[0])

    def _add_up(self, first: int) -> None:
        """Work the running totals out again, from the call at this place on."""
        del self._times[first:], self._totals[first + 1 :]
        for call in self.calls[first:]:
            self._times.append(call.at)
            self._totals.append(self._totals[-1] + call.listed)
        self._find_shown()

    def _mark_unsaved(self, at: float) -> None:
        self.unsaved_from = at if self.unsaved_from is None else min(at, self.unsaved_from)
