"""The methods that a Harness's plugin may call."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

from ..base.text import one_line
from ..protocol.messages import Archived, Command, Nothing, Replied, ToolCall, Whereabouts
from ..protocol.peer import Method, Peer
from ..protocol.routes import Setup
from ..tasks.facts import Call, Report
from ..tasks.task import Ended
from .harnesses import Harness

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
        state.tasks.take_report(report, app.clock())
        after = state.tasks.by_session.get(report.session)
        if after and after.waits and not (before and before.typed == after.typed and before.opening == after.opening):
            app.actions.read_before_asking(report.session)
        if report.ending:
            app.waker.retry_now(report.session)
        app.changed(soon=any(task and task.waits for task in (before, after)) or report.fork_of is not None)

    def replied(_: Peer, reply: Replied) -> None:
        gatekeeper.take_reply(reply.where)
        where, settings = reply.where, state.settings.balance
        if account := state.accounts.by_id.get(harness.accounts.get(where.route, "")):
            before = account.known_level(settings)
            title = one_line(reply.title, 80)
            state.accounts.take_reply(account, where.session, where.root, title, reply.model, reply.usage, app.clock())
            app.changed(soon=account.known_level(settings) != before)

    def archived(_: Peer, report: Archived) -> None:
        state.tasks.commit(report.sessions, lambda _: Ended("archived"), app.clock())
        app.changed()

    return {
        "setup": Method(Setup, setup),
        "report": Method(Report, report),
        "posted": Method(Nothing, lambda _, __: app.drain()),
        "gate": Method(Call, lambda _, call: gatekeeper.ask(harness, call)),
        "answering": Method(Whereabouts, lambda _, where: gatekeeper.begin_answer(where)),
        "replied": Method(Replied, replied),
        "left": Method(Whereabouts, lambda _, where: gatekeeper.leave(harness, where)),
        "archived": Method(Archived, archived),
        "tool": Method(ToolCall, lambda _, call: app.tools.tool(harness, call)),
        "command": Method(Command, lambda _, command: app.tools.command(command)),
    }
