"""`dsh-gauge` itself, and what all commands share."""

import os
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import click

from dsh_gauge.core import VERSION
from dsh_gauge.core.base.errors import GaugeError
from dsh_gauge.core.base.home import Home
from dsh_gauge.core.base.language import Words, words_for
from dsh_gauge.core.protocol.client import call
from dsh_gauge.core.settings.file import language_setting

LIVE_READ_SECONDS = 30


def home() -> Home:
    return Home.from_environment()


def words() -> Words:
    return words_for(language_setting(home().config))


def now() -> datetime:
    return datetime.now(UTC)


def say(key: str, **values: object) -> None:
    click.echo(words()(key, **values))


def tell_app() -> None:
    """Have a running app apply what was just written, before this command returns."""
    with suppress(GaugeError):
        call(home(), "reload", object)


class _Command(click.Command):
    """Its `help`, and that of its options, names a sentence under `[help]` in the translations."""

    def get_help(self, ctx: click.Context) -> str:
        for item in (self, *self.params, *getattr(self, "commands", {}).values()):
            if isinstance(item, click.Command | click.Option) and item.help and item.help.isidentifier():
                item.help = words()(f"help.{item.help}")
        return super().get_help(ctx)


class _Group(_Command, click.Group):
    command_class = _Command
    group_class = type


def _use_home(_context: click.Context, _option: Any, path: Path | None) -> None:
    if path:
        os.environ["DSH_HOME"] = str(path)


@click.group(
    cls=_Group,
    invoke_without_command=True,
    help="root",
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.option("--headless", is_flag=True, help="headless")
@click.option("--tray", type=click.Choice(["qt", "pystray"]), help="tray")
@click.option(
    "--home",
    type=click.Path(file_okay=False, path_type=Path),
    callback=_use_home,
    expose_value=False,
    is_eager=True,
    help="home",
)
@click.option("--by-harness", is_flag=True, hidden=True)
@click.version_option(VERSION)
@click.pass_context
def root(context: click.Context, headless: bool, tray: str | None, by_harness: bool) -> None:
    if context.invoked_subcommand:
        return
    from ..resident import run
    from .stopping import take_over

    if not by_harness:
        take_over(home())
    try:
        run(home(), tray, headless, by_harness, click.echo)
    except GaugeError as error:
        if error.key != "already_running":
            raise
        say("error.already_running")
        if not (headless or by_harness):
            with suppress(GaugeError):
                open_window("overview")


def open_window(page: str) -> None:
    from ..system import launch
    from ..system.display import require_display

    with suppress(GaugeError):
        if call(home(), "show_window", bool, name=page):
            return
    require_display()
    launch.window(home(), page)
