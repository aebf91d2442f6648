"""What changes many tasks at once. Each of these uses up the mix, so each is timed once."""

from decimal import Decimal

from dsh_gauge.demo.harness import wait_for
from tests.bench.scale.commands import timed
from tests.bench.scale.crowd import EMPTY
from tests.bench.timing import seconds

# This pays for about half of the tasks that wait for money.
TOP_UP_FOR_EACH_TASK = Decimal("0.02")


def all_at_once(crowd):
    gauge, running = crowd.gauge, crowd.those("running")
    yield "`hold --all`", timed(gauge, "hold --all")
    yield "Then, until every running task has paused", seconds(lambda: [task.ask_gate() for task in running])
    crowd.settle()
    yield "`resume --all`", timed(gauge, "resume --all")
    yield "Then, until every task has asked at the gate", seconds(lambda: go_on(crowd))
    crowd.renew()
    yield "`resume`", timed(gauge, "resume")
    crowd.renew()
    yield "`/quota-resume now`", seconds(lambda: crowd.harness.ask("command", name="quota-resume", input="now"))
    crowd.renew()
    crowd.providers[EMPTY].balance = 1 + TOP_UP_FOR_EACH_TASK * crowd.count
    yield "`refresh`, after a top-up that pays for some", timed(gauge, "refresh")
    crowd.settle()
    yield "A top-up that pays for all, until all have gone on", seconds(lambda: top_up(crowd))


def top_up(crowd):
    """The task that stopped first makes the try, and its reply lets the others follow."""
    crowd.providers[EMPTY].balance = Decimal(50_000)
    crowd.gauge.call("refresh")
    first, *others = (task for task in crowd.those("paused", "parked") if task.route == EMPTY)
    assert first.ask_gate(again=True) == "go"
    first.pay(EMPTY)
    for task in others:
        wait_for(lambda task=task: goes(task), 120, step=0.001)


def goes(task):
    is_paused = task.state == "paused"
    return (is_paused or task.is_woken) and task.ask_gate(again=is_paused) == "go"


def go_on(crowd):
    """A paused call asks again, and a parked task makes a call once it is woken. No reply comes in the meantime."""
    for task in crowd.those("running", "paused"):
        task.ask_gate(again=True)
    for task in crowd.those("parked", "held"):
        wait_for(lambda task=task: task.is_woken, 120, step=0.001)
        task.ask_gate()
