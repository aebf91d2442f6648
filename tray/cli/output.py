"""How text, JSON, CSV and last words leave the program, so that each arrives whole on every system."""

import io
import json
import re
import sys
from types import TracebackType
from typing import NoReturn

import click
import msgspec

from dsh_gauge.core.base.errors import GaugeError

from .root import words

# PowerShell and cmd read a pipe in the code page of their console, which Python calls "oem".
PIPE_ENCODING = "oem" if sys.platform == "win32" else "utf-8"
_BEYOND_ASCII = re.compile(r"[^\x00-\x7f]+")
_MB_ICONERROR, _MB_SETFOREGROUND = 0x10, 0x10000


def prepare_streams() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8" if stream.isatty() else PIPE_ENCODING, errors="replace")
    if sys.stderr is None:
        sys.excepthook = _show_crash


def print_json(value: object) -> None:
    """It is all ASCII, which reads the same in every code page."""
    click.echo(_BEYOND_ASCII.sub(lambda run: json.dumps(run[0])[1:-1], msgspec.json.encode(value).decode()))


def print_csv(file: bytes) -> None:
    """PowerShell decodes even what it sends on to a file, so on Windows a CSV file is printed like any other text."""
    if sys.platform == "win32":
        click.echo(file.decode("utf-8-sig").replace("\r\n", "\n"), nl=False)
    else:
        click.echo(file, nl=False)


def fail(sentence: str, code: int = 1) -> NoReturn:
    _show_error(sentence)
    sys.exit(code)


def _show_error(sentence: str) -> None:
    """A program that Windows starts from a shortcut or at login has no stderr, so it gets a message box."""
    if sys.platform == "win32" and sys.stderr is None:
        import ctypes

        ctypes.windll.user32.MessageBoxW(None, sentence, "dsh-gauge", _MB_ICONERROR | _MB_SETFOREGROUND)
    else:
        click.echo(sentence, err=True)


def _show_crash(kind: type[BaseException], _error: BaseException, _trace: TracebackType | None) -> None:
    """Only the error's type is shown, because its text could hold a key."""
    _show_error(words().error(GaugeError("crashed", cause=kind.__name__)))
