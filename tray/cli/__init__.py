"""The command line. Each command imports what it needs when it runs, so that `status` starts quickly."""

import re
import sys

import click

from dsh_gauge.core.base.errors import GaugeError
from dsh_gauge.core.base.text import provider_text
from dsh_gauge.core.storage.push_urls import take_from_environment

from . import configure, homes, look_up, prices, push, set_up, tasks
from .output import fail, prepare_streams
from .root import root, words

__all__ = ["configure", "homes", "look_up", "main", "prices", "push", "set_up", "tasks"]

INTERRUPTED = 130
# A usage error quotes the word that was not understood, and that may be a push URL.
_AFTER_SCHEME = re.compile(r"(?<=://)[^\s']+")


def main() -> None:
    take_from_environment()  # Before any child can inherit the push URLs.
    prepare_streams()
    try:
        root(prog_name="dsh-gauge", standalone_mode=False)
    except click.exceptions.NoArgsIsHelpError as error:
        click.echo(error.format_message())
    except click.UsageError as error:
        command = error.ctx.command_path if error.ctx else "dsh-gauge"
        cause = _AFTER_SCHEME.sub("…", provider_text(error.format_message()))
        fail(words()("error.usage", cause=cause, command=command), error.exit_code)
    except click.Abort:
        sys.exit(INTERRUPTED)
    except GaugeError as error:
        fail(words().error(error))
    except OSError as error:
        fail(words().error(GaugeError("system", cause=error)))
