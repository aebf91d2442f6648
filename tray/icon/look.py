"""What the icon shows and what its tooltip says, as functions of the status."""

from typing import Literal, NamedTuple

from dsh_gauge.core.accounts.levels import Level
from dsh_gauge.core.base.text import one_line
from dsh_gauge.core.views.account_status import AccountStatus
from dsh_gauge.core.views.headline import tallies
from dsh_gauge.core.views.phrases import Phrases
from dsh_gauge.core.views.status import Status

# Mid-tones, which stand out on light and dark panels alike.
COLOURS: dict[Level, str] = {"ok": "#22a052", "low": "#e08a00", "critical": "#e03535", "unknown": "#7d838c"}
SIZES = (16, 20, 22, 24, 32, 48, 64)
FILL_STEPS = 8
TOOLTIP_WIDTH = 120
# Each level keeps to its own heights, whatever the thresholds are.
FILLS: dict[Level, range] = {"ok": range(3, 9), "low": range(1, 3), "critical": range(1), "unknown": range(1)}

Badge = Literal["paused", "attention"] | None


class Look(NamedTuple):
    """Equal looks give equal pixels, so the icon is redrawn only when this changes."""

    level: Level = "unknown"
    fill: int = 0
    faded: bool = False
    # A pause sign for tasks that wait, or an exclamation mark when something needs the user.
    badge: Badge = None


BADGES: tuple[Badge, ...] = (None, "paused", "attention")
LOOKS = tuple(
    Look(level, fill, faded, badge)
    for level, fills in FILLS.items()
    for fill in fills
    for faded in (False, True)
    for badge in BADGES
)


def look(status: Status) -> Look:
    worst = status.worst
    badge: Badge = "attention" if any(one.needs_user for one in status.sessions) else "paused" if status.tasks else None
    if worst is None:
        return Look(badge=badge)
    fill = min(FILLS[worst.level], key=lambda step: abs(step - worst.fill * FILL_STEPS))
    return Look(worst.level, fill, worst.stale and worst.level != "unknown", badge)


def tooltip(status: Status, phrases: Phrases) -> str:
    """`DeepSeek ¥1.20 · about 8 min left · 2 tasks waiting`. It names the worst account, and any other that is out."""
    worst, words = status.worst, phrases.words
    if worst is None:
        accounts = [f"dsh-gauge · {words('level.unknown')}"]
    else:
        out = [one for one in status.accounts if one.in_use and one.level == "critical" and one is not worst]
        accounts = [_account_text(one, phrases) for one in (worst, *out)]
    # Where there is too little room, the accounts are cut short and the tasks are not.
    tasks = "".join(f" · {tally}" for tally in tallies(status, words))
    return one_line(" · ".join(accounts), TOOLTIP_WIDTH - len(tasks)) + tasks


def _account_text(account: AccountStatus, phrases: Phrases) -> str:
    if account.level == "unknown":
        return f"{account.name} {phrases.words('level.unknown')}"
    left = phrases.words("account.left", left=phrases.left(account)) if account.windows else phrases.left(account)
    note = phrases.age(account) if account.stale else phrases.time_left(account)
    return " · ".join(filter(None, [f"{account.name} {left}", note]))
