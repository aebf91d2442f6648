"""Commands that install, check, open and stop things."""

import sys
from contextlib import suppress

import click

from dsh_gauge.core.errors import GaugeError
from dsh_gauge.core.protocol.client import call

from .root import home, open_window, root, say, tell_app, words

QUIT_SECONDS = 10


@root.group(help="plugin")
def plugin() -> None:
    pass


@plugin.command("install", help="plugin_install")
def plugin_install() -> None:
    from dsh_gauge.core.install.plugin import set_wanted

    set_wanted(home(), True)
    tell_app()
    say("cli.installed", path=home().patch)


@plugin.command("uninstall", help="plugin_uninstall")
def plugin_uninstall() -> None:
    from dsh_gauge.core.install.plugin import set_wanted

    set_wanted(home(), False)
    tell_app()
    say("cli.plugin_removed")


@root.command(help="autostart")
@click.argument("state", type=click.Choice(["on", "off"], case_sensitive=False))
def autostart(state: str) -> None:
    from ..autostart import login_entry

    login_entry(home()).set(state == "on")
    say(f"cli.autostart_{state}")


@root.command("import", help="import")
@click.option("--undo", is_flag=True, help="undo")
def import_(undo: bool) -> None:
    from dsh_gauge.core.install import migrate

    if undo:
        say("cli.undone" if migrate.undo(home()) else "cli.nothing_to_undo")
    else:
        done = migrate.import_all(home())
        found = done.plugins or done.settings
        say("cli.imported" if found else "cli.nothing_to_import", settings=done.settings, tasks=done.tasks)
    tell_app()


@root.command(help="uninstall")
@click.option("--purge", is_flag=True, help="purge")
def uninstall(purge: bool) -> None:
    import shutil

    from dsh_gauge.core.install import plugin
    from dsh_gauge.core.keys import delete_keys

    from ..autostart import login_entry, set_menu_entry

    with suppress(GaugeError):
        _quit()
    plugin.uninstall(home())
    login_entry(home()).set(False)
    set_menu_entry(home(), False)
    delete_keys(home())
    if purge:
        shutil.rmtree(home().folder, ignore_errors=True)
    say("cli.purged" if purge else "cli.uninstalled", path=home().folder)


@root.command(help="doctor")
def doctor() -> None:
    from ..doctor import Doctor

    marks = {
        "ok": click.style("✓", fg="green"),
        "note": click.style("!", fg="yellow"),
        "fault": click.style("✗", fg="red"),
    }
    grades = set()
    for topic, grade, text in Doctor(home(), words()).findings():
        grades.add(grade)
        click.echo(f"{marks[grade]} {topic}: {text}")
    sys.exit(int("fault" in grades))


@root.command(help="window")
@click.argument("page", type=click.Choice(["overview", "settings", "history", "key"]), default="overview")
@click.option("--foreground", is_flag=True, help="foreground")
def window(page: str, foreground: bool) -> None:
    if not foreground:
        open_window(page)
        return
    from ..display import require_display

    require_display()
    from ..window import run

    run(home(), page)


@root.command(help="demo")
def demo() -> None:
    from dsh_gauge.demo.story import play

    try:
        play(words(), click.echo)
    except TimeoutError:
        raise GaugeError("demo_stalled") from None


@root.command("quit", help="quit")
def quit_() -> None:
    _quit()
    say("cli.quit")


def _quit() -> None:
    """Returns once another instance could start."""
    from filelock import FileLock, Timeout

    call(home(), "quit", object)
    try:
        with FileLock(home().app_lock, timeout=QUIT_SECONDS):
            pass
    except Timeout:
        raise GaugeError("not_answering") from None
