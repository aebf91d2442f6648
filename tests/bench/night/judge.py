"""The verdict on a night. It sets what was done to the night against the requests, the session logs and `status`."""

from collections import Counter
from decimal import Decimal
from typing import NamedTuple

from tests.bench.logs import times_done
from tests.bench.night.plan import Plan
from tests.bench.worker import is_told_critical

HANDOFF_STEPS = 4
CRITICAL_AT = Decimal("0.25")
MISHAPS_OF = {"balance": ("empty wallet", "critical"), "quota": ("quota",), "rate": ("throttling",)}


class Morning(NamedTuple):
    """`logs` has each root session's log, followed by its subagents'. `tasks` is None on the bare Harness."""

    plan: Plan
    diary: list
    requests: list
    logs: dict
    tasks: tuple | None
    balance: Decimal


class Verdict(NamedTuple):
    """`jobs` counts the jobs by their fate. Each fault is a kind and a detail."""

    jobs: Counter
    faults: list[tuple[str, str]]

    @property
    def may_change(self):
        """Whether more time could still put a fault right."""
        return any(kind in ("undone", "wrong reason") for kind, _ in self.faults)


def judge(morning):
    jobs, faults = Counter(), []
    for entry in morning.diary:
        if entry.what == "prompt" and entry.job:
            fate = _fate(entry, morning)
            jobs[fate] += 1
            if fate in ("undone", "done twice"):
                faults.append((fate, f"{entry.job.prompt} in {entry.session}"))
    for session, logs in morning.logs.items():
        faults += [("prompt sent twice", text) for text, count in logs[0].prompts.items() if count > 1]
        if morning.tasks is not None:
            faults += [("paid while it should wait", f"{session} {why}") for why in _unwanted(session, morning)]
    faults += [("wrong reason", str(task)) for task in morning.tasks or () if not _is_right(task, morning)]
    return Verdict(jobs, faults)


def _entries(morning, session, *kinds):
    return [entry for entry in morning.diary if entry.what in kinds and entry.session == session]


def _fate(given, morning):
    """A job that was forked is the user's in both sessions, so it may be done once in each."""
    forks = [entry.text for entry in _entries(morning, given.session, "fork", "fork of waiting")]
    counts = [times_done(given.job, morning.logs[session]) for session in (given.session, *forks)]
    if any(max(steps) > 1 for steps in counts):
        return "done twice"
    if any(all(steps) for steps in counts):
        return "done once"
    if _is_called_off(given, morning):
        return "called off"
    task = next((task for task in morning.tasks or () if task.session == given.session), None)
    return f"shown as {task.wait}" if task else "undone"


def _is_called_off(given, morning):
    if any(entry.job == given.job for entry in _entries(morning, given.session, "drop")):
        return True
    return any(stop.at > given.at for stop in _stops(given.session, morning))


def _stops(session, morning):
    """The Stops that ended a turn. Stopping a session in which nothing runs calls nothing off."""
    endings = [(at, data["reason"]) for log in morning.logs[session] for at, data in log.of("turn/end")]
    stopped = [at for at, reason in endings if reason.get("reason", {}).get("kind") in ("user", "parent")]
    stops = _entries(morning, session, "stop")
    return [stop for stop in stops if any(stop.at - 0.001 <= at <= stop.done_at + 2 for at in stopped)]


def _unwanted(session, morning):
    """Why calls of the task were paid for that should not have been."""
    members = {log.session for log in morning.logs[session]}
    paid = [request for request in morning.requests if request.session in members and not request.refused]
    bans = [
        *_entries(morning, session, "hold", "fork of waiting"),
        *(stop for stop in _stops(session, morning) if stop.text == "paused"),
    ]
    lifts = _entries(morning, session, "prompt", "resume")
    for ban in bans:
        until = min((lift.at for lift in lifts if lift.at > ban.done_at), default=float("inf"))
        late = [request for request in paid if ban.done_at < request.at < until]
        # One call of each session may have passed the gate just before the ban.
        if any(count > 1 for count in Counter(request.session for request in late).values()):
            yield f"after {ban.what}"
    # Each word from the user, and each new fall to critical, earns the steps of one handoff.
    renewals = [entry.at for entry in morning.diary if entry in lifts or entry.what in MISHAPS_OF["balance"]]
    told = Counter(sum(at < request.at for at in renewals) for request in paid if is_told_critical(request))
    if any(count > HANDOFF_STEPS for count in told.values()):
        yield "beyond the steps of a handoff"


def _is_right(task, morning):
    """Whether what `status` gives as the reason is true of this night."""
    happened = {entry.what for entry in morning.diary}
    match task.wait:
        case "top_up":
            return task.kind == "balance" and morning.balance <= CRITICAL_AT
        case "held_user":
            moves = _entries(morning, task.session, "hold", "resume")
            return bool(moves) and moves[-1].what == "hold"
        case "held_fork":
            return bool(_entries(morning, task.session, "fork", "fork of waiting"))
        case "held_interrupted":
            return morning.plan.interrupted == "ask" and bool(happened & {"Harness closed", "Harness killed"})
        case "retry" | "reset":
            return task.resume_at is not None and bool(happened.intersection(MISHAPS_OF.get(task.kind, [task.kind])))
    return False
