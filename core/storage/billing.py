"""Each wallet's learned price and recent calls in `state.db`, so that a restart forgets no unbilled spend."""

import math
import sqlite3
from bisect import bisect_left
from decimal import Decimal, InvalidOperation
from sys import intern

import msgspec

from ..accounts.billing import Billing, BillingRecord, PricedCall


def load_billing(db: sqlite3.Connection, account: str) -> Billing:
    """What cannot be read is learned again."""
    row = db.execute("SELECT body FROM billing WHERE account = ?", (account,)).fetchone()
    rows = db.execute(
        "SELECT at, listed, root, currency FROM recent_calls WHERE account = ? ORDER BY at, rowid", (account,)
    )
    try:
        calls = [PricedCall(at, Decimal(listed), intern(root), currency) for at, listed, root, currency in rows]
        return Billing(msgspec.json.decode(row[0], type=BillingRecord), calls) if row else Billing()
    except (msgspec.DecodeError, InvalidOperation):
        return Billing()


def save_billing(db: sqlite3.Connection, account: str, billing: Billing) -> None:
    """Only the calls that are new or have changed are written."""
    calls = billing.calls
    oldest = calls[0].at if calls else math.inf
    changed_from = math.inf if billing.unsaved_from is None else billing.unsaved_from
    db.execute("REPLACE INTO billing VALUES (?, ?)", (account, msgspec.json.encode(billing.record).decode()))
    db.execute("DELETE FROM recent_calls WHERE account = ? AND at < ?", (account, oldest))
    db.execute("DELETE FROM recent_calls WHERE account = ? AND at >= ?", (account, changed_from))
    changed = calls[bisect_left(calls, changed_from, key=lambda call: call.at) :]
    db.executemany(
        "INSERT INTO recent_calls VALUES (?, ?, ?, ?, ?)",
        [(account, call.at, str(call.listed), call.root, call.currency) for call in changed],
    )
