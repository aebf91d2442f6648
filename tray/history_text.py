"""The history as tables for people, and as CSV for spreadsheets."""

import csv
import io
from collections.abc import Iterator
from datetime import date
from decimal import Decimal
from typing import NamedTuple

from dsh_gauge.core.base.language import Words
from dsh_gauge.core.base.money import show
from dsh_gauge.core.base.text import one_line
from dsh_gauge.core.storage.history import History

_FORMULA_MARKS = tuple("=+-@＝＋－＠")


class _CsvRow(NamedTuple):
    """The fields are the file's columns."""

    type: str
    time: date | str = ""
    event: str = ""
    session: str = ""
    title: str = ""
    route: str = ""
    detail: str = ""
    estimated_amount: Decimal | None = None
    currency: str = ""
    steps: int | None = None
    tokens: int | None = None


class Table(NamedTuple):
    title: str
    columns: tuple[str, ...]
    rows: list[tuple[str, ...]]


def as_tables(history: History, words: Words) -> tuple[Table, ...]:
    def table(title: str, columns: str, rows: list[tuple[str, ...]]) -> Table:
        return Table(words(f"history.{title}"), tuple(words(f"column.{name}") for name in columns.split()), rows)

    def steps(count: int) -> str:
        return words("history.steps", count=count)

    def tokens(count: int) -> str:
        return words("history.tokens", count=count)

    events = [
        (f"{e.at.astimezone():%Y-%m-%d %H:%M}", words(f"event.{e.kind}"), one_line(e.title or e.session, 60), e.detail)
        for e in history.events
    ]
    days = [(str(day.day), f"≈ {show(day.amount, day.currency)}", steps(day.steps)) for day in history.spend_by_day]
    tasks = [
        (one_line(task.title or task.session, 60), f"≈ {show(task.amount, task.currency)}", steps(task.steps))
        for task in history.spend_by_task
    ]
    days += [(str(day.day), tokens(day.tokens), steps(day.steps)) for day in history.tokens_by_day]
    days.sort(key=lambda row: row[0], reverse=True)
    counted = [
        (one_line(task.title or task.session, 60), tokens(task.tokens), steps(task.steps))
        for task in history.tokens_by_task
    ]
    return (
        table("events", "time event task detail", list(events)),
        table("by_day", "day spend steps", list(days)),
        table("by_task", "task spend steps", list(tasks)),
        table("tokens_by_task", "task tokens steps", list(counted)),
    )


def to_csv(history: History) -> bytes:
    """With a byte-order mark, without which Excel garbles Chinese."""
    text = io.StringIO()
    writer = csv.writer(text, quoting=csv.QUOTE_ALL)
    writer.writerow(_CsvRow._fields)
    for row in _csv_rows(history):
        writer.writerow([_inert(cell) if cell and isinstance(cell, str) else cell for cell in row])
    return text.getvalue().encode("utf-8-sig")


def _csv_rows(history: History) -> Iterator[_CsvRow]:
    for entry in history.events:
        yield _CsvRow("event", entry.at.isoformat(), entry.kind, entry.session, entry.title, entry.route, entry.detail)
    for day in history.spend_by_day:
        yield _CsvRow("day", day.day, estimated_amount=day.amount, currency=day.currency, steps=day.steps)
    for counted_day in history.tokens_by_day:
        yield _CsvRow("day", counted_day.day, tokens=counted_day.tokens, steps=counted_day.steps)
    for task in history.spend_by_task:
        amount, currency = task.amount, task.currency
        yield _CsvRow(
            "task", session=task.session, title=task.title, estimated_amount=amount, currency=currency, steps=task.steps
        )
    for counted in history.tokens_by_task:
        yield _CsvRow("task", session=counted.session, title=counted.title, tokens=counted.tokens, steps=counted.steps)


def _inert(cell: str) -> str:
    """A spreadsheet runs a cell that begins like a formula, unless an apostrophe comes first."""
    cell = one_line(cell, 600)
    return f"'{cell}" if cell.startswith(_FORMULA_MARKS) else cell
