"""Desktop notifications that need no tray: over the session bus on Linux, and through `osascript` on macOS."""

import asyncio
import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Protocol

from dsh_gauge.core.base.errors import GaugeError
from dsh_gauge.core.base.language import Words
from dsh_gauge.core.views.notice import Notice

# The text comes as arguments, so it is never read as a script. The first one keeps a dash from starting an option.
_APPLE_SCRIPT = "on run argv\ndisplay notification (item 3 of argv) with title (item 2 of argv)\nend run"


class Notifier(Protocol):
    """`check` and `show` raise `GaugeError("no_notifications")` while nothing can be shown."""

    async def check(self) -> None: ...

    async def show(self, notice: Notice, words: Words) -> None: ...

    async def close(self) -> None: ...


class _NoNotifier:
    async def check(self) -> None:
        raise GaugeError("no_notifications")

    async def show(self, notice: Notice, words: Words) -> None:
        await self.check()

    async def close(self) -> None:
        """It holds nothing."""


class _AppleScriptNotifier:
    """macOS shows a program's own notifications only if it is a signed bundle. These tell of no click."""

    async def check(self) -> None:
        await self._run("return")

    async def show(self, notice: Notice, words: Words) -> None:
        await self._run(_APPLE_SCRIPT, "dsh-gauge", notice.title, notice.body)

    async def close(self) -> None:
        """It holds nothing."""

    async def _run(self, script: str, *arguments: str) -> None:
        quiet = asyncio.subprocess.DEVNULL
        try:
            child = await asyncio.create_subprocess_exec(
                "osascript", "-e", script, *arguments, stdin=quiet, stdout=quiet, stderr=quiet
            )
        except OSError:
            raise GaugeError("no_notifications") from None
        if await child.wait():
            raise GaugeError("no_notifications")


def open_notifier(clicked: Callable[[Notice], None]) -> Notifier:
    """On Windows only a tray icon can show notifications."""
    if sys.platform == "darwin":
        return _AppleScriptNotifier()
    if sys.platform != "win32" and (address := _session_bus()):
        from .bus_notifier import BusNotifier

        return BusNotifier(address, clicked)
    return _NoNotifier()


def require_notifier() -> None:
    """Raises `GaugeError` if notifications need a tray here. It blocks."""

    async def check() -> None:
        notifier = open_notifier(lambda _: None)
        try:
            await notifier.check()
        finally:
            await notifier.close()

    asyncio.run(check())


def _session_bus() -> str | None:
    """A service of the user's may be started without the variable, and then finds the bus in its usual place."""
    usual = Path(os.environ.get("XDG_RUNTIME_DIR", "/"), "bus")
    address = os.environ.get("DBUS_SESSION_BUS_ADDRESS") or (f"unix:path={usual}" if usual.is_socket() else "")
    return address if "unix:" in address else None
