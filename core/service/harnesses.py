"""The Harness processes that are connected."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from difflib import get_close_matches
from typing import TYPE_CHECKING

from ..base.errors import GaugeError
from ..base.text import one_line
from ..protocol.messages import Hello
from ..protocol.routes import Setup
from ..tasks.facts import SCRIPT_PROFILES, Call, Choice, Place

if TYPE_CHECKING:
    from ..protocol.peer import Peer


@dataclass(eq=False)
class Harness:
    peer: "Peer"
    hello: Hello
    setup: Setup | None = None
    # The id of the account behind each route that can be read.
    accounts: dict[str, str] = field(default_factory=dict)
    # The sessions that are making calls.
    running: set[str] = field(default_factory=set)
    # The calls that wait at the gate, by root session and then by session.
    paused: dict[str, dict[str, Call]] = field(default_factory=dict)
    # The context window of each model, by route.
    windows: dict[str, dict[str, int]] = field(default_factory=dict)
    missing: tuple[str, ...] = ()

    @property
    def has_user(self) -> bool:
        """Whether people work in it, as opposed to a script's run."""
        return self.setup is not None and self.setup.resumable and self.hello.profile not in SCRIPT_PROFILES

    def window_of(self, choice: Choice) -> int:
        """Raises `GaugeError` for a route or a model that this Harness does not have."""
        usable = [route for route, models in self.windows.items() if models]
        if choice.route not in usable:
            raise GaugeError("unknown_route", route=one_line(choice.route, 60), known=", ".join(usable[:10]))
        models = self.windows[choice.route]
        if choice.model not in models:
            known = ", ".join(get_close_matches(choice.model, models, 5, 0))
            raise GaugeError("unknown_model", route=choice.route, model=one_line(choice.model, 60), known=known)
        return models[choice.model]

    def pause(self, call: Call) -> None:
        self.paused.setdefault(call.root, {})[call.session] = call

    def release(self, root: str, session: str) -> None:
        calls = self.paused.get(root, {})
        calls.pop(session, None)
        if not calls:
            self.paused.pop(root, None)


class Harnesses:
    def __init__(self) -> None:
        self._all: list[Harness] = []

    def __iter__(self) -> Iterator[Harness]:
        return iter(self._all)

    def add(self, harness: Harness) -> None:
        self._all.append(harness)

    def remove(self, harness: Harness) -> None:
        self._all.remove(harness)

    def at(self, place: Place) -> Harness | None:
        """The one that a task runs in, or last ran in. While the plugin is replaced, that is the newer link."""
        return next((harness for harness in reversed(self._all) if harness.hello.boot == place.boot), None)

    def able_to_wake(self, place: Place) -> list[Harness]:
        """Those of the task's profile, and first the one that it ran in."""
        able = (h for h in self._all if h.hello.profile == place.profile and h.setup and h.setup.resumable)
        return sorted(able, key=lambda harness: harness.hello.boot != place.boot)

    def serving(self, place: Place) -> Harness | None:
        """The one that runs a task, or else one that could open it."""
        return self.at(place) or next(iter(self.able_to_wake(place)), None)

    def paused_sessions(self, root: str, place: Place, route: str) -> list[str]:
        harness = self.at(place)
        calls = harness.paused.get(root, {}) if harness else {}
        return [session for session, call in calls.items() if call.route == route]
