"""Estimates for one account: spend that its reading does not show yet, the pace, and the cost of stopping."""

from collections import deque
from dataclasses import dataclass
from datetime import datetime, timedelta
from decimal import Decimal
from typing import NamedTuple

from ..base.money import ZERO
from .prices import Price, Usage

# A provider's reading is taken to show any spend older than this.
READING_LAG = timedelta(seconds=150)
PACE_WINDOW = timedelta(minutes=10)
# A session that has not been heard from for this long is not counted as running.
SILENCE = timedelta(minutes=30)

HANDOFF_STEPS = 4
# A handoff reads and rewrites GOAL.md, and adds this many tokens over all its steps.
HANDOFF_INPUT, HANDOFF_OUTPUT = 4000, 2500


class Charge(NamedTuple):
    """An estimated cost, to be booked to a root session."""

    session: str
    amount: Decimal
    steps: int


class _Entry(NamedTuple):
    at: datetime
    amount: Decimal
    steps: int = 0


class _Unpriced(NamedTuple):
    at: datetime
    session: str
    tokens: int


@dataclass
class _Running:
    seen_at: datetime
    handoff: Decimal | None = None
    cache_miss: Decimal = ZERO


class Meter:
    """All amounts are in the account's primary currency. Every call costs the same however long it has run."""

    def __init__(self) -> None:
        self.unseen = ZERO
        self._unseen: deque[_Entry] = deque(maxlen=5000)
        self._unpriced: deque[_Unpriced] = deque(maxlen=5000)
        self._recent: deque[_Entry] = deque()
        self._recent_amount, self._recent_steps = ZERO, 0
        self._running: dict[str, _Running] = {}

    @property
    def any_running(self) -> bool:
        return bool(self._running)

    def step(self, session: str, now: datetime) -> None:
        self._running.setdefault(session, _Running(now)).seen_at = now

    def is_running(self, session: str) -> bool:
        return session in self._running

    def finish(self, session: str) -> None:
        self._running.pop(session, None)

    def reply(self, session: str, root: str, usage: Usage, price: Price | None, now: datetime) -> Charge:
        cost = price.of(usage) if price else ZERO
        self._count(_Entry(now, cost, 1))
        self.step(session, now)
        if price is None:
            self._unpriced.append(_Unpriced(now, root, max(1, usage.total)))
            return Charge(root, ZERO, 1)
        if len(self._unseen) == self._unseen.maxlen:
            self.unseen -= self._unseen.popleft().amount
        self._unseen.append(_Entry(now, cost))
        self.unseen += cost
        # One step more than the handoff: the one that is under way when the level turns.
        handoff = Usage(usage.total * (HANDOFF_STEPS + 1), HANDOFF_INPUT, HANDOFF_OUTPUT)
        self._running[session] = _Running(now, price.of(handoff), price.of(Usage(miss=usage.total)))
        return Charge(root, cost, 1)

    def settle(self, drop: Decimal, now: datetime) -> list[Charge]:
        """Take in a reading that fell by `drop`. What priced replies do not explain goes to unpriced ones."""
        while self._unseen and drop > 0:
            oldest = self._unseen.popleft()
            if oldest.amount > drop:
                self._unseen.appendleft(_Entry(oldest.at, oldest.amount - drop))
            drop -= oldest.amount
        charges = self._share(drop, now) if drop > 0 and self._unpriced else []
        for entries in (self._unseen, self._unpriced):
            while entries and now - entries[0].at > READING_LAG:
                entries.popleft()
        self.unseen = sum((entry.amount for entry in self._unseen), ZERO)
        return charges

    def expire(self, now: datetime) -> None:
        while self._recent and now - self._recent[0].at > PACE_WINDOW:
            oldest = self._recent.popleft()
            self._recent_amount -= oldest.amount
            self._recent_steps -= oldest.steps
        self._running = {name: run for name, run in self._running.items() if now - run.seen_at <= SILENCE}

    def reserve(self) -> Decimal:
        """What the handoffs of all running sessions would cost, with room for one cache miss among them."""
        unpriced = (self.per_step or ZERO) * (HANDOFF_STEPS + 1)
        runs = self._running.values()
        handoffs = sum((unpriced if run.handoff is None else run.handoff for run in runs), ZERO)
        return handoffs + max((run.cache_miss for run in runs), default=ZERO)

    @property
    def per_step(self) -> Decimal | None:
        if self._recent_steps and self._recent_amount > Decimal("1e-12"):
            return self._recent_amount / self._recent_steps
        return None

    def per_hour(self, now: datetime) -> Decimal | None:
        """None until a running session has shown a pace."""
        if not self._running or self._recent_steps < 2 or self.per_step is None:
            return None
        seconds = max(5.0, (now - self._recent[0].at).total_seconds())
        # n replies mark n - 1 gaps.
        return self.per_step * (self._recent_steps - 1) * 3600 / Decimal(seconds)

    def _count(self, entry: _Entry) -> None:
        self._recent_amount += entry.amount
        self._recent_steps += entry.steps
        if self._recent and entry.at - self._recent[-1].at < timedelta(seconds=1):
            last = self._recent.pop()
            entry = _Entry(last.at, last.amount + entry.amount, last.steps + entry.steps)
        self._recent.append(entry)

    def _share(self, amount: Decimal, now: datetime) -> list[Charge]:
        tokens: dict[str, int] = {}
        for reply in self._unpriced:
            tokens[reply.session] = tokens.get(reply.session, 0) + reply.tokens
        self._count(_Entry(now, amount))
        total = sum(tokens.values())
        return [Charge(session, amount * count / total, 0) for session, count in tokens.items()]
