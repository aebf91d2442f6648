"""What is kept about a session from one task to the next: what it has spent, and where it has been moved."""

from datetime import date, datetime
from decimal import Decimal

from msgspec import Struct
from msgspec.structs import replace

from .facts import Choice, Report, has_typed_since
from .task import Wait

# Amounts by account, in CNY at the table's prices. A price that is learned later then corrects them too.
Tab = dict[str, Decimal]


class Detour(Struct, frozen=True, omit_defaults=True):
    """The session runs on another model than its own. `left` has the wait that it left behind on each route."""

    home: Choice
    left: dict[str, Wait]
    # The user chose the present model with Continue on, so it needs no place in `resume.fallback`.
    is_chosen: bool = False

    def is_home(self, route: str, model: str) -> bool:
        return (route, model) == (self.home.route, self.home.model)


class Standing(Struct, frozen=True, omit_defaults=True):
    # The spend since the user last typed in the session or resumed it.
    tab: Tab = {}
    # What its last step cost, in CNY. The next is likely to cost as much.
    last_step: Decimal = Decimal(0)
    # The day on which Resume now granted it one more day's cap, that cap in CNY, and what it has spent of that.
    granted_on: date | None = None
    granted_cap: Decimal = Decimal(0)
    grant_tab: Tab = {}
    # Resume now lets it work until the end of this peak.
    peak_waived_until: datetime | None = None
    detour: Detour | None = None
    # The counts of the last report.
    opening: str = ""
    typed: int = 0
    picks: int = 0


def after_report(standing: Standing, report: Report) -> Standing:
    """A typed prompt renews the task's cap, and a model that the user picks is the session's own from then on."""
    picks = standing.picks if standing.opening == report.opening else 0
    return replace(
        standing,
        tab={} if has_typed_since(standing, report) else standing.tab,
        detour=None if report.picks > picks else standing.detour,
        opening=report.opening,
        typed=report.typed,
        picks=report.picks,
    )


def after_spending(standing: Standing, account: str, amount: Decimal) -> Standing:
    def added(tab: Tab) -> Tab:
        return tab | {account: tab.get(account, Decimal(0)) + amount}

    return replace(
        standing, tab=added(standing.tab), grant_tab=added(standing.grant_tab) if standing.granted_on else {}
    )


def after_move(standing: Standing, own: Choice, wait: Wait, *, is_chosen: bool = False) -> Standing:
    """Leaving a route again counts as a failed try on it, so the session waits longer before it next goes back."""
    detour = standing.detour or Detour(own, {})
    before = detour.left.get(wait.route)
    tries, probes = (before.tries + 1, max(before.probes + 1, wait.probes)) if before else (wait.tries, wait.probes)
    left = replace(wait, tries=tries, probes=probes, trial=None, asked_by=None, hurried=False)
    return replace(standing, detour=Detour(detour.home, detour.left | {wait.route: left}, is_chosen))
