"""Why a task may not go on."""

import re
from datetime import datetime
from decimal import Decimal
from typing import ClassVar, Literal, assert_never

from msgspec import Struct

from ..base.money import Currency
from ..base.text import provider_text
from ..failures.failure import Failure
from ..failures.verdict import gist, read_failure
from ..settings import ResumeSettings
from .budget import Scope

Kind = Literal["balance", "quota", "rate", "outage", "interrupted", "cap", "peak", "user"]


class _Blocker(Struct, frozen=True, omit_defaults=True, kw_only=True, tag=str.lower):
    """`reason` is the provider's own sentence, where there is one."""

    kind: ClassVar[Kind]
    reason: str = ""


class Balance(_Blocker, frozen=True):
    """The money has ended, or is about to.

    `refusal`: the provider said no. `handoff`: the model was told `critical` and ended its turn. `guard`: it was
    told, and did not stop. `subagents`: only they are stopped so far, and the root session may still hand off.
    """

    kind = "balance"
    cause: Literal["refusal", "handoff", "guard", "subagents"] = "refusal"


class Quota(_Blocker, frozen=True):
    """A plan's window is used up. `reset_at` is the reset that the error stated."""

    kind = "quota"
    reset_at: datetime | None = None


class Rate(_Blocker, frozen=True):
    kind = "rate"
    reset_at: datetime | None = None


class Outage(_Blocker, frozen=True):
    """The network or the provider is down. It is `billed` if the last reply was cut short after it had begun."""

    kind = "outage"
    billed: bool = False


class Interrupted(_Blocker, frozen=True):
    """The Harness ended in the middle of the work."""

    kind = "interrupted"


class Cap(_Blocker, frozen=True):
    """The next call would pass a spending cap of this `amount`."""

    kind = "cap"
    scope: Scope
    amount: Decimal
    currency: Currency


class Peak(_Blocker, frozen=True):
    """Prices are at their peak, and the user wants work done only outside it."""

    kind = "peak"


class User(_Blocker, frozen=True):
    """The user has held a running task."""

    kind = "user"


Blocker = Balance | Quota | Rate | Outage | Interrupted | Cap | Peak | User
# No cap was reached, but one is set, and the app was not running to count the call.
UNCOUNTED = Cap("task", Decimal(0), "CNY")


def reason_of(failure: Failure) -> str:
    text = gist(failure)
    # Of a gateway's page, only the words are kept.
    return provider_text(re.sub(r"<[^<>]*>", " ", text) if re.search("(?i)<html|<!doctype", text) else text)


def blocker_for(failure: Failure, at: datetime, settings: ResumeSettings, *, billed: bool = False) -> Blocker | None:
    """What a provider's failure makes a task wait for. None means that waiting will not help."""
    verdict, reason = read_failure(failure, at.astimezone(), settings.patterns), reason_of(failure)
    match verdict.kind:
        case "balance":
            return Balance(reason=reason)
        case "quota":
            return Quota(verdict.reset_at, reason=reason)
        case "rate":
            return Rate(verdict.reset_at, reason=reason)
        case "outage":
            return Outage(billed, reason=reason)
        case "other":
            return Quota(reason=reason) if settings.all_errors else None
    assert_never(verdict.kind)
