"""Shows each status through a tray back end, touching only what has changed."""

from collections.abc import Callable
from datetime import UTC, datetime

from msgspec.structs import replace

from dsh_gauge.core.base.language import words_for
from dsh_gauge.core.views.menu import build_menu
from dsh_gauge.core.views.notices import notices
from dsh_gauge.core.views.phrases import Phrases
from dsh_gauge.core.views.status import Status

from .backend import Backend
from .look import look, tooltip

# Changes that come together are told together, and one that is undone at once is not told at all.
GROUP_SECONDS = 2.0
AGE_SECONDS = 30.0


class Presenter:
    """Every method runs on the back end's thread."""

    def __init__(self, backend: Backend, first: Status) -> None:
        self._backend = backend
        self._status = first
        # Waiting tasks and problems are news at a start. Levels and holds were told before the app last stopped.
        self._told = replace(first, tasks=tuple(task for task in first.tasks if task.state == "held"), problems=())
        self._shown: dict[str, object] = {}
        self._will_tell = False
        self.show(first)
        self._keep_ages_true()

    def show(self, status: Status) -> None:
        self._status = status
        phrases = self._phrases()
        self._update(self._backend.set_icon, look(status))
        self._update(self._backend.set_tooltip, tooltip(status, phrases))
        self._update(self._backend.set_menu, build_menu(status, phrases))
        if not self._will_tell and status is not self._told:
            self._will_tell = True
            self._backend.post(self._tell, GROUP_SECONDS)

    def _update(self, setter: Callable[..., None], value: object) -> None:
        if self._shown.get(setter.__name__) != value:
            self._shown[setter.__name__] = value
            setter(value)

    def _tell(self, *, patient: bool = True) -> None:
        if patient and any(task.wait == "checking" for task in self._status.tasks):
            # The reading that is under way will say what the task waits for.
            self._backend.post(lambda: self._tell(patient=False), GROUP_SECONDS)
            return
        phrases = self._phrases()
        found = notices(self._told, self._status, phrases)
        self._told, self._will_tell = self._status, False
        if found:  # A second notification would replace the first on most desktops.
            lines = [
                found[0].body,
                *(phrases.words("common.labelled", label=title, text=body) for title, body in found[1:3]),
            ]
            self._backend.notify(found[0].title, "\n".join(lines))

    def _keep_ages_true(self) -> None:
        self.show(self._status)
        self._backend.post(self._keep_ages_true, AGE_SECONDS)

    def _phrases(self) -> Phrases:
        return Phrases(words_for(self._status.language), datetime.now(UTC))
