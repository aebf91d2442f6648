"""Notifications through `org.freedesktop.Notifications`, which Linux desktops offer with or without a tray."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from jeepney import DBusAddress, DBusErrorResponse, HeaderFields, MatchRule, MessageType, message_bus, new_method_call
from jeepney.io.asyncio import DBusRouter, open_dbus_connection
from jeepney.io.common import RouterClosed

from dsh_gauge.core.base.errors import GaugeError
from dsh_gauge.core.base.home import ASSETS
from dsh_gauge.core.base.language import Words
from dsh_gauge.core.views.notice import Notice

NAME = "org.freedesktop.Notifications"
SERVICE = DBusAddress("/org/freedesktop/Notifications", NAME, NAME)
PATIENCE_SECONDS = 10
MOST_CLICKABLE = 200
_ESCAPES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;"})
# What jeepney raises for a bus that is missing, has gone, or will not have us.
_BUS_FAULTS = (OSError, EOFError, ValueError, RuntimeError, RouterClosed, DBusErrorResponse)


class BusNotifier:
    """It stays connected to hear of clicks, and connects anew after a fault."""

    def __init__(self, address: str, clicked: Callable[[Notice], None]) -> None:
        self._address, self._clicked = address, clicked
        self._connection: Any = None
        self._router: Any = None
        self._listening: asyncio.Task[None] | None = None
        self._one_at_a_time = asyncio.Lock()
        # By the service's connection and its number for the notification. A restarted service counts from 1 again.
        self._shown: dict[tuple[str, int], Notice] = {}

    async def check(self) -> None:
        await self._call("GetCapabilities")

    async def show(self, notice: Notice, words: Words) -> None:
        (abilities,) = (await self._call("GetCapabilities")).body
        body = notice.body.translate(_ESCAPES) if "body-markup" in abilities else notice.body
        actions = ["default", words("menu.open")] if "actions" in abilities else []
        hints = {"desktop-entry": ("s", "dsh-gauge")}
        icon = str(ASSETS / "icon.png")
        reply = await self._call(
            "Notify", "susssasa{sv}i", "dsh-gauge", 0, icon, notice.title, body, actions, hints, -1
        )
        self._shown[_notification_of(reply)] = notice
        if len(self._shown) > MOST_CLICKABLE:
            del self._shown[next(iter(self._shown))]

    async def close(self) -> None:
        connection, router, self._connection, self._router = self._connection, self._router, None, None
        if self._listening:
            self._listening.cancel()
        if router:
            with suppress(*_BUS_FAULTS):
                await router.__aexit__(None, None, None)
            with suppress(*_BUS_FAULTS):
                await connection.close()

    async def _call(self, method: str, signature: str | None = None, *arguments: object) -> Any:
        async with self._one_at_a_time:
            try:
                async with asyncio.timeout(PATIENCE_SECONDS):
                    if self._router is None:
                        await self._connect()
                    reply = await self._router.send_and_get_reply(
                        new_method_call(SERVICE, method, signature, arguments)
                    )
            except _BUS_FAULTS:
                await self.close()
                raise GaugeError("no_notifications") from None
        if reply.header.message_type == MessageType.error:
            raise GaugeError("no_notifications")
        return reply

    async def _connect(self) -> None:
        self._connection = await open_dbus_connection(self._address)
        self._router = DBusRouter(self._connection)
        clicks = MatchRule(type="signal", interface=NAME, member="ActionInvoked")
        heard = self._router.filter(clicks, queue=asyncio.Queue())
        self._listening = asyncio.create_task(self._listen(heard.queue))
        await self._router.send_and_get_reply(message_bus.AddMatch(clicks))

    async def _listen(self, signals: asyncio.Queue[Any]) -> None:
        """Clicks on the notifications of other programs are heard too."""
        while True:
            signal = await signals.get()
            if signal.body and (notice := self._shown.get(_notification_of(signal))):
                self._clicked(notice)


def _notification_of(message: Any) -> tuple[str, int]:
    return message.header.fields[HeaderFields.sender], message.body[0]
