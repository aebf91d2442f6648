"""Shows each status through a tray back end, touching only what has changed."""

import logging
from collections.abc import Callable
from datetime import UTC, datetime

from dsh_gauge.core.base.language import words_for
from dsh_gauge.core.views.menu import Action, build_menu
from dsh_gauge.core.views.notice import Notice
from dsh_gauge.core.views.phrases import Phrases
from dsh_gauge.core.views.status import Status

from .backend import Backend
from .look import look, tooltip

AGE_SECONDS = 30.0

log = logging.getLogger(__name__)


class Presenter:
    """Every method runs on the back end's thread."""

    def __init__(self, backend: Backend, first: Status) -> None:
        self._backend = backend
        self._status = first
        self._shown: dict[str, object] = {}
        self._keep_ages_true()

    def show(self, status: Status) -> None:
        self._status = status
        phrases = self._phrases()
        self._update(self._backend.set_icon, look(status))
        self._update(self._backend.set_tooltip, tooltip(status, phrases))
        self._update(self._backend.set_menu, build_menu(status, phrases))

    def _update(self, setter: Callable[..., None], value: object) -> None:
        """A part that fails keeps no other from being shown, and is tried again the next time."""
        if self._shown.get(setter.__name__) == value:
            return
        self._shown.pop(setter.__name__, None)
        try:
            setter(value)
        except Exception:
            log.exception("The tray failed in %s", setter.__name__)
        else:
            self._shown[setter.__name__] = value

    def tell(self, notices: list[Notice], on_click: Action) -> None:
        """A tray's second notification would replace its first, so they go as one."""
        words = self._phrases().words
        more = (words("common.labelled", label=notice.title, text=notice.body) for notice in notices[1:3])
        self._backend.notify(notices[0].title, "\n".join([notices[0].body, *more]), on_click)

    def _keep_ages_true(self) -> None:
        self._backend.post(self._keep_ages_true, AGE_SECONDS)
        self.show(self._status)

    def _phrases(self) -> Phrases:
        return Phrases(words_for(self._status.language), datetime.now(UTC))
