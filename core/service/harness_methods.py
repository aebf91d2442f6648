"""The methods that a Harness's plugin may call."""

from collections.abc import Awaitable, Mapping
from typing import TYPE_CHECKING

from ..protocol.messages import Archived, Catalogue, Command, Nothing, ToolCall, Whereabouts
from ..protocol.peer import Method, Peer
from ..protocol.routes import Setup
from ..tasks.facts import Call, Report, Spent
from ..tasks.task import Ended
from ..views.page import Deed
from .harnesses import Harness
from .intake import take_report, take_spent
from .pages import Watch

if TYPE_CHECKING:
    from .app import App


def harness_methods(app: "App", harness: Harness) -> Mapping[str, Method]:
    state, gatekeeper = app.state, app.gatekeeper

    def setup(_: Peer, report: Setup) -> None:
        harness.setup = report
        app.waker.retry_now()
        app.poller.find_sources()

    def report(_: Peer, report: Report) -> None:
        if report.order > state.tasks.last_order(report.opening) + 1:
            app.drain()  # An earlier one did not come this way.
        before = state.tasks.by_session.get(report.session)
        take_report(state, report, app.clock())
        after = state.tasks.by_session.get(report.session)
        if after and after.waits and not (before and before.typed == after.typed and before.opening == after.opening):
            app.actions.read_before_asking(report.session)
        if report.ending:
            app.waker.retry_now(report.session)
        app.changed()

    def spent(_: Peer, spent: Spent) -> Awaitable[bool]:
        account, settings = state.account_at(spent.place, spent.place.route), state.settings.balance
        level = account and account.known_level(settings)
        take_spent(state, spent, app.clock())
        if spent.is_whole and spent.purpose is None:
            gatekeeper.take_reply(Whereabouts(spent.session, spent.root, spent.place.route))
            app.mover.take_reply(spent.session, spent.place.route, spent.place.model)
        # Paused calls may have been waiting to hear what this one cost.
        is_awaited = any(other.paused for other in state.harnesses)
        app.changed(soon=is_awaited or level != (account and account.known_level(settings)))
        return app.saved()

    def catalogue(_: Peer, report: Catalogue) -> None:
        harness.windows, harness.missing = report.windows, report.missing
        app.changed()

    def archived(_: Peer, report: Archived) -> None:
        state.tasks.commit(report.sessions, lambda _: Ended("archived"), app.clock())
        for session in report.sessions:
            state.outcomes.drop(session)
        app.changed()

    return {
        "setup": Method(Setup, setup),
        "report": Method(Report, report),
        "posted": Method(Nothing, lambda _, __: app.drain()),
        "gate": Method(Call, lambda _, call: gatekeeper.ask(harness, call)),
        "answering": Method(Whereabouts, lambda _, where: gatekeeper.begin_answer(where)),
        "spent": Method(Spent, spent),
        "flying": Method(Call, lambda _, call: gatekeeper.count_call_in_flight(harness, call)),
        "catalogue": Method(Catalogue, catalogue),
        "left": Method(Whereabouts, lambda _, where: gatekeeper.leave(harness, where)),
        "archived": Method(Archived, archived),
        "tool": Method(ToolCall, lambda _, call: app.tools.tool(harness, call)),
        "command": Method(Command, lambda _, command: app.tools.command(command)),
        "page_watch": Method(Watch, lambda _, watch: app.pages.watch(harness, watch)),
        "page_deed": Method(Deed, lambda _, deed: app.pages.carry_out(deed)),
    }
