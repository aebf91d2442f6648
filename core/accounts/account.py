"""One account, and how calls, readings and failed polls change it."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from decimal import ROUND_UP, Decimal

from msgspec import Struct, field

from ..base.errors import Problem
from ..base.money import CENT, ZERO, convert
from ..providers.readings import Funds, Plan, Reading
from ..settings import BalanceSettings
from .billing import Billing, Correction
from .doubt import Doubt
from .levels import Level, Lines, funds_level, lines_for, plan_level
from .meter import NO_NEED, Meter, MeteredCall, joint_need
from .prices import Price

# How long a reading is believed once it can no longer be renewed.
TRUST = timedelta(minutes=10)
# The warning by time left starts at the first, and ends only above the second, so that it does not flicker.
WARN_AT, WARN_UNTIL = timedelta(minutes=20), timedelta(minutes=40)
# A plan's window has refilled when it rises by this many points.
REFILL_POINTS = 5


class AccountRecord(Struct):
    """The part of an account that survives a restart."""

    id: str
    provider: str
    origin: str
    top_up_url: str | None = None
    reading: Reading | None = None
    read_at: datetime | None = None
    moved_at: datetime | None = None
    rose_at: datetime | None = None
    used_at: datetime | None = None
    # Set when an estimate, and not the reading alone, made it critical. The estimate shrinks as the sessions stop,
    # which would end the stop. So while any of them runs or waits, the reserve stays at `held_reserve`, in CNY.
    stopped_early: bool = False
    held_reserve: Decimal = ZERO
    doubt: Doubt = field(default_factory=Doubt)


class Account:
    def __init__(self, record: AccountRecord, billing: Billing | None = None) -> None:
        self.record = record
        self.meter = Meter(billing, self.funds.currency if self.funds else "CNY")
        self.is_running_out = False
        self.problem: Problem | None = Problem("not_read")
        self.failing_since = record.read_at
        self.failures = 0
        self.first_failed_at: datetime | None = None
        self.polled_at: datetime | None = None

    def take(self, reading: Reading, now: datetime) -> list[Correction]:
        """Accept a reading. Returns what a newly learned price changes in the costs that were booked."""
        record, before, meter = self.record, self.record.reading, self.meter
        corrections, has_moved = [], False
        if isinstance(reading, Funds):
            corrections = meter.take_reading(reading, now)
            has_moved = isinstance(before, Funds) and reading.worth != before.worth
        if has_moved:
            record.moved_at = now
        if _has_risen(before, reading):
            record.rose_at, self.is_running_out = now, False
            if isinstance(reading, Funds) and reading.total - meter.unseen > self._held_reserve():
                self.end_early_stop()
        record.doubt.take_reading(reading, now, has_moved=has_moved, follows_calls=meter.billing.fell_with_our_calls)
        record.reading, record.read_at = reading, now
        self.problem, self.failing_since, self.failures, self.polled_at = None, None, 0, now
        return corrections

    def take_call(self, call: MeteredCall, listed: Price | None) -> Decimal | None:
        """`listed` is the table's price. Returns the real cost, or None for a call that is counted in tokens."""
        if call.usage.total:
            self.record.doubt.take_answer(call.at)
        return self.meter.take_call(call, listed)

    def take_refusal(self) -> None:
        """The provider has refused a call for money or quota, so an empty reading is right after all."""
        moments = (self.record.used_at, self.record.read_at)
        self.record.doubt.take_refusal(max(filter(None, moments), default=None))

    def fail(self, problem: Problem, now: datetime) -> None:
        """A poll failed. The last reading stays."""
        self.problem, self.polled_at = problem, now
        self.failing_since = self.failing_since or now
        self.first_failed_at = self.first_failed_at if self.failures else now
        self.failures += 1

    def lose_source(self, problem: Problem, now: datetime) -> None:
        self.problem, self.polled_at, self.failures = problem, None, 0
        self.failing_since = self.failing_since or now

    @property
    def funds(self) -> Funds | None:
        """The last reading, if it is a wallet's."""
        return self.record.reading if isinstance(self.record.reading, Funds) else None

    @property
    def plan(self) -> Plan | None:
        """The last reading, if it is a plan's."""
        return self.record.reading if isinstance(self.record.reading, Plan) else None

    @property
    def is_doubted(self) -> bool:
        """Whether the reading says that nothing is left, while the provider goes on answering."""
        return self.record.doubt.holds

    def lines(self, settings: BalanceSettings) -> Lines:
        """The lines in force for a wallet. Every level and every face takes them from here."""
        return self._lines_for(self._reserve(), settings)

    def known_level(self, settings: BalanceSettings) -> Level:
        """The level of the last reading, however old."""
        if self.is_doubted:
            return "ok"
        match self.record.reading:
            case Plan() as plan:
                return plan_level(plan, settings)
            case Funds() as funds:
                return funds_level(funds, self.meter.unseen, self.lines(settings))
        return "unknown"

    def level(self, settings: BalanceSettings, now: datetime) -> Level:
        if self.failing_since and now - self.failing_since >= TRUST:
            return "unknown"
        return self.known_level(settings)

    def is_checking(self, settings: BalanceSettings, now: datetime) -> bool:
        """Whether a task should wait for a read: the first, or one that clears an old `critical`."""
        just_failing = self.failures and self.first_failed_at and abs(now - self.first_failed_at) < TRUST
        was_critical = self.level(settings, now) == "unknown" and self.known_level(settings) == "critical"
        return self.polled_at is None or bool(just_failing and was_critical)

    def level_for_step(self, settings: BalanceSettings, now: datetime) -> Level:
        """The level that a session is about to be told. From here on an early stop holds."""
        if self.is_early(settings):
            reserve = convert(self._reserve(), self.meter.currency, "CNY")
            self.record.stopped_early, self.record.held_reserve = True, reserve
        else:
            self.end_early_stop()
        return self.level(settings, now)

    def is_early(self, settings: BalanceSettings) -> bool:
        """Whether it is critical by the estimates, while the reading alone is not."""
        funds = self.funds
        return (
            funds is not None
            and self.known_level(settings) == "critical"
            and funds_level(funds, ZERO, self._lines_for(ZERO, settings)) != "critical"
        )

    def end_early_stop(self) -> None:
        """From here on the stop line is again what the running sessions need."""
        self.record.stopped_early, self.record.held_reserve = False, ZERO

    def shortfall(self, waiting: Sequence[tuple[Price, int]], settings: BalanceSettings) -> Decimal:
        """How much money is missing before it is worth starting tasks that stopped for money; 0 if none is.

        Each task is given as its real price and the tokens of its context. All of them must be able to pay for a cold
        cache and some real steps, and still stand above the stop line that they will then have.
        """
        return self.shortfalls([waiting], settings)[0]

    def shortfalls(self, queue: Sequence[Sequence[tuple[Price, int]]], settings: BalanceSettings) -> list[Decimal]:
        """The `shortfall` of each entry in a queue, once those before it that lack nothing have been paid for."""
        funds, meter = self.funds, self.meter
        if funds is None or self.is_doubted:
            return [ZERO] * len(queue)
        left = (funds.total if funds.can_pay else min(funds.total, ZERO)) - meter.unseen
        paid_for, shortfalls = NO_NEED, []
        for waiting in queue:
            need = joint_need([paid_for, *(meter.restart_need(price, context) for price, context in waiting)])
            missing = need.work + self._lines_for(meter.reserve(need), settings).stop_at - left
            if waiting and missing > 0:
                shortfalls.append(max(CENT, missing.quantize(CENT, ROUND_UP)))
            else:
                shortfalls.append(ZERO)
                paid_for = need
        return shortfalls

    def usable(self, settings: BalanceSettings) -> Decimal:
        """What a wallet can still spend before it reaches the stop line."""
        funds = self.funds
        if funds is None:
            return ZERO
        return max(ZERO, funds.total - self.meter.unseen - self.lines(settings).stop_at)

    def watch_time_left(self, settings: BalanceSettings, now: datetime) -> None:
        """Start or end the warning by time left. It stays on between turns, until the pace is forgotten."""
        per_hour = self.meter.per_hour(now, over_at_least=60)
        if self.meter.per_step is None or self.is_doubted or self.funds is None:
            self.is_running_out = False
        elif per_hour:
            limit = WARN_UNTIL if self.is_running_out else WARN_AT
            self.is_running_out = self.usable(settings) / per_hour * 3600 <= limit.total_seconds()

    def rewind(self, now: datetime) -> None:
        """The clock was set back: nothing that has happened may lie in the future."""
        for name in ("read_at", "moved_at", "rose_at", "used_at"):
            if (moment := getattr(self.record, name)) and moment > now:
                setattr(self.record, name, now)
        if self.polled_at and self.polled_at > now:
            self.polled_at = None
        self.meter.rewind(now)
        self.record.doubt.rewind(now)
        self.failing_since = self.failing_since and min(self.failing_since, now)

    def _lines_for(self, reserve: Decimal, settings: BalanceSettings) -> Lines:
        """Nothing is kept back from a reading that our calls do not lower, or tasks would stop and start for ever."""
        return lines_for(self.meter.currency, ZERO if self.meter.billing.record.is_frozen else reserve, settings)

    def _reserve(self) -> Decimal:
        """The money that is kept back for stopping well."""
        return max(self.meter.reserve(), self._held_reserve())

    def _held_reserve(self) -> Decimal:
        return convert(self.record.held_reserve, "CNY", self.meter.currency) if self.record.stopped_early else ZERO


def _has_risen(before: Reading | None, after: Reading) -> bool:
    """Whether a wallet was topped up, or a plan's tightest window refilled."""
    if isinstance(before, Funds) and isinstance(after, Funds):
        return after.worth > before.worth or (after.can_pay and not before.can_pay)
    if isinstance(before, Plan) and isinstance(after, Plan):
        was, left = before.tightest.percent_left, after.tightest.percent_left
        return was <= 0 < left or left - was >= REFILL_POINTS
    return False
