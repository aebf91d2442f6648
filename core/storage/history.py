"""Past readings, events and spend: how they are added, read back, and kept within bounds."""

import json
import sqlite3
from collections.abc import Iterable, Mapping
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from typing import NamedTuple

from msgspec import Struct

from ..base.money import Currency, tidy

KEEP = timedelta(days=400)
KEEP_DETAIL = timedelta(days=14)
MAX_EVENTS = 20_000
MAX_SPEND_ROWS = 50_000
CHART_POINTS = 600
NANO = 10**9

# What format 2 of `state.db` changes in these tables.
UPGRADE_TO_2 = """
    ALTER TABLE spend ADD COLUMN tokens INTEGER NOT NULL DEFAULT 0;
    CREATE INDEX spend_by_session ON spend (session);
    CREATE TABLE billing (account TEXT PRIMARY KEY, body TEXT NOT NULL);
    CREATE TABLE recent_calls (
        account TEXT NOT NULL, at REAL NOT NULL, listed TEXT NOT NULL, root TEXT NOT NULL, currency TEXT NOT NULL
    );
    CREATE INDEX recent_calls_by_time ON recent_calls (account, at);
"""


class TaskTotal(Struct):
    """`tokens` are those of the calls that have no price, as on a plan."""

    amounts: dict[Currency, Decimal]
    tokens: int


class Entry(Struct, frozen=True):
    """`kind` names a sentence under `[event]` in the translations."""

    at: datetime
    kind: str
    account: str = ""
    session: str = ""
    title: str = ""
    route: str = ""
    detail: str = ""


class DaySpend(Struct, frozen=True):
    day: date
    currency: Currency
    amount: Decimal
    steps: int


class TaskSpend(Struct, frozen=True):
    session: str
    title: str
    currency: Currency
    amount: Decimal
    steps: int


class DayTokens(Struct, frozen=True):
    day: date
    tokens: int
    steps: int


class TaskTokens(Struct, frozen=True):
    session: str
    title: str
    tokens: int
    steps: int


class History(Struct, frozen=True):
    """Newest, or dearest, first. All spend is an estimate. A call is counted in money or in tokens, never in both."""

    events: tuple[Entry, ...]
    spend_by_day: tuple[DaySpend, ...]
    spend_by_task: tuple[TaskSpend, ...]
    tokens_by_day: tuple[DayTokens, ...] = ()
    tokens_by_task: tuple[TaskTokens, ...] = ()


class Series(NamedTuple):
    """Points of epoch seconds and what was left. `unit` is a currency, or `%` for a plan."""

    unit: str
    points: list[tuple[int, float]]


class Mark(NamedTuple):
    """`kind` is `top_up`, `stop` or `resumed`."""

    at: int
    kind: str


class SpendKey(NamedTuple):
    """`currency` is None for calls that are counted in tokens. `account` is empty for a route that has none."""

    day: date
    account: str
    currency: Currency | None
    session: str


class Spend(NamedTuple):
    title: str
    amount: Decimal
    steps: int
    tokens: int = 0


def add_entries(db: sqlite3.Connection, entries: Iterable[Entry]) -> None:
    db.executemany(
        "INSERT INTO events VALUES (?, ?, ?, ?, ?, ?, ?)",
        [(int(e.at.timestamp()), e.kind, e.account, e.session, e.title[:80], e.route, e.detail[:160]) for e in entries],
    )


def add_reading(db: sqlite3.Connection, account: str, at: datetime, unit: str, value: float) -> None:
    db.execute("REPLACE INTO readings VALUES (?, ?, ?, ?)", (account, int(at.timestamp()), unit, value))


def add_spend(db: sqlite3.Connection, spend: Mapping[SpendKey, Spend]) -> None:
    """An amount may be negative, to correct one that was added before."""
    db.executemany(
        "INSERT INTO spend VALUES (?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO UPDATE SET nanos = nanos + excluded.nanos,"
        " steps = steps + excluded.steps, tokens = tokens + excluded.tokens,"
        " title = coalesce(nullif(excluded.title, ''), title)",
        [
            (str(day), account, currency or "", session, title[:80], _nanos(amount), steps, tokens)
            for (day, account, currency, session), (title, amount, steps, tokens) in spend.items()
        ],
    )


def spent_on(db: sqlite3.Connection, day: date) -> dict[tuple[str, Currency], Decimal]:
    """A day's spend, by account and currency."""
    rows = db.execute(
        "SELECT account, currency, sum(nanos) FROM spend WHERE day = ? AND currency != '' GROUP BY 1, 2", (str(day),)
    )
    return {(account, currency): Decimal(nanos) / NANO for account, currency, nanos in rows}


def spent_by(db: sqlite3.Connection, session: str) -> TaskTotal:
    """A task's spend over all time."""
    query = "SELECT currency, sum(nanos), sum(tokens) FROM spend WHERE session = ? GROUP BY 1"
    rows = db.execute(query, (session,)).fetchall()
    amounts = {currency: Decimal(nanos) / NANO for currency, nanos, _ in rows if currency}
    return TaskTotal(amounts, sum(tokens for *_, tokens in rows))


def read(db: sqlite3.Connection, since: datetime, limit: int = -1) -> History:
    """`limit` caps the events and the tasks."""
    day = since.astimezone().date().isoformat()
    events = db.execute(
        "SELECT * FROM events WHERE at >= ? ORDER BY at DESC, rowid DESC LIMIT ?", (since.timestamp(), limit)
    )
    days = db.execute(
        "SELECT day, currency, sum(nanos), sum(tokens), sum(steps) FROM spend WHERE day >= ?"
        " GROUP BY 1, 2 ORDER BY 1 DESC",
        (day,),
    ).fetchall()
    # The plus keeps SQLite from walking all history by the index of sessions.
    tasks = db.execute(
        "SELECT session, max(title), currency, sum(nanos), sum(steps) FROM spend WHERE day >= ? AND currency != ''"
        " GROUP BY +session, 3 ORDER BY 4 DESC LIMIT ?",
        (day, limit),
    )
    token_tasks = db.execute(
        "SELECT session, max(title), sum(tokens), sum(steps) FROM spend WHERE day >= ? AND currency = ''"
        " GROUP BY +session ORDER BY 3 DESC LIMIT ?",
        (day, limit),
    )
    return History(
        tuple(Entry(datetime.fromtimestamp(at, UTC), *rest) for at, *rest in events),
        tuple(
            DaySpend(date.fromisoformat(on), code, _amount(nanos), steps) for on, code, nanos, _, steps in days if code
        ),
        tuple(TaskSpend(session, title, code, _amount(nanos), steps) for session, title, code, nanos, steps in tasks),
        tuple(DayTokens(date.fromisoformat(on), tokens, steps) for on, code, _, tokens, steps in days if not code),
        tuple(TaskTokens(*row) for row in token_tasks),
    )


def series(db: sqlite3.Connection, account: str, since: datetime, now: datetime) -> Series:
    """The last reading in each of a few hundred slices, in the account's latest unit."""
    latest = db.execute("SELECT unit FROM readings WHERE account = ? ORDER BY at DESC LIMIT 1", (account,)).fetchone()
    if latest is None:
        return Series("", [])
    start = int(since.timestamp())
    where = "FROM readings WHERE account = :account AND unit = :unit"
    values = {"account": account, "unit": latest[0], "start": start}
    first = db.execute(f"SELECT at {where} AND at >= :start ORDER BY at LIMIT 1", values).fetchone()
    values["width"] = max(1, int(now.timestamp() - (first[0] if first else start)) // CHART_POINTS)
    before = db.execute(f"SELECT :start, value {where} AND at < :start ORDER BY at DESC LIMIT 1", values)
    within = db.execute(f"SELECT max(at), value {where} AND at >= :start GROUP BY at / :width ORDER BY 1", values)
    return Series(latest[0], [*before, *within])


def marks(db: sqlite3.Connection, account: str, routes: Iterable[str], since: datetime, now: datetime) -> list[Mark]:
    """An account's top-ups, stops and resumes, one of each kind at most in each slice of the chart."""
    where = (
        "FROM events WHERE at >= :since AND (kind IN ('top_up', 'resumed') OR kind LIKE 'parked%')"
        " AND (account = :account OR route IN (SELECT value FROM json_each(:routes)))"
    )
    values = {"since": since.timestamp(), "account": account, "routes": json.dumps(list(routes))}
    # The chart begins at the first reading, which in the first days is much later than `since`.
    first = db.execute("SELECT min(at) FROM readings WHERE account = ?", (account,)).fetchone()[0]
    values["width"] = max(1, int(now.timestamp() - max(first or 0, since.timestamp())) // 2000)
    rows = db.execute(
        f"SELECT at, CASE WHEN kind LIKE 'parked%' THEN 'stop' ELSE kind END {where} GROUP BY at / :width, 2", values
    )
    return [Mark(*row) for row in rows]


def prune(db: sqlite3.Connection, now: datetime) -> None:
    """Readings thin out to one an hour after two weeks. Everything goes after 400 days, or past its cap."""
    oldest, detailed = (now - KEEP).timestamp(), (now - KEEP_DETAIL).timestamp()
    db.execute(
        "DELETE FROM readings WHERE at < :detailed AND (at < :oldest OR EXISTS (SELECT 1 FROM readings AS later"
        " WHERE later.account = readings.account AND later.at > readings.at"
        " AND later.at < (readings.at / 3600 + 1) * 3600))",
        {"oldest": oldest, "detailed": detailed},
    )
    db.execute("DELETE FROM events WHERE at < ? OR rowid <= (SELECT max(rowid) FROM events) - ?", (oldest, MAX_EVENTS))
    db.execute(
        "DELETE FROM spend WHERE day < ? OR day < (SELECT day FROM spend ORDER BY day DESC LIMIT 1 OFFSET ?)",
        ((now - KEEP).date().isoformat(), MAX_SPEND_ROWS),
    )
    db.execute("DELETE FROM recent_calls WHERE at < ?", (oldest,))


def _nanos(amount: Decimal) -> int:
    """Bounded, so that no sum overflows."""
    return max(-(10**15), min(round(amount * NANO), 10**15))


def _amount(nanos: int) -> Decimal:
    return tidy(Decimal(nanos) / NANO, 6)
