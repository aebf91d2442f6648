"""From the app's state to the `Status` that every face shows."""

import shlex
from datetime import datetime

from msgspec.structs import replace

from .. import VERSION
from ..base.errors import Problem
from ..base.home import Home
from ..storage import outbox
from ..storage.store import Store
from ..tasks.schedule import next_reset
from ..tasks.task import Task
from ..tasks.timing import MARGIN, Wait
from ..views.status import HarnessStatus, Status, TaskStatus
from .account_report import account_statuses
from .state import State


def build_status(state: State, waits: dict[str, Wait], now: datetime) -> Status:
    tasks = sorted(state.ledger.tasks.values(), key=lambda task: (task.state == "held", task.since))
    task_views = tuple(_task_status(state, task, waits[task.session], now) for task in tasks)
    return Status(
        running=True,
        accounts=account_statuses(state, {view.account for view in task_views if view.state != "held"}, now),
        tasks=task_views,
        harnesses=tuple(HarnessStatus(h.hello.profile, h.hello.pid, h.hello.plugin) for h in state.harnesses),
        next_reset=next_reset(now, state.settings.resume.reset_hours),
        version=VERSION,
        language=state.words.language,
        auto_resume=state.settings.resume.enabled,
        notifications=state.settings.notifications,
        plugin_installed=state.installation.has_plugin,
        first_start=state.files.is_first_start,
        old_plugins=state.installation.old_plugins,
        problems=_problems(state),
        resumed=state.ledger.resumed,
        failed=state.ledger.failed,
    )


def stored_status(home: Home, now: datetime) -> Status:
    """What is on disk, the outbox included, for when the app is stopped."""
    with Store.reader(home.database) as store:
        endings = outbox.read(home.outbox)[0].values()
        state = State(home, store.in_memory() if endings else store)
        state.load_files()
        state.ledger.take_endings(endings, now)
        for account in state.accounts.by_id.values():
            account.lose_source(Problem("app_stopped"), now)
        waits = {
            name: Wait("stopped") if not wait.why.startswith("held") else wait
            for name, wait in state.waits(now).items()
        }
        return replace(build_status(state, waits, now), running=False, first_start=False)


def _problems(state: State) -> tuple[str, ...]:
    too_old = [state.words("agent.unsupported") for harness in state.harnesses if not harness.hello.supported]
    return tuple(dict.fromkeys([*map(state.words.error, state.problems.all()), *too_old]))


def _task_status(state: State, task: Task, wait: Wait, now: datetime) -> TaskStatus:
    words, account = state.words, state.account_of(task)
    why = "resuming" if wait.why == "go" else wait.why
    timed = wait.until if why in ("reset", "hours", "retry") else None
    if timed and why == "hours":
        timed -= MARGIN  # The hour is what the user set.
    one_shot = task.held_by == "one_shot"
    return TaskStatus(
        session=task.session,
        title=task.place.title,
        route=task.place.route,
        kind=task.kind,
        state=task.state,
        reason=task.reason if task.cause == "refusal" else words(f"task.{task.cause}"),
        parked_at=task.parked_at.replace(microsecond=0),
        resume_at=timed and timed.replace(microsecond=0),
        attempts=task.attempts,
        wait=why,
        why=words(f"wait.{why}", at=timed and words.clock(timed, now), count=task.attempts),
        folder=task.place.cwd,
        profile=task.place.profile,
        account=account.record.id if account else None,
        brief=task.is_brief,
        command=f"dsh headless --session-id {shlex.quote(task.session)} continue" if one_shot else None,
    )
