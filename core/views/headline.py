"""The one sentence for a glance. It names what the user must do first."""

from typing import NamedTuple

from ..base.language import Words
from ..base.money import show
from .account_status import AccountStatus
from .status import SessionStatus, Status


class Headline(NamedTuple):
    """`fix` names the action that helps most, under `[fix]` in the translations. It acts on `account` or `session`."""

    text: str
    fix: str | None = None
    account: AccountStatus | None = None
    is_fine: bool = False
    session: SessionStatus | None = None


class _Situation(NamedTuple):
    key: str
    fix: str | None = None
    account: AccountStatus | None = None
    session: SessionStatus | None = None


def headline(status: Status, words: Words) -> Headline:
    key, fix, account, session = _for_the_user(status) or _for_the_record(status)
    first = words(
        f"headline.{key}",
        name=account and account.name,
        amount=show(status.limits.spent_today, status.limits.currency),
        features=", ".join(words(f"feature.{name}") for name in status.features_off),
        count=len(_needing_user(status, key)),
    )
    is_closed = key != "closed" and any(task.is_harness_closed and task.state != "held" for task in status.tasks)
    rest = tallies(status, words, but=key)
    if key == "ok":
        states = [session.state for session in status.sessions]
        rest += [
            words(f"tally.{state}", count=states.count(state)) for state in ("finished", "running") if state in states
        ]
    if fix == "top_up" and not (account and account.top_up_url):
        fix = "refresh"
    text = " · ".join([first, *([words("tally.closed")] if is_closed else []), *rest])
    return Headline(text, fix, account, key == "ok", session)


def tallies(status: Status, words: Words, *, but: str = "") -> list[str]:
    """How many tasks stand still, by what they wait for."""
    counts = {state: len(_needing_user(status, state)) for state in ("needs_you", "failed") if state != but}
    held = sum(task.state == "held" and task.wait != "held_failed" for task in status.tasks)
    counts |= {"waiting": sum(task.state != "held" for task in status.tasks), "held": held}
    return [words(f"tally.{name}", count=count) for name, count in counts.items() if count]


def empty_wallets(status: Status) -> list[AccountStatus]:
    """Those that are in use and have run out, or that have too little for a task that waits on them."""
    awaited = {task.account for task in status.waiting if task.wait == "top_up"}
    wallets = (account for account in status.accounts if not account.windows)
    return [one for one in wallets if one.id in awaited or (one.in_use and one.level == "critical")]


def _needing_user(status: Status, state: str) -> list[SessionStatus]:
    return [session for session in status.sessions if session.needs_user and session.state == state]


def _shortage(wallet: AccountStatus, status: Status) -> str:
    """The key of the headline for a wallet that keeps work from going on."""
    if wallet.stopped_early:
        return "stopped_early" if status.at_work else "too_little"
    return "critical" if wallet.level == "critical" else "too_little"


def _for_the_user(status: Status) -> _Situation | None:
    """Work that stands still until the user acts."""
    waits = {task.wait for task in status.tasks}
    if not status.plugin_installed and not status.harnesses:
        return _Situation("no_plugin", "install")
    if wallets := empty_wallets(status):
        return _Situation(_shortage(wallets[0], status), "top_up", wallets[0])
    for state in ("needs_you", "failed"):
        if sessions := _needing_user(status, state):
            return _Situation(state, "open" if status.harnesses else None, session=sessions[0])
    if waits & {"ready", "closed"}:
        return _Situation("closed")
    if any(task.kind == "cap" for task in status.waiting):
        return _Situation("capped")
    if "held_interrupted" in waits:
        return _Situation("interrupted", "resume_held")
    return _Situation("manual", "resume") if "manual" in waits else None


def _for_the_record(status: Status) -> _Situation:
    """What mends itself, or may soon need the user."""
    worst = status.worst
    if worst and worst.level == "critical":
        return _Situation("plan_used_up", account=worst)
    if any(task.kind == "outage" for task in status.waiting):
        return _Situation("outage", "resume")
    if status.features_off:
        return _Situation("features_off")
    if worst and worst.level == "low":
        return _Situation("low", None if worst.windows else "top_up", worst)
    if running_out := [account for account in status.accounts if account.running_out]:
        return _Situation("running_out", "top_up", running_out[0])
    if status.limits.alarms and status.at_work:
        return _Situation("alarm", "hold")
    if worst and worst.level == "unknown":
        return _Situation("unknown", "refresh" if status.harnesses else "add_key", worst)
    if any(task.state != "resuming" for task in status.tasks):
        return _Situation("paused", "resume" if status.waiting else "resume_held" if status.held else None)
    if status.problems and status.accounts:
        return _Situation("problem")
    if worst is None:
        return _Situation("no_account" if status.harnesses else "no_harness", "add_key")
    return _Situation("ok")
