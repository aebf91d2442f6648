"""A connected Harness process."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from ..protocol.messages import Hello
from ..protocol.routes import Setup

if TYPE_CHECKING:
    from ..protocol.peer import Peer


@dataclass(eq=False)
class Harness:
    """`accounts` maps its readable routes to their account's id; `running` has its sessions that are in a turn."""

    peer: "Peer"
    hello: Hello
    setup: Setup | None = None
    accounts: dict[str, str] = field(default_factory=dict)
    running: set[str] = field(default_factory=set)
