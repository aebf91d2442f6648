"""The command line. Each function yields the name of a row with a time in seconds, once for each run."""

import shlex
import subprocess
from contextlib import closing

import click

from dsh_gauge.demo.harness import KEY, wait_for
from dsh_gauge.demo.provider import Page
from dsh_gauge.tray.cli.root import root
from tests.bench.scale.crowd import EMPTY, FUNDED, MODELS, PLAN
from tests.bench.timing import seconds
from tests.support.phone import Phone

NOT_TIMED = {"demo": "it plays a story in a scratch home of its own, so it sees no tasks and no history"}
PRICE_TABLE = {"moonshotai": {"models": {"kimi-next": {"cost": {"input": 1.5, "output": 7}}}}}
READING = (
    "status --json",
    "refresh",
    "history",
    "history --json",
    "history --csv",
    "explain quota",
    f"wait --route {FUNDED}",
    "open --print",
    "home",
    "doctor",
    "doctor --report",
)


def every_command(group=root, path=()):
    """The words that name each command, from the command line's own tree."""
    for name, command in group.commands.items():
        is_group = isinstance(command, click.Group)
        if not is_group or command.invoke_without_command:
            yield " ".join((*path, name))
        if is_group:
            yield from every_command(command, (*path, name))


def untimed(rows):
    """The commands that no row names."""
    return [name for name in every_command() if not any(f"`{name}`" in row or f"`{name} " in row for row in rows)]


def timed(gauge, line, **options):
    return seconds(lambda: gauge.run(*shlex.split(line), **options))


def looking(crowd):
    gauge = crowd.gauge
    with crowd.extra("running", FUNDED) as task:
        # After a step the app cannot answer with the status that it has, which is the slow case.
        task.ask_gate()
        yield "`status` (target: 150)", timed(gauge, "status")
    crowd.settle()
    for line in READING:
        yield f"`{line}`", timed(gauge, line)


def acting_on_one(crowd):
    actions = (
        ("`hold SESSION`", "running", FUNDED, "hold {}"),
        ("`resume SESSION`", "parked", PLAN, "resume {}"),
        ("`resume SESSION --on`", "parked", EMPTY, f"resume {{}} --on {FUNDED}/{MODELS[FUNDED]}"),
        ("`forget SESSION`", "parked", PLAN, "forget {}"),
        ("`forget SESSION`, to dismiss a failure", "failed", FUNDED, "forget {}"),
    )
    for row, state, route, line in actions:
        with crowd.extra(state, route) as task:
            yield row, timed(crowd.gauge, line.format(task.session))


def setting_up(crowd, provider):
    """Each change is undone by a later one. The key and the prices belong to the stand-in `provider`."""
    gauge = crowd.gauge
    provider.pages["/prices.json"] = Page(200, PRICE_TABLE)
    with closing(Phone()) as phone:
        lines = (
            ("`config get`", "config get", None),
            ("`config set`", "config set keep_awake off", None),
            ("`config set`", "config set keep_awake on", None),
            ("`key set`", f"key set --origin {provider.origin}", KEY),
            ("`key delete`", "key delete", None),
            ("`push add`", "push add", phone.url),
            ("`push test`", "push test", None),
            ("`push remove`", "push remove", None),
            ("`prices`", "prices", None),
            ("`prices show`", "prices show deepseek-flash", None),
            ("`prices refresh`", f"prices refresh --url {provider.origin}/prices.json", None),
            ("`autostart`", "autostart on", None),
            ("`autostart`", "autostart off", None),
            ("`import`, with no older plugin", "import", None),
            ("`plugin uninstall`", "plugin uninstall", None),
            ("`plugin install`", "plugin install", None),
        )
        for row, line, typed in lines:
            crowd.settle()
            yield row, timed(gauge, line, input=typed)


def opening_the_window(crowd, screen):
    gauge, windows = crowd.gauge, []

    def open_window():
        windows.append(subprocess.Popen([*gauge.command, "window", "--foreground"], stderr=subprocess.DEVNULL))
        wait_for(screen.windows, step=0.01)

    try:
        yield "`window --foreground`, until it shows", seconds(open_window)
    finally:
        for window in windows:
            window.kill()
            window.wait()
    wait_for(lambda: not screen.windows())


def stopping_and_starting(gauge):
    yield "`quit`", timed(gauge, "quit")
    gauge.stop()
    yield "`status`, app stopped", timed(gauge, "status")
    yield "Starting the app with its tray", seconds(lambda: gauge.start("--tray", "qt"))


def uninstalling(gauge):
    yield "`uninstall --purge`", timed(gauge, "uninstall --purge")
