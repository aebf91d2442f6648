"""Commands that install, check, open and stop things."""

import sys
from contextlib import suppress

import click

from dsh_gauge.core.base.errors import GaugeError
from dsh_gauge.core.protocol.client import call

from .root import LIVE_READ_SECONDS, home, now, open_window, root, say, tell_app, words


@root.group(help="plugin")
def plugin() -> None:
    pass


@plugin.command("install", help="plugin_install")
def plugin_install() -> None:
    from dsh_gauge.core.install.plugin import set_wanted

    from .starting import let_plugin_start_app

    set_wanted(home(), True)
    let_plugin_start_app(home(), words())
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
    from ..system.autostart import describe_autostart, login_entry
    from ..system.user_service import UserService
    from .stopping import is_running

    service = UserService(home())
    runs_beside_service = is_running(home()) and not service.exists()
    login_entry(home()).set(state == "on")
    click.echo(describe_autostart(home(), words()) if state == "on" else words()("cli.autostart_off"))
    if runs_beside_service and service.exists():
        say("start.service_waits")


@root.command("import", help="import")
@click.option("--undo", is_flag=True, help="undo")
def import_(undo: bool) -> None:
    from dsh_gauge.core.install import old_plugins

    if undo:
        say("cli.undone" if old_plugins.undo(home()) else "cli.nothing_to_undo")
    else:
        click.echo("\n".join(old_plugins.import_all(home()).sentences(words())))
    tell_app()


@root.command(help="uninstall")
@click.option("--purge", is_flag=True, help="purge")
def uninstall(purge: bool) -> None:
    from . import removal

    outcomes = dict.fromkeys(removal.uninstall(home(), purge, words()))
    for went_well, sentence in outcomes:
        if sentence:
            click.echo(sentence, err=not went_well)
    sys.exit(int(not all(went_well for went_well, _ in outcomes)))


@root.command(help="doctor")
@click.option("--report", is_flag=True, help="report")
def doctor(report: bool) -> None:
    from .bug_report import bug_report
    from .doctor import Doctor

    if report:
        click.echo(bug_report(home(), words()))
        return
    # The code pages of Windows consoles lack the usual two marks.
    tick, cross = "√×" if sys.platform == "win32" else "✓✗"
    marks = {
        "ok": click.style(tick, fg="green"),
        "note": click.style("!", fg="yellow"),
        "fault": click.style(cross, fg="red"),
    }
    grades = set()
    for topic, grade, text in Doctor(home(), words()).findings():
        grades.add(grade)
        label = words()(f"topic.{topic}")
        click.echo(f"{marks[grade]} {words()('common.labelled', label=label, text=text)}")
    sys.exit(int("fault" in grades))


@root.command(help="window")
@click.argument("page", type=click.Choice(["overview", "settings", "history", "key"]), default="overview")
@click.option("--foreground", is_flag=True, help="foreground")
def window(page: str, foreground: bool) -> None:
    if not foreground:
        open_window(page)
        return
    from ..system.display import require_display

    require_display()
    from ..window import run

    run(home(), page)


@root.command("open", help="open")
@click.argument("session", required=False)
@click.option("--print", "prints", is_flag=True, help="open_print")
def open_(session: str | None, prints: bool) -> None:
    import webbrowser

    url = call(home(), "address", str, timeout=LIVE_READ_SECONDS, name=session)
    if prints:
        click.echo(url)
    elif not webbrowser.open(url):
        raise GaugeError("no_browser")


@root.command(help="demo")
@click.option("--page", is_flag=True, help="demo_page")
def demo(page: bool) -> None:
    from dsh_gauge.demo import playground, story

    try:
        if page:
            playground.run(words(), click.echo, sys.stdin or ())
        else:
            story.play(words(), click.echo)
    except TimeoutError:
        raise GaugeError("demo_stalled") from None


@root.command("quit", help="quit")
def quit_() -> None:
    from dsh_gauge.core.service.status_report import stored_status
    from dsh_gauge.core.views.quitting import after_quit

    from .stopping import stop_app

    if not stop_app(home()):
        say("cli.not_running")
        return
    say("cli.quit")
    with suppress(GaugeError):  # A damaged store is for `doctor` to tell.
        click.echo(after_quit(stored_status(home(), now()), words()))
