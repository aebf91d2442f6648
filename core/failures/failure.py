"""A failure as the Harness reports it."""

from typing import Literal

from msgspec import Struct, field

Kind = Literal["balance", "quota", "rate", "outage", "other"]


class Failure(Struct, frozen=True, omit_defaults=True):
    message: str = ""
    code: str = ""
    status: int | None = None
    retry_after_ms: float | None = field(default=None, name="providerRetryAfterMs")
