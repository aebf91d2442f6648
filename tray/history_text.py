"""The history as tables for people, and as CSV for spreadsheets."""

import csv
import io
from typing import NamedTuple

from dsh_gauge.core.base.language import Words
from dsh_gauge.core.base.money import show
from dsh_gauge.core.base.text import one_line
from dsh_gauge.core.storage.history import History

CSV_COLUMNS = ("type", "time", "event", "session", "title", "route", "detail", "estimated_amount", "currency", "steps")


class Table(NamedTuple):
    title: str
    columns: tuple[str, ...]
    rows: list[tuple[str, ...]]


def as_tables(history: History, words: Words) -> tuple[Table, Table, Table]:
    def table(title: str, columns: str, rows: list[tuple[str, ...]]) -> Table:
        return Table(words(f"history.{title}"), tuple(words(f"column.{name}") for name in columns.split()), rows)

    def steps(count: int) -> str:
        return words("history.steps", count=count)

    events = [
        (f"{e.at.astimezone():%Y-%m-%d %H:%M}", words(f"event.{e.kind}"), one_line(e.title or e.session, 60), e.detail)
        for e in history.events
    ]
    days = [(str(day.day), f"≈ {show(day.amount, day.currency)}", steps(day.steps)) for day in history.spend_by_day]
    tasks = [
        (one_line(task.title or task.session, 60), f"≈ {show(task.amount, task.currency)}", steps(task.steps))
        for task in history.spend_by_task
    ]
    return (
        table("events", "time event task detail", list(events)),
        table("by_day", "day spend steps", list(days)),
        table("by_task", "task spend steps", list(tasks)),
    )


def to_csv(history: History) -> bytes:
    """With a byte-order mark, without which Excel garbles Chinese."""
    text = io.StringIO()
    writer = csv.writer(text, quoting=csv.QUOTE_ALL)
    writer.writerow(CSV_COLUMNS)
    for e in history.events:
        writer.writerow(
            ["event", e.at.isoformat(), e.kind, *map(_inert, (e.session, e.title, e.route, e.detail)), "", "", ""]
        )
    for day in history.spend_by_day:
        writer.writerow(["day", day.day, "", "", "", "", "", day.amount, day.currency, day.steps])
    for task in history.spend_by_task:
        writer.writerow(
            ["task", "", "", _inert(task.session), _inert(task.title), "", "", task.amount, task.currency, task.steps]
        )
    return text.getvalue().encode("utf-8-sig")


def _inert(cell: str) -> str:
    """A spreadsheet runs a cell that begins like a formula, unless an apostrophe comes first."""
    cell = one_line(cell, 600)
    return f"'{cell}" if cell.startswith(tuple("=+-@＝＋－＠")) else cell
