"""The history that a year of heavy use leaves in `state.db`."""

import random
import uuid
from contextlib import closing
from datetime import UTC, datetime, timedelta
from decimal import Decimal

from dsh_gauge.core.storage import history
from dsh_gauge.core.storage.store import Store
from tests.bench.scale.crowd import FUNDED, TITLES


def fill_year(path):
    """Each day: 16 hours with a new reading every 10 s, 100 tasks, and 50 events. It is pruned weekly."""
    chance, now = random.Random(1), datetime.now(UTC)
    with closing(Store.open(path, now)) as store:
        for days_ago in range(365, 0, -1):
            day = now - timedelta(days=days_ago)
            with store.writing() as db:
                add_day(db, day, chance)
            if days_ago % 7 == 1:
                store.prune(day)


def add_day(db, day, chance):
    for second in range(0, 16 * 3600, 10):
        history.add_reading(db, FUNDED, day + timedelta(seconds=second), "CNY", round(60 - second / 1000, 2))
    for number in range(100):
        session, title = f"session-{uuid.UUID(int=chance.getrandbits(128))}", TITLES[number % len(TITLES)]
        key = history.SpendKey(day.date(), FUNDED, "CNY", session)
        history.add_spend(db, {key: history.Spend(title, Decimal(chance.random()), 80)})
        if number < 50:
            at, kind = day + timedelta(minutes=15 * number), "resumed" if number % 2 else "parked_balance"
            history.add_entries(db, [history.Entry(at, kind, "", session, title, FUNDED, "Insufficient Balance")])
