"""The Harness's pages that are open: each is sent its view when that changes, and sends back the user's clicks."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from typing import Annotated, assert_never

from msgspec import Meta, Struct

from ..base.errors import GaugeError
from ..base.language import Words
from ..base.text import one_line
from ..settings.file import change_settings
from ..tasks.facts import Name
from ..views.page import Banner, Deed, Figure, banner, figure, stopped_figure
from ..views.page_section import Section, is_in_form, section, stopped_section
from ..views.phrases import Phrases
from ..views.status import Status
from .actions import Actions
from .harnesses import Harness
from .offers import fallback_problems
from .page_address import find_address
from .state import State

MAX_WATCHED = 200


class Watch(Struct, frozen=True):
    """Whether a page of the Harness is in sight, and the sessions on show, each with its route if it has one."""

    is_open: bool
    sessions: Annotated[dict[Name, Name], Meta(max_length=MAX_WATCHED)] = {}


class PageView(Struct, frozen=True):
    """The figures and banners are by session. `usual_figure` stands in for all figures while the app is away.

    `unanswered` is what the page says of a click that did not reach the app.
    """

    section: Section
    unanswered: str
    figures: dict[str, Figure | None] = {}
    banners: dict[str, Banner] = {}
    usual_figure: Figure | None = None


class DeedResult(Struct, frozen=True):
    """Why a deed was refused, or nothing if it was done."""

    refusal: str = ""


@dataclass
class _Audience:
    sessions: dict[str, str]
    last_sent: PageView | None = None


def stopped_view(words: Words) -> PageView:
    """What the plugin shows while the app is away."""
    return PageView(stopped_section(words), words("page.unanswered"), usual_figure=stopped_figure(words))


class Pages:
    def __init__(
        self, state: State, actions: Actions, current_status: Callable[[], Status], clock: Callable[[], datetime]
    ) -> None:
        self._state, self._actions, self._current_status, self._clock = state, actions, current_status, clock
        self._audiences: dict[Harness, _Audience] = {}

    @property
    def are_open(self) -> bool:
        return bool(self._audiences)

    async def address(self, session: str | None) -> str:
        """The URL that opens the page, at a session if one is named. It is a secret: hand it only to a browser."""
        return await find_address(self._state, session)

    def watch(self, harness: Harness, watch: Watch) -> None:
        if watch.is_open:
            self._audiences[harness] = _Audience(watch.sessions)
            self.show(self._current_status())
        else:
            self.leave(harness)

    def leave(self, harness: Harness) -> None:
        self._audiences.pop(harness, None)

    def show(self, status: Status) -> None:
        for harness, audience in self._audiences.items():
            view = self._view(harness, audience.sessions, status)
            if view != audience.last_sent:
                audience.last_sent = view
                harness.peer.notify("page_view", view)

    async def carry_out(self, deed: Deed) -> DeedResult:
        """The new view is sent before the answer, so that a field never shows its old value again."""
        try:
            await self._do(deed)
        except GaugeError as error:
            is_about_field = error.setting == deed.target and error.place is None
            return DeedResult(self._state.words.error(error, beside_field=is_about_field))
        except OSError as error:
            return DeedResult(self._state.words.error(GaugeError("system", cause=error)))
        self.show(self._current_status())
        return DeedResult()

    async def _do(self, deed: Deed) -> None:
        actions, target = self._actions, deed.target
        match deed.action:
            case "resume":
                actions.resume(target)
            case "resume_on":
                await actions.resume_on(target, deed.value)
            case "hold":
                actions.hold(target)
            case "forget":
                actions.forget(target)
            case "dismiss":
                actions.dismiss(target)
            case "top_up":
                actions.top_up(target)
            case "refresh":
                await actions.refresh(target)
            case "set":
                if not is_in_form(target):
                    raise GaugeError("not_in_page", name=one_line(target, 60))
                change_settings(self._state.home.config, {target: deed.value})
            case _:
                assert_never(deed.action)

    def _view(self, harness: Harness, sessions: dict[str, str], status: Status) -> PageView:
        state = self._state
        phrases = Phrases(state.words, self._clock())
        accounts = {account.id: account for account in status.accounts}
        figures = {}
        for session, route in sessions.items():
            account = accounts.get(harness.accounts.get(route, "")) if route else status.worst
            currency = (account and account.currency) or status.limits.currency
            figures[session] = figure(
                account, state.accounts.spent_by(session, currency), currency, status, phrases, session
            )
        waiting = {task.session: task for task in status.tasks if task.session in sessions}
        banners = {
            one.session: shown
            for one in status.sessions
            if one.session in sessions and (shown := banner(one, waiting.get(one.session), status, phrases))
        }
        form = section(status, state.settings, phrases, list(fallback_problems(state)))
        return PageView(form, state.words("page.unanswered"), figures, banners)
