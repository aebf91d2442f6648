"""A stand-in for DeepSeek on loopback: a wallet that drains, scripted replies, and scripted errors."""

import json
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from decimal import Decimal
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, Literal

from .wire_formats import Call, Say, anthropic_stream, openai_stream

__all__ = ["USAGE", "Call", "Fault", "Page", "Request", "Say", "StandIn", "refusal"]

USAGE = {"input_tokens": 10, "cache_read_input_tokens": 0, "output_tokens": 5}


@dataclass
class Page:
    """A whole HTTP reply: an error for a step, or the body of an endpoint."""

    status: int
    body: str | dict[str, Any]
    headers: dict[str, str] = field(default_factory=dict)


@dataclass
class Fault:
    """No whole reply. `reset` drops the connection, and `cut` ends a stream that has begun and is paid for."""

    kind: Literal["reset", "cut"]


Reply = Say | Call | Page | Fault


def refusal(status: int, message: str) -> Page:
    return Page(status, {"type": "error", "error": {"type": "error", "message": message}})


@dataclass
class Request:
    """One step, as the model received it."""

    at: float
    session: str
    body: dict[str, Any]
    refused: bool = False
    path: str = ""
    cost: Decimal = Decimal(0)

    @property
    def texts(self) -> list[str]:
        """Every text in the user's role, tool results included, oldest first."""
        return _user_texts(self.body["messages"])

    @property
    def new_texts(self) -> list[str]:
        """Those since the model last spoke."""
        messages = self.body["messages"]
        last = max((i for i, message in enumerate(messages) if message["role"] == "assistant"), default=-1)
        return _user_texts(messages[last + 1 :])


def _user_texts(messages: list[dict[str, Any]]) -> list[str]:
    return [text for message in messages if message["role"] in ("user", "tool") for text in _texts(message)]


def _texts(item: dict[str, Any]) -> list[str]:
    content = item.get("content", item.get("text")) or []
    return [content] if isinstance(content, str) else [text for block in content for text in _texts(block)]


class StandIn:
    """Set its attributes at any time. A step costs `step_cost`, and is refused once the wallet is empty."""

    def __init__(self, balance: str = "42.50") -> None:
        self.balance = Decimal(balance)
        self.step_cost = Decimal(0)
        self.usage = dict(USAGE)
        # What a million tokens of each kind in `usage` cost, on any call.
        self.prices: dict[str, Decimal] = {}
        self.script: Callable[[Request], Reply] = lambda _: Say()
        self.title = "Port the parser"
        # While this is set, it is the answer to every call.
        self.outage: Page | Fault | None = None
        # Replies that replace the usual ones, by path, and how long any GET takes.
        self.pages: dict[str, Page] = {}
        self.read_delay = 0.0
        self.requests: list[Request] = []
        # Titles and compactions.
        self.side_requests: list[Request] = []
        self.reads: list[tuple[str, str | None]] = []
        self.closing = threading.Event()
        self._lock = threading.Lock()
        self._server = _Server(("127.0.0.1", 0), _Handler)
        self._server.stand_in = self
        self.origin = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.05,), daemon=True).start()

    def close(self) -> None:
        self.closing.set()
        self._server.shutdown()
        self._server.server_close()

    def get(self, path: str, authorization: str | None) -> Page:
        self.reads.append((path, authorization))
        self.closing.wait(self.read_delay)
        amount = f"{self.balance:.2f}"
        row = {"currency": "CNY", "total_balance": amount, "granted_balance": "0.00", "topped_up_balance": amount}
        summary = {"normal_wallets": [{"currency": "CNY", "balance": amount}], "bonus_wallets": []}
        usual = {
            "/user/balance": Page(200, {"is_available": self.balance > 0, "balance_infos": [row]}),
            "/api/v0/users/get_user_summary": _platform(summary),
            "/auth-api/v0/users/current": _platform({"id": "demo-user", "email": "demo@example.com"}),
        }
        return (usual | self.pages).get(path, Page(404, "Not found"))

    def step(self, session: str, body: dict[str, Any], path: str, *, is_compaction: bool) -> Page | None:
        """None drops the connection."""
        request = Request(time.time(), session, body, path=path)
        is_step = bool(body.get("tools")) and not is_compaction
        (self.requests if is_step else self.side_requests).append(request)
        reply: Reply | None = self.outage or (refusal(402, "Insufficient Balance") if self.balance <= 0 else None)
        reply = reply or (self.script(request) if is_step else Say(self.title))
        if isinstance(reply, Page) or reply == Fault("reset"):
            request.refused = True
            return reply if isinstance(reply, Page) else None
        usage = self.usage
        request.cost = sum((price * usage[name] for name, price in self.prices.items()), Decimal(0)) / 1_000_000
        request.cost += self.step_cost if is_step else 0
        with self._lock:
            self.balance -= request.cost
        stream = openai_stream if path.endswith("/chat/completions") else anthropic_stream
        is_cut = isinstance(reply, Fault)
        events = stream(body["model"], Say() if isinstance(reply, Fault) else reply, usage)
        return Page(200, "".join(events[: 3 if is_cut else None]), {"Content-Type": "text/event-stream"})


def _platform(data: dict[str, Any]) -> Page:
    return Page(200, {"code": 0, "data": {"biz_code": 0, "biz_data": data}})


class _Server(ThreadingHTTPServer):
    stand_in: StandIn
    request_queue_size = 128
    block_on_close = False

    def handle_error(self, request: Any, client_address: Any) -> None:
        """Tests kill the Harness in mid-request."""


class _Handler(BaseHTTPRequestHandler):
    server: _Server

    def do_GET(self) -> None:
        self._send(self.server.stand_in.get(self.path, self.headers["Authorization"]))

    def do_POST(self) -> None:
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        session = next((value for name, value in self.headers.items() if name.lower().endswith("session-id")), "")
        is_compaction = "x-deepseek-harness-compact" in self.headers
        if page := self.server.stand_in.step(session, body, self.path, is_compaction=is_compaction):
            self._send(page)

    def _send(self, page: Page) -> None:
        data = (page.body if isinstance(page.body, str) else json.dumps(page.body)).encode()
        headers = {"Content-Type": "application/json", "Content-Length": str(len(data))} | page.headers
        with suppress(OSError):
            self.send_response(page.status)
            for name, value in headers.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(data)

    def log_message(self, format: str, *args: Any) -> None:
        pass
