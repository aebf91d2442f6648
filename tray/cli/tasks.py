"""Commands that act on tasks."""

import sys
import time

import click

from dsh_gauge.core.base.errors import GaugeError
from dsh_gauge.core.protocol.client import Client, call, connect
from dsh_gauge.core.views.status import LIMITS, Status, TaskStatus

from .root import LIVE_READ_SECONDS, home, root, say, words

TIMED_OUT = 124
ASK_EVERY_SECONDS = 0.5
CHECK_SECONDS = 5


@root.command(help="resume")
@click.argument("session", required=False)
@click.option("--all", "held_too", is_flag=True, help="resume_all")
@click.option("--on", metavar="ROUTE/MODEL", help="resume_on")
def resume(session: str | None, held_too: bool, on: str | None) -> None:
    if on is not None and session is None:
        raise click.UsageError(words()("cli.on_needs_session"), click.get_current_context())
    with connect(home(), LIVE_READ_SECONDS) as app:
        sessions = set(app.call("resume", list[str], name=session, held_too=held_too, on=on))
        tasks = _tasks_once_checked(app, sessions)
    stuck = [task for task in tasks if task.session in sessions and task.wait != "resuming"]
    held = 0 if sessions else sum(task.state == "held" for task in tasks)
    if len(stuck) < len(sessions) or not sessions:
        say("cli.resuming" if sessions else "cli.nothing_waits", count=len(sessions) - len(stuck))
    if held:
        say("cli.only_held", count=held)
    for why in dict.fromkeys(task.why for task in stuck):
        click.echo(words()("cli.but", why=why))
    if (session is None or on) and any(task.wait in ("top_up", *LIMITS) for task in stuck):
        say("cli.name_to_lift")


def _tasks_once_checked(app: Client, sessions: set[str]) -> tuple[TaskStatus, ...]:
    """The balance is read first, and that decides whether these sessions can go."""
    deadline = time.monotonic() + CHECK_SECONDS
    while True:
        tasks = app.call("status", Status).tasks
        is_checking = any(task.session in sessions and task.wait == "checking" for task in tasks)
        if not is_checking or time.monotonic() >= deadline:
            return tasks
        time.sleep(0.02)


@root.command(help="hold")
@click.argument("session", required=False)
@click.option("--all", "every", is_flag=True, help="hold_all")
def hold(session: str | None, every: bool) -> None:
    if every == (session is not None):
        raise click.UsageError(words()("cli.session_or_all"), click.get_current_context())
    sessions = call(home(), "hold", list[str], name=session)
    if session:
        say("cli.held", session=session)
    else:
        say("cli.held_all" if sessions else "cli.nothing_to_hold", count=len(sessions))


@root.command(help="forget")
@click.argument("session")
def forget(session: str) -> None:
    call(home(), "forget", object, name=session)
    say("cli.forgotten")


@root.command(help="wait")
@click.option("--route", help="route")
@click.option("--timeout", type=click.FloatRange(min=0), metavar="SECONDS", help="timeout")
def wait(route: str | None, timeout: float | None) -> None:
    from .starting import Starter

    deadline = time.monotonic() + (float("inf") if timeout is None else timeout)
    app, starter, has_answered, has_warned = home(), Starter(home()), False, False
    while True:
        try:
            if call(app, "is_ready", bool, name=route):
                return
            has_answered = True
        except GaugeError as error:
            is_coming = error.key == "not_running" and starter.start_if_due()
            if not (is_coming or has_answered):
                raise
            if not (is_coming or has_warned):
                click.echo(words().error(error), err=True)
                has_warned = True
        if (left := deadline - time.monotonic()) <= 0:
            click.echo(words()("cli.timed_out"), err=True)
            sys.exit(TIMED_OUT)
        time.sleep(min(left, ASK_EVERY_SECONDS))
