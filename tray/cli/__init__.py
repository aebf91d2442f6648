"""The command line. Each command imports what it needs when it runs, so that `status` starts quickly."""

import io
import sys

from dsh_gauge.core.errors import GaugeError

from . import configure, look_up, set_up, tasks
from .root import root, words

__all__ = ["configure", "look_up", "main", "set_up", "tasks"]


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")
    try:
        root(prog_name="dsh-gauge")
    except GaugeError as error:
        sys.exit(words().error(error))
    except OSError as error:
        sys.exit(words().error(GaugeError("system", cause=error)))
