"""The socket from the outside: raw connections, and a scripted one in the role of a Harness."""

import itertools
import json
import queue
import socket
import threading
import uuid
from collections import Counter
from contextlib import suppress
from datetime import UTC, datetime

from dsh_gauge.core.protocol import PLUGIN_PROTOCOL, PROTOCOL, line, read_endpoint
from dsh_gauge.core.storage import outbox
from dsh_gauge.demo.harness import wait_for
from tests.support.facts import NO_MONEY, stop_report


class Wire:
    def __init__(self, home, **hello):
        self.endpoint = read_endpoint(home.endpoint)
        self.socket = socket.socket(socket.AF_UNIX)
        self.socket.settimeout(30)
        self.socket.connect(self.endpoint.address)
        self.lines = self.socket.makefile("rb")
        if hello:
            protocol = PLUGIN_PROTOCOL if hello.get("role") == "harness" else PROTOCOL
            self.send(line(id=0, method="hello", params={"token": self.endpoint.token, "protocol": protocol} | hello))
            self.welcome = self.receive()

    def send(self, data):
        with suppress(BrokenPipeError, ConnectionResetError):
            self.socket.sendall(data)

    def receive(self):
        """The next message, or None once the app has hung up."""
        with suppress(ConnectionResetError):
            return json.loads(self.lines.readline() or "null")

    def rest(self):
        return list(iter(self.receive, None))

    def close(self):
        with suppress(OSError):
            self.socket.shutdown(socket.SHUT_RDWR)
        self.socket.close()


class ScriptedHarness(Wire):
    """For tests of the faces and of scale. `providers` maps each route to the stand-in that answers its reads."""

    def __init__(self, home, providers, *, resumable=True, profile="web"):
        self.boot, self.profile = uuid.uuid4().hex, profile
        super().__init__(home, role="harness", profile=profile, pid=1, boot=self.boot, plugin="bundle")
        self.socket.settimeout(None)
        self.providers, self.wakes, self.moves, self._orders = providers, [], [], Counter()
        self._answers, self._ids = queue.SimpleQueue(), itertools.count(1)
        threading.Thread(target=self._serve, daemon=True).start()
        routes = [{"name": name, "origin": origin, "account": name} for name, (origin, _) in providers.items()]
        self.ask("setup", routes=routes, resumable=resumable)

    def tell(self, method, **params):
        self.send(line(method=method, params=params))

    def ask(self, method, **params):
        self.send(line(id=next(self._ids), method=method, params=params))
        return self._answers.get(timeout=60)["result"]

    def report(self, session, route="deepseek-official", **fields):
        """By default, that the session is in a turn."""
        self._orders[session] += 1
        place = {"profile": self.profile, "pid": 1, "boot": self.boot, "route": route}
        usual = {"session": session, "at": datetime.now(UTC), "place": place, "opening": f"{self.boot} {session}"}
        usual |= {"order": self._orders[session], "turn": 1, "in_turn": True, "busy": True}
        self.tell("report", **(usual | fields))

    def step(self, session="s", route="deepseek-official", **fields):
        """Ask the gate about a step of a root session."""
        if session not in self._orders:
            self.report(session, route)
        usual = {"session": session, "root": session, "route": route, "turn": 1, "step": next(self._ids)}
        return self.ask("gate", **(usual | {name: value for name, value in fields.items() if value is not None}))

    def reply(self, session="s", route="deepseek-official", model="deepseek-flash", title="", usage=None, wait=True):
        place = {"profile": self.profile, "boot": self.boot, "route": route, "model": model, "title": title}
        spent = {"order": next(self._ids), "at": datetime.now(UTC), "place": place, "session": session, "root": session}
        (self.ask if wait else self.tell)("spent", **spent, usage=usage or {"output": 5})

    def finish(self, session="s", route="deepseek-official", **fields):
        self.report(session, route, ending={"kind": "completed", "replied": True}, in_turn=False, busy=False, **fields)
        self.ask("left", session=session, root=session, route=route)

    def _serve(self):
        with suppress(OSError, ValueError):
            for message in iter(self.receive, None):
                if "method" not in message:
                    self._answers.put(message)
                elif "id" in message:
                    self.send(line(id=message["id"], result=self._result(message["method"], message["params"])))

    def _result(self, method, params):
        if method == "read":
            page = self.providers[params["route"]][1].get(params["path"], None)
            body = page.body if isinstance(page.body, str) else json.dumps(page.body)
            return {"account": params["route"], "status": page.status, "body": body}
        if method == "move":
            self.moves.append(params)
            return {"tokens": 0}
        if method == "address":
            return {"url": "", "has_session": False}
        if method == "tail":
            return {"access": "open"}
        self.wakes.append(params["task"]["session"])
        self.report(params["task"]["session"], woken=1)
        return True


def deepseek_harness(gauge, provider, **options):
    harness = ScriptedHarness(gauge.home, {"deepseek-official": ("https://api.deepseek.com", provider)}, **options)
    gauge.refresh()
    return harness


def park(gauge, *sessions, error=NO_MONEY, **fields):
    """Leave failed turns in the outbox, as the plugin does."""
    for session in sessions:
        outbox.post(
            gauge.home.outbox,
            session.encode().hex()[:80],
            stop_report(error, session, **({"when": datetime.now(UTC)} | fields)),
        )
    if gauge.process:
        wait_for(lambda: set(sessions) <= {task.session for task in gauge.status().tasks})
