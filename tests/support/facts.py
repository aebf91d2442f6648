"""Short ways to write the facts that rules take."""

import uuid
from datetime import UTC, datetime, timedelta
from decimal import Decimal

from dsh_gauge.core.base.language import words_for
from dsh_gauge.core.base.money import ZERO
from dsh_gauge.core.failures.failure import Failure
from dsh_gauge.core.providers.readings import funds
from dsh_gauge.core.tasks.facts import Ending, Place, Report
from dsh_gauge.core.views.account_status import AccountStatus
from dsh_gauge.core.views.phrases import Phrases
from dsh_gauge.core.views.status import HarnessStatus, SessionStatus, Status, TaskStatus

T0 = datetime(2027, 1, 2, 7, tzinfo=UTC)
NO_MONEY, THROTTLED, WEEKLY = "Insufficient Balance", "Rate limit reached", "Weekly usage limit reached"
WEB = Place("web", 1, route="deepseek-official", title="Port the parser", cwd="/projects/parser")


def at(seconds):
    return T0 + timedelta(seconds=seconds)


def cny(total, can_pay=None):
    return funds([("CNY", Decimal(total), ZERO, Decimal(total))], can_pay)


def stop_report(error=NO_MONEY, session="s", when=T0, place=WEB, **fields):
    """A report on a turn that the provider failed, from a stay of its own."""
    ending = Ending("error", failure=Failure(error))
    return Report(
        session, when, place, **({"opening": uuid.uuid4().hex, "order": 1, "turn": 1, "ending": ending} | fields)
    )


def account_view(level="ok", total="42.50", **fields):
    reading = cny(total or 0)
    usual = {"id": "a", "name": "DeepSeek", "routes": ("deepseek-official",), "level": level, "known_level": level}
    usual |= {
        "currency": "CNY",
        "total": total and reading.total,
        "wallets": reading.wallets,
        "windows": (),
        "read_at": T0,
    }
    usual |= {"stale": False, "problem": None, "fill": 0.8, "top_up_url": "https://example.com/top_up"}
    return AccountStatus(**(usual | fields))


def task_view(session="s", **fields):
    usual = {"title": "Port the parser", "route": "deepseek-official", "kind": "balance", "state": "waiting"}
    usual |= {
        "reason": NO_MONEY,
        "parked_at": T0,
        "resume_at": None,
        "attempts": 0,
        "wait": "top_up",
        "why": "after top-up",
    }
    return TaskStatus(session, **(usual | fields))


def session_view(session="s", state="running", detail="", **fields):
    usual = {"title": "Port the parser", "cost": ZERO, "currency": "CNY", "since": T0, "started_at": T0}
    usual |= {"needs_user": state in ("failed", "needs_you"), "is_unattended": True}
    usual |= {"is_over": state in ("failed", "finished", "stopped")}
    return SessionStatus(session, state=state, detail=detail, **(usual | fields))


def status(*accounts, tasks=(), sessions=(), **fields):
    """Each task that waits is also among the sessions."""
    tasks = tuple(tasks)
    sessions = (*sessions, *(session_view(task.session, "waiting", task.why, title=task.title) for task in tasks))
    return Status(True, accounts, tasks, (HarnessStatus("web", 1),), at(3600), sessions=sessions, **fields)


def phrases(language="en", now=T0):
    return Phrases(words_for(language), now)
