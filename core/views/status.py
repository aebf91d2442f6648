"""The one value that the icon, menu, window, command line and slash commands all show.

It is also the output of `status --json`, so fields may be added but not renamed or removed.
"""

from datetime import datetime
from decimal import Decimal

from msgspec import Struct

from ..accounts.levels import SEVERITY
from ..base.money import ZERO, Currency
from ..tasks.blockers import Kind
from ..tasks.outcomes import State
from ..tasks.task import LEFT_BY_RESUME_ALL
from .account_status import AccountStatus

# Waits that the user's own limits impose. Resume now ends them only for the task that it names.
LIMITS = ("capped", "midnight", "off_peak")


class Offer(Struct, frozen=True):
    """Another route that can take a task. `to` is `ROUTE/MODEL`, and `label` adds the likely cost of the move."""

    to: str
    label: str


class TaskStatus(Struct, frozen=True):
    """`wait` is a code for why it waits, and `why` says the same in the user's language."""

    session: str
    title: str
    route: str
    kind: Kind
    state: str
    reason: str
    parked_at: datetime
    resume_at: datetime | None
    attempts: int
    wait: str
    why: str
    folder: str = ""
    profile: str = ""
    account: str | None = None
    brief: bool = False
    command: str | None = None
    # Its turn is alive at the gate. Otherwise it is parked, and a message will wake it.
    paused: bool = False
    is_harness_closed: bool = False
    offers: tuple[Offer, ...] = ()
    # When the wait began. `parked_at` is its latest stop.
    since: datetime | None = None

    @property
    def is_set_aside(self) -> bool:
        """It waits for the user's own reasons, so whatever stopped it at first may be long over."""
        return self.wait in ("held_user", "held_fork")

    @property
    def name(self) -> str:
        return self.title or self.session


class SessionStatus(Struct, frozen=True):
    """Any task of the last day. `cost` is all that its session has spent, and `since` when it got its `state`."""

    session: str
    title: str
    state: State
    detail: str
    cost: Decimal
    currency: Currency
    since: datetime
    started_at: datetime
    needs_user: bool = False
    # The user has not typed in it for a while, or had not when it ended.
    is_unattended: bool = False
    is_over: bool = False
    # Those of its calls that have no price, as on a plan.
    tokens: int = 0

    @property
    def name(self) -> str:
        return self.title or self.session


class LimitsStatus(Struct, frozen=True):
    """A cap of 0 is off. `alarms` is how often the alarm has rung today, and `uncounted` the routes no cap counts."""

    currency: Currency = "CNY"
    spent_today: Decimal = ZERO
    task: Decimal = ZERO
    day: Decimal = ZERO
    alarms: int = 0
    uncounted: tuple[str, ...] = ()


class HarnessStatus(Struct, frozen=True):
    profile: str
    pid: int
    plugin: str = ""


class Status(Struct, frozen=True):
    running: bool
    accounts: tuple[AccountStatus, ...]
    tasks: tuple[TaskStatus, ...]
    harnesses: tuple[HarnessStatus, ...]
    next_reset: datetime
    version: str = ""
    language: str = "en"
    auto_resume: bool = True
    notifications: bool = True
    plugin_installed: bool = True
    first_start: bool = False
    old_plugins: tuple[str, ...] = ()
    problems: tuple[str, ...] = ()
    # Their names are under `[feature]` in the translations.
    features_off: tuple[str, ...] = ()
    # A task runs or is due soon, and the user wants the machine kept awake for that.
    keeps_awake: bool = False
    sessions: tuple[SessionStatus, ...] = ()
    limits: LimitsStatus = LimitsStatus()
    # When the window last showed the user what had happened.
    looked_at: datetime | None = None

    def is_new(self, session: SessionStatus) -> bool:
        """Whether it has ended since the user last looked."""
        return session.is_over and (self.looked_at is None or session.since > self.looked_at)

    @property
    def worst(self) -> AccountStatus | None:
        """The account that the icon follows."""
        in_use = (account for account in self.accounts if account.in_use)
        return max(in_use, key=lambda account: (SEVERITY[account.level], -account.fill), default=None)

    @property
    def at_work(self) -> tuple[SessionStatus, ...]:
        return tuple(session for session in self.sessions if session.state == "running")

    @property
    def held(self) -> tuple[TaskStatus, ...]:
        """The held tasks that `resume --all` would start."""
        held = (task for task in self.tasks if task.state == "held")
        return tuple(task for task in held if task.wait.removeprefix("held_") not in LEFT_BY_RESUME_ALL)

    @property
    def waiting(self) -> tuple[TaskStatus, ...]:
        """The tasks that Resume now would start."""
        return tuple(task for task in self.tasks if task.state == "waiting")
