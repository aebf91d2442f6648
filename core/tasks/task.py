"""A parked task."""

import uuid
from datetime import datetime
from typing import Literal

from msgspec import Struct

from ..failures.failure import Kind
from .facts import Pending, Place

State = Literal["waiting", "resuming", "held"]
Holder = Literal["user", "attempts", "age", "one_shot"]
Asker = Literal["person", "model"]
# `refusal`: the provider said no. `handoff`: the model was told `critical`. `guard`: and did not stop.
Cause = Literal["refusal", "handoff", "guard"]


class Task(Struct, frozen=True, omit_defaults=True):
    """One per root session. `since` is the first stop of this wait, and `parked_at` the latest."""

    session: str
    turn: int
    place: Place
    kind: Kind
    cause: Cause
    reason: str
    since: datetime
    parked_at: datetime
    state: State = "waiting"
    held_by: Holder | None = None
    # Resume now was asked for, and has not yet led to a turn.
    asked_by: Asker | None = None
    # The reset that an error stated, and the one that the provider's plan shows.
    reset_at: datetime | None = None
    window_reset_at: datetime | None = None
    # Automatic attempts since the last reply, and the time of the last one.
    attempts: int = 0
    attempted_at: datetime | None = None
    sent_at: datetime | None = None
    # When a resume last failed, and whether the last one ended with no verdict on the account.
    failed_at: datetime | None = None
    cut_short: bool = False
    steps_used: int = 0
    goal: str | None = None
    pending: tuple[Pending, ...] = ()
    dead: tuple[str, ...] = ()

    @property
    def resume_id(self) -> str:
        """The same for every send after one failed turn, so a repeat can be recognised."""
        return str(uuid.uuid5(uuid.NAMESPACE_URL, f"dsh-gauge:{self.session}:{self.turn}"))

    @property
    def is_brief(self) -> bool:
        """Throttling that is expected to pass, and is not worth a notification."""
        return self.kind == "rate" and self.attempts < 3 and self.state != "held"
