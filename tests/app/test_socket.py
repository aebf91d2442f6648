"""The socket's limits. The app runs under a cap on memory, and other clients must go on."""

import json
import resource
import stat
import threading
from pathlib import Path

import psutil
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dsh_gauge.core.base import json_limits
from dsh_gauge.core.protocol import line
from tests.rules.test_providers import json_values
from tests.support.wire import Wire, deepseek_harness, park

STATUS = line(id=1, method="status")


@pytest.fixture
def app(gauge):
    gauge.start()
    process = psutil.Process(gauge.process.pid)
    process.rlimit(resource.RLIMIT_DATA, (200 << 20, 200 << 20))
    process.rlimit(resource.RLIMIT_CPU, (60, 60))
    yield gauge
    assert gauge.status().running


def test_the_endpoint_and_the_socket_are_the_users_alone(app):
    socket = Path(Wire(app.home).endpoint.address)
    assert [stat.S_IMODE(path.stat().st_mode) for path in (app.home.endpoint, app.home.database, socket.parent)] == [
        0o600,
        0o600,
        0o700,
    ]
    app.stop()
    assert not socket.parent.exists() and not app.home.endpoint.exists()
    app.start()


@pytest.mark.parametrize(
    ("data", "code"),
    [
        (line(id=1, method="hello", params={"token": "wrong", "protocol": 1}), -32001),
        (line(id=1, method="hello", params={"token": "错", "protocol": 1}), -32001),
        (line(id=1, method="hello", params=[]), -32001),
        (STATUS, -32001),
        (b"GET / HTTP/1.1\r\n\r\n", -32700),
        (b'{"jsonrpc":"2.0","method":"\xff"}\n', -32700),
        (b"[1]\n", -32600),
        (b'{"params":' + b"[" * 100_000 + b"\n", -32700),
        (b"x" * (8 << 20), -32001),
        (b'{"jsonrpc": "2.0", "meth', -32001),
        (b"", -32001),
    ],
    ids=lambda value: str(value)[:40],
)
def test_a_stranger_gets_one_refusal_and_nothing_else(app, data, code):
    wire = Wire(app.home)
    wire.send(data)
    assert app.status().running
    [answer] = wire.rest()
    assert answer["error"]["code"] == code and wire.endpoint.token not in json.dumps(answer)


def test_another_protocol_version_is_told_so(app):
    assert "another version" in Wire(app.home, protocol=99).welcome["error"]["message"]


def test_half_a_line_after_the_handshake_is_refused_but_silence_is_not(app):
    quiet, half = Wire(app.home, role="client"), Wire(app.home, role="client")
    half.send(STATUS[:9])
    assert "no complete line" in half.rest()[0]["error"]["message"]
    quiet.send(line(id=1, method="gate") + line(id=2, method="hold", params={"name": 5}) + STATUS)
    assert [quiet.receive().get("error", {}).get("code") for _ in range(3)] == [-32601, -32602, None]


def test_a_flood_is_cut_off(app):
    wire, answers = Wire(app.home, role="client"), []
    reader = threading.Thread(target=lambda: answers.extend(wire.rest()))
    reader.start()
    wire.send(line(method="top_up") * 500_000)
    reader.join(30)
    assert "messages a second" in answers[-1]["error"]["message"]


def test_a_client_that_never_reads_is_dropped(app):
    park(app, *map(str, range(200)))
    wire = Wire(app.home, role="client")
    wire.send(STATUS * 3000)
    assert len(app.status().tasks) == 200
    for _ in range(600):
        app.status()
    assert wire.lines.read().count(b"\n") < 100


def test_idle_strangers_cannot_crowd_out_a_client(app):
    strangers = [Wire(app.home) for _ in range(300)]
    assert app.status().running
    for wire in strangers:
        wire.close()


NAMES = [
    "session",
    "root",
    "turn",
    "route",
    "model",
    "usage",
    "memo",
    "parent_memo",
    "name",
    "id",
    "routes",
    "sessions",
    "action",
    "input",
]
USUAL = {
    "session": "s",
    "root": "s",
    "turn": 1,
    "route": "deepseek-official",
    "model": "deepseek-flash",
    "name": "s",
    "id": "x",
}
METHODS = [
    "gate",
    "answering",
    "spent",
    "flying",
    "catalogue",
    "left",
    "report",
    "archived",
    "tool",
    "command",
    "resume",
    "hold",
    "is_ready",
    "top_up",
]


def test_any_parameters_get_an_answer_and_break_nothing(app, provider):
    deepseek_harness(app, provider).step()
    wires = {role: Wire(app.home, role=role) for role in ("client", "harness")}
    nested = st.dictionaries(st.sampled_from(["used", "told", "turn", "hit", "miss"]), json_values, max_size=2)

    @given(
        st.sampled_from(sorted(wires)),
        st.sampled_from(METHODS),
        st.dictionaries(st.sampled_from(NAMES), json_values | nested, max_size=2),
    )
    def check(role, method, params):
        wires[role].send(
            json.dumps({"jsonrpc": "2.0", "id": 7, "method": method, "params": USUAL | params}).encode() + b"\n"
        )
        answer = next(message for message in iter(wires[role].receive, None) if "method" not in message)
        assert answer["id"] == 7 and answer.get("error", {}).get("code") != -32603

    check()


@given(st.integers(1, 100), st.text('[]{}"\\x', max_size=200))
def test_nesting_is_counted_outside_strings_only(depth, text):
    data = ("[" * depth + json.dumps(text) + "]" * depth).encode()
    if depth <= json_limits.MAX_NESTING:
        assert json_limits.decode(data, list) == json.loads(data)
    else:
        with pytest.raises(Exception, match="nested deeper"):
            json_limits.decode(data, list)
