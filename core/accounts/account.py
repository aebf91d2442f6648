"""One account, and how readings and failed polls change it."""

from datetime import datetime, timedelta

from msgspec import Struct

from ..base.errors import Problem
from ..base.money import ZERO, convert
from ..providers.readings import Funds, Plan, Reading
from ..settings import BalanceSettings
from .levels import Level, funds_level, plan_level
from .meter import Charge, Meter

TRUST = timedelta(minutes=10)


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
    # Set when an estimate, and not the reading alone, made it critical. While that stop has sessions or
    # tasks the stop line stays at `low`: their stopping shrinks the estimate, which must not start them again.
    stopped_early: bool = False


class Account:
    def __init__(self, record: AccountRecord) -> None:
        self.record = record
        self.meter = Meter()
        self.problem: Problem | None = Problem("not_read")
        self.failing_since = record.read_at
        self.failures = 0
        self.first_failed_at: datetime | None = None
        self.polled_at: datetime | None = None

    def take(self, reading: Reading, now: datetime) -> list[Charge]:
        """Accept a reading; returns the spend that only its drop revealed."""
        record, before = self.record, self.record.reading
        drop = ZERO
        if isinstance(reading, Funds) and isinstance(before, Funds):
            drop = convert(before.worth - reading.worth, "CNY", reading.currency)
            if drop:
                record.moved_at = now
            if drop < 0 or (reading.can_pay and not before.can_pay):
                record.rose_at, record.stopped_early = now, False
            if reading.currency != before.currency:
                self.meter = Meter()
        record.reading, record.read_at = reading, now
        self.problem, self.failing_since, self.failures, self.polled_at = None, None, 0, now
        return self.meter.settle(drop, now)

    def fail(self, problem: Problem, now: datetime) -> None:
        """A poll failed. The last reading stays."""
        self.problem, self.polled_at = problem, now
        self.failing_since = self.failing_since or now
        self.first_failed_at = self.first_failed_at if self.failures else now
        self.failures += 1

    def lose_source(self, problem: Problem, now: datetime) -> None:
        self.problem, self.polled_at, self.failures = problem, None, 0
        self.failing_since = self.failing_since or now

    def known_level(self, settings: BalanceSettings) -> Level:
        """The level of the last reading, however old."""
        match self.record.reading:
            case Plan() as plan:
                return plan_level(plan, settings)
            case Funds() as funds:
                reserve = settings.low[funds.currency] if self.record.stopped_early else self.meter.reserve()
                return funds_level(funds, self.meter.unseen, reserve, settings)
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
        self.record.stopped_early = self.is_early(settings)
        return self.level(settings, now)

    def is_early(self, settings: BalanceSettings) -> bool:
        """Whether it is critical by the estimates, while the reading alone is not."""
        funds = self.record.reading
        return (
            isinstance(funds, Funds)
            and self.known_level(settings) == "critical"
            and funds_level(funds, ZERO, ZERO, settings) != "critical"
        )

    def rewind(self, now: datetime) -> None:
        """The clock was set back: nothing that has happened may lie in the future."""
        for name in ("read_at", "moved_at", "rose_at", "used_at"):
            if (moment := getattr(self.record, name)) and moment > now:
                setattr(self.record, name, now)
        if self.polled_at and self.polled_at > now:
            self.polled_at, self.meter = None, Meter()
        self.failing_since = self.failing_since and min(self.failing_since, now)
