"""Who may connect, and the methods that each role may call."""

import asyncio
import hmac
import logging
import os
from collections.abc import Mapping
from typing import TYPE_CHECKING

import msgspec

from .. import VERSION
from ..base.errors import GaugeError
from ..protocol import PLUGIN_PROTOCOL, PROTOCOL, Message
from ..protocol.messages import Hello, Nothing, Resume, Target
from ..protocol.peer import Method, Peer, Refusal
from ..protocol.routes import Trial
from ..views.status import Status
from .harness_methods import harness_methods
from .harnesses import Harness
from .route_trial import try_route

if TYPE_CHECKING:
    from .app import App

MAX_CONNECTIONS = 128

log = logging.getLogger(__name__)


class Server:
    def __init__(self, app: "App") -> None:
        self.token = os.urandom(24).hex()
        self._app = app
        self._peers: set[Peer] = set()
        self._strangers: dict[Peer, None] = {}
        self._windows: list[Peer] = []

    async def accept(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        app = self._app
        peer = Peer(reader, writer, lambda error: app.state.words.error(error))
        app.lifetime.note_use()
        self._peers.add(peer)
        self._strangers[peer] = None
        if len(self._peers) > MAX_CONNECTIONS:  # The oldest one that has shown no token makes room.
            oldest = next(iter(self._strangers))
            self._forget(oldest)
            oldest.close()
        try:
            await peer.serve(self._admit)
        except asyncio.CancelledError:
            return
        self._forget(peer)
        app.lifetime.note_use()
        if harness := next((harness for harness in app.state.harnesses if harness.peer is peer), None):
            log.info("Harness %s left", harness.hello.pid)
            app.state.harnesses.remove(harness)
            app.pages.leave(harness)
            for session in list(harness.running):
                app.gatekeeper.finish(harness, session)
            app.poller.find_sources()

    @property
    def has_peers(self) -> bool:
        return bool(self._peers)

    def publish(self, status: Status) -> None:
        for window in self._windows:
            window.notify("status", status)

    def show_window(self, page: str | None) -> bool:
        """Raise the window if one is open."""
        for window in self._windows:
            window.notify("show", {"name": page})
        return bool(self._windows)

    def close_window(self) -> None:
        for window in self._windows:
            window.notify("close", {})

    def close(self) -> None:
        for peer in self._peers:
            peer.close()

    def _forget(self, peer: Peer) -> None:
        self._peers.discard(peer)
        self._strangers.pop(peer, None)
        self._windows = [window for window in self._windows if window is not peer]

    def _admit(self, peer: Peer, first: Message) -> Mapping[str, Method]:
        app = self._app
        try:
            hello = msgspec.json.decode(first.params, type=Hello)
        except (msgspec.DecodeError, ValueError):
            hello = Hello()
        if first.method != "hello" or not hmac.compare_digest(hello.token.encode(), self.token.encode()):
            raise Refusal("the first message must be `hello` with the token from endpoint.json")
        if hello.protocol != (PLUGIN_PROTOCOL if hello.role == "harness" else PROTOCOL):
            raise Refusal(app.state.words.error(GaugeError("version")))
        self._strangers.pop(peer, None)
        peer.answer(first, {"protocol": hello.protocol, "version": VERSION})
        if hello.role == "window":
            self._windows.append(peer)
            peer.notify("status", app.current_status())
        if hello.role != "harness":
            return self._client_methods()
        log.info("Harness %s joined", hello.pid)
        harness = Harness(peer, hello)
        app.state.harnesses.add(harness)
        app.drain()
        app.changed()
        return harness_methods(app, harness)

    def _client_methods(self) -> dict[str, Method]:
        app, actions = self._app, self._app.actions

        async def refresh(_: Peer, target: Target) -> Status:
            app.notice_files()
            await actions.refresh(target.name)
            return app.current_status()

        def resume(_: Peer, asked: Resume) -> object:
            if asked.on is None:
                return actions.resume(asked.name, held_too=asked.held_too)
            return actions.resume_on(asked.name, asked.on)

        def is_ready(_: Peer, target: Target) -> bool:
            app.drain()
            return actions.is_ready(target.name)

        return {
            "status": Method(Nothing, lambda _, __: app.current_status()),
            "refresh": Method(Target, refresh),
            "resume": Method(Resume, resume),
            "hold": Method(Target, lambda _, target: actions.hold(target.name)),
            "forget": Method(Target, lambda _, target: actions.forget(target.name)),
            "dismiss": Method(Target, lambda _, target: actions.dismiss(target.name)),
            "looked": Method(Nothing, lambda _, __: actions.note_look()),
            "top_up": Method(Target, lambda _, target: actions.top_up(target.name)),
            "try_route": Method(Trial, lambda _, trial: try_route(app.state, app.poller.limits, trial, app.clock())),
            "push_test": Method(Nothing, lambda _, __: app.pusher.test()),
            "push_report": Method(Nothing, lambda _, __: app.pusher.report()),
            "is_ready": Method(Target, is_ready),
            "address": Method(Target, lambda _, target: app.pages.address(target.name)),
            "reload": Method(Nothing, lambda _, __: app.reload()),
            "show_window": Method(Target, lambda _, target: self.show_window(target.name)),
            "gives_way": Method(Nothing, lambda _, __: app.lifetime.gives_way()),
            "quit": Method(Nothing, lambda _, __: app.quit()),
        }
