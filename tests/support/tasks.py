"""Short ways to write tasks, their worlds, and the calls and reports that change them. Times are seconds after `T0`."""

from decimal import Decimal

from msgspec.structs import replace

from dsh_gauge.core.failures.failure import Failure
from dsh_gauge.core.settings import BalanceSettings, ResumeSettings, Settings
from dsh_gauge.core.tasks import lifecycle
from dsh_gauge.core.tasks.blockers import Cap
from dsh_gauge.core.tasks.budget import Budget, Room
from dsh_gauge.core.tasks.decisions import Go
from dsh_gauge.core.tasks.facts import Call, Ending, Pending, Place, Report
from dsh_gauge.core.tasks.task import Task
from dsh_gauge.core.tasks.world import Payer, World
from tests.support.facts import T0, at

MINUTE, HOUR, DAY = 60, 3600, 86400
# The root session, one of its subagents, the root session's route, and another route.
ROOT, SUB, HOME, OTHER = "root", "sub", "deepseek", "glm"
PAGE = Place("web", 1, route=HOME, model="flash", title="Port the parser", cwd="/projects/parser", boot="boot")
SCRIPT = replace(PAGE, profile="headless")
TRY = Go(is_try=True)
TASK_CAP, DAY_CAP = Cap("task", Decimal(5), "CNY"), Cap("day", Decimal(5), "CNY")


def settings(*, guard=True, snapshots="every-step", **resume):
    return Settings(balance=BalanceSettings(snapshots, guard), resume=ResumeSettings(**resume))


def payer(level="unknown", **fields):
    """An account. The fields whose names end in `_at` are given in seconds."""
    return Payer("a", level, **{name: at(value) if name.endswith("_at") else value for name, value in fields.items()})


def world(second=0, account=None, *, route=HOME, rules=None, **fields):
    return World(at(second), rules or Settings(), route, account or payer(), **fields)


def budget(spent, scope="task", in_flight=0):
    """A cap of ¥5, and a next call that is likely to cost ¥1."""
    return Budget("CNY", (Room(scope, Decimal(5), Decimal(spent), Decimal(in_flight)),), Decimal(1))


def running(session=ROOT, place=PAGE, **fields):
    return Task(session, place, T0, **({"turn": 1, "opening": "stay", "in_turn": True, "busy": True} | fields))


def paused(blocker, second=0, *, route=HOME, **fields):
    """A task whose call has met a blocker. On another route, that is the call of a subagent."""
    task = running(**fields)
    return lifecycle.block(task, task.session if route == HOME else SUB, route, blocker, at(second))


def parked(blocker, second=0, **fields):
    return lifecycle.park(paused(blocker, second, **({"in_turn": False, "busy": False} | fields)))


def with_wait(task, route=HOME, **fields):
    return lifecycle.with_wait(task, replace(task.waits[route], **fields))


def trying(task, second, session=None, route=HOME):
    return lifecycle.begin_try(task, session or task.session, route, at(second))


def refused(task, second, blocker=None):
    """The task after a try that has failed, by default in the same way as before."""
    return lifecycle.block(trying(task, second), task.session, HOME, blocker or task.waits[HOME].blocker, at(second))


def answered(task, second):
    """The task after a try that has had a whole reply."""
    return lifecycle.take_reply(trying(task, second), task.session, HOME)


def asked(task, by="person", second=0, **options):
    return lifecycle.ask(task, by, at(second), **options)


def held(task, by="user", second=0):
    return lifecycle.hold(task, by, at(second))


def call(session=ROOT, **fields):
    return Call(session, ROOT, **({"route": HOME, "turn": 1, "step": 1} | fields))


def prompt(name):
    return Pending(name, "next-turn", {"text": name})


def report(second=0, place=PAGE, **fields):
    """A report from the stay of `running()`. Unless it has an ending, the turn goes on."""
    is_running = "ending" not in fields
    usual = {"opening": "stay", "order": 1, "turn": 1, "in_turn": is_running, "busy": is_running}
    return Report(ROOT, at(second), place, **(usual | fields))


def error(message, **fields):
    return Ending("error", failure=Failure(message), **fields)
