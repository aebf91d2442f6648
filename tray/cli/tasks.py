"""Commands that act on parked tasks."""

import sys
import time

import click

from dsh_gauge.core.base.errors import GaugeError
from dsh_gauge.core.protocol.client import call, connect
from dsh_gauge.core.views.status import Status

from .root import home, root, say, words

TIMED_OUT = 124
ASK_EVERY_SECONDS = 0.5


@root.command(help="resume")
@click.argument("session", required=False)
def resume(session: str | None) -> None:
    with connect(home()) as app:
        sessions = set(app.call("resume", list[str], name=session))
        stuck = [t for t in app.call("status", Status).tasks if t.session in sessions and t.wait != "resuming"]
    say("cli.resuming" if sessions else "cli.nothing_waits", count=len(sessions))
    for why in dict.fromkeys(task.why for task in stuck):
        click.echo(words()("cli.but", why=why))


@root.command(help="hold")
@click.argument("session")
def hold(session: str) -> None:
    call(home(), "hold", object, name=session)
    say("cli.held", session=session)


@root.command(help="forget")
@click.argument("session")
def forget(session: str) -> None:
    call(home(), "forget", object, name=session)
    say("cli.forgotten")


@root.command(help="wait")
@click.option("--route", help="route")
@click.option("--timeout", type=click.FloatRange(min=0), metavar="SECONDS", help="timeout")
def wait(route: str | None, timeout: float | None) -> None:
    deadline = time.monotonic() + (float("inf") if timeout is None else timeout)
    ready = call(home(), "is_ready", bool, name=route)
    while not ready:
        if (left := deadline - time.monotonic()) <= 0:
            click.echo(words()("cli.timed_out"), err=True)
            sys.exit(TIMED_OUT)
        time.sleep(min(left, ASK_EVERY_SECONDS))
        try:
            ready = call(home(), "is_ready", bool, name=route)
        except GaugeError:
            continue  # The app is restarting.
