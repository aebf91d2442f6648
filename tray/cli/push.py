"""`push`: the URLs that notices are sent to."""

import sys

import click

from dsh_gauge.core.base.errors import GaugeError

from .root import home, root, say, tell_app, words

MOST_BYTES = 65536


@root.group(help="push")
def push() -> None:
    pass


# Click would repeat a stray argument in its error, and that argument is likely to be the secret.
_TAKES_ANYTHING = {"allow_extra_args": True, "ignore_unknown_options": True}


def _refuse_arguments() -> None:
    if click.get_current_context().args:
        raise GaugeError("push_argument")


@push.command("add", help="push_add", context_settings=_TAKES_ANYTHING)
def push_add() -> None:
    from dsh_gauge.core.service.push_setup import add_urls

    _refuse_arguments()
    if sys.stdin.isatty():
        pasted = click.prompt(words()("push.url"), hide_input=True, err=True)
    else:
        pasted = sys.stdin.buffer.read(MOST_BYTES).decode("utf-8-sig", "replace")
    click.echo("\n".join(add_urls(home(), pasted, words())))
    tell_app()
    say("push.try_it")


@push.command("test", help="push_test", context_settings=_TAKES_ANYTHING)
def push_test() -> None:
    from dsh_gauge.core.service.push_setup import try_urls

    _refuse_arguments()
    reports = try_urls(home(), words())
    if not reports:
        sys.exit(words()("push.none"))
    for report in reports:
        say("common.labelled", label=report.name, text=report.text)
    sys.exit(int(not all(report.is_fine for report in reports)))


@push.command("remove", help="push_remove", context_settings=_TAKES_ANYTHING)
@click.argument("name", required=False)
def push_remove(name: str | None) -> None:
    from dsh_gauge.core.storage.push_urls import delete_urls, take_from_environment, target_name
    from dsh_gauge.core.storage.setup import load_setup

    _refuse_arguments()
    count = delete_urls(home(), name)
    if not count and (stored := load_setup(home()).push):
        raise GaugeError("push_unknown", names=", ".join(target_name(target, words()) for target in stored))
    tell_app()
    say("push.removed" if count else "push.none_stored", count=count)
    if take_from_environment():
        say("push.stays_in_environment")
