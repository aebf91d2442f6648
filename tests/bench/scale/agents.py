"""What agents ask of the app, timed at the socket, and what the app's own work costs it."""

from contextlib import closing

from tests.bench.scale.crowd import EMPTY, FUNDED
from tests.bench.timing import cpu_seconds, seconds
from tests.support.wire import Wire

ASKS = {
    "`check_balance`": ("tool", {"name": "check_balance", "route": FUNDED}),
    "`quota_autoresume`": ("tool", {"name": "quota_autoresume"}),
    "`/balance`": ("command", {"name": "balance"}),
    "`/quota-resume`": ("command", {"name": "quota-resume"}),
}
GATE_CALLS = 5


def tools(crowd):
    for row, (method, params) in ASKS.items():
        crowd.settle()
        yield row, seconds(lambda method=method, params=params: crowd.harness.ask(method, **params))


def cpu_for(crowd, work):
    """The app's CPU time for the work, and for all that follows from it."""
    crowd.settle()
    before = cpu_seconds(crowd.app)
    work()
    crowd.settle()
    return cpu_seconds(crowd.app) - before


def app_work(crowd):
    with crowd.extra("running", FUNDED) as task, closing(Wire(crowd.gauge.home, role="window")) as window:
        window.receive()
        yield "App's CPU: a tick, with the tray and a window to update", cpu_for(crowd, lambda: tick(task, window))
        window.close()
        for _ in range(GATE_CALLS):
            yield "App's CPU: a step at the gate", cpu_for(crowd, task.ask_gate)
    with crowd.extra("paused", EMPTY) as task:
        for _ in range(GATE_CALLS):
            yield "App's CPU: a paused call asks again", cpu_for(crowd, lambda: task.ask_gate(again=True))


def tick(task, window):
    """A new title changes the status, and the tick ends by sending that to each window."""
    title = task.rename().encode()
    while title not in window.lines.readline():
        pass
