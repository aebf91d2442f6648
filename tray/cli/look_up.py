"""Commands that show something: `status`, `refresh`, `history` and `explain`."""

import sys
from datetime import datetime, timedelta

import click
import msgspec

from dsh_gauge.core.base.errors import GaugeError
from dsh_gauge.core.base.text import one_line
from dsh_gauge.core.failures.failure import Failure
from dsh_gauge.core.protocol.client import call
from dsh_gauge.core.settings.file import load_settings
from dsh_gauge.core.views.limits import caps_lines
from dsh_gauge.core.views.phrases import Phrases
from dsh_gauge.core.views.status import Status

from .output import print_csv, print_json
from .root import LIVE_READ_SECONDS, home, now, root, words

MAX_QUESTION_BYTES = 1 << 20
MAX_HISTORY_LINES = 30


class _Question(msgspec.Struct):
    failure: Failure
    now: datetime | None = None


def _print_status(status: Status, as_json: bool) -> None:
    if as_json:
        print_json(status)
        return
    phrases = Phrases(words(), now())
    parts = [phrases.headline(status).text if status.running else phrases.words("cli.stored"), *status.problems]
    if not status.running and home().contract.exists() and not home().start_order.exists():
        parts[0] = phrases.words.join([parts[0], phrases.words("start.stays_off")])
    attention, running, over = phrases.session_lists(status)
    parts.append(attention)
    parts += ["\n".join(map(phrases.card, status.accounts)), "\n".join(caps_lines(status.limits, phrases.words))]
    parts += [phrases.task_list(status), running, over]
    if status.running:
        parts.append(phrases.connection(status))
    click.echo("\n\n".join(filter(None, parts)))


@root.command(help="status")
@click.option("--json", "as_json", is_flag=True, help="json")
def status(as_json: bool) -> None:
    try:
        found = call(home(), "status", Status)
    except GaugeError as error:
        if error.key != "not_running":
            raise
        from dsh_gauge.core.service.status_report import stored_status

        found = stored_status(home(), now())
    _print_status(found, as_json)


@root.command(help="refresh")
@click.option("--json", "as_json", is_flag=True, help="json")
def refresh(as_json: bool) -> None:
    _print_status(call(home(), "refresh", Status, timeout=LIVE_READ_SECONDS), as_json)


@root.command(help="history")
@click.option("--json", "as_json", is_flag=True, help="json")
@click.option("--csv", "as_csv", is_flag=True, help="csv")
@click.option("--days", type=click.IntRange(1, 400), default=400, help="days")
def history(as_json: bool, as_csv: bool, days: int) -> None:
    from dsh_gauge.core.storage.history import read
    from dsh_gauge.core.storage.store import Store

    from ..history_text import as_tables, to_csv

    if as_json and as_csv:
        raise GaugeError("one_format")
    with Store.reader(home().database) as store:
        found = read(store.db, now() - timedelta(days=days), -1 if as_json or as_csv else MAX_HISTORY_LINES)
    if as_json:
        print_json(found)
    elif as_csv:
        print_csv(to_csv(found))
    else:
        tables = [table for table in as_tables(found, words()) if table.rows]
        blocks = (
            "\n  ".join([t.title, *("  ".join(row).rstrip() for row in t.rows[:MAX_HISTORY_LINES])]) for t in tables
        )
        click.echo("\n\n".join(blocks) or words()("history.empty"))


@root.command(help="explain")
@click.argument("text", nargs=-1)
@click.option("--json", "as_json", is_flag=True, help="explain_json")
def explain(text: tuple[str, ...], as_json: bool) -> None:
    from dsh_gauge.core.base import json_limits
    from dsh_gauge.core.failures.verdict import read_failure
    from dsh_gauge.core.views.explanation import explain_failure

    settings = load_settings(home().config).resume
    if not as_json:
        piped = b"" if text or sys.stdin.isatty() else sys.stdin.buffer.read(MAX_QUESTION_BYTES)
        message = " ".join(text) or piped.decode("utf-8-sig", "replace")
        if not message.strip():
            raise GaugeError("no_text")
        click.echo("\n".join(explain_failure(message, settings, words(), now())))
        return
    given = [msgspec.json.encode(_Question(Failure(one_line(" ".join(text), MAX_QUESTION_BYTES))))]
    lines = given if text else iter(lambda: sys.stdin.buffer.readline(MAX_QUESTION_BYTES), b"")
    for number, line in enumerate(lines, 1):
        if line.strip():
            try:
                question = json_limits.decode(line.decode("utf-8-sig").encode(), _Question, strict=False)
                at = question.now or now().astimezone()
                verdict = read_failure(question.failure, at if at.tzinfo else at.astimezone(), settings.patterns)
            except (msgspec.DecodeError, ValueError, OverflowError) as error:
                raise GaugeError("question", line=number, cause=error) from None
            print_json({"kind": verdict.kind, "reset_at": verdict.reset_at, "rule": verdict.rule})
