"""The agent's tools and the slash commands."""

from collections.abc import Callable
from datetime import datetime

from ..base.errors import GaugeError
from ..protocol.messages import Command, ToolCall
from ..views.phrases import Phrases
from ..views.status import LIMITS, Status
from .actions import Actions
from .harnesses import Harness
from .state import State

# A model pays for every line that it is shown.
MAX_LISTED = 20


class Tools:
    def __init__(
        self, state: State, actions: Actions, status: Callable[[], Status], clock: Callable[[], datetime]
    ) -> None:
        self._state, self._actions, self._status, self._clock = state, actions, status, clock

    async def tool(self, harness: Harness, call: ToolCall) -> dict[str, object]:
        """The tool's data, with its readable form as `card`."""
        if call.name == "check_balance":
            return await self._check_balance(harness.accounts.get(call.route))
        words = self._state.words
        try:
            match call.action:
                case "resume_now":
                    sessions = self._actions.resume(call.target or None, "model")
                    return {"card": self._resumed(sessions), "resumed": sessions}
                case "forget" if not call.prompted:
                    raise GaugeError("forget_unasked")
                case "forget":
                    self._actions.forget(call.target or call.session)
                    return {"card": words("cli.forgotten"), "forgotten": call.target or call.session}
                case "status":
                    status = self._status()
                    card = self._phrases().task_list(status, MAX_LISTED)
                    return {"card": card, "tasks": status.tasks[:MAX_LISTED], "next_reset": status.next_reset}
            raise GaugeError("choice", value=call.action, options="status, resume_now, forget")
        except GaugeError as error:
            return {"card": words.error(error), "error": error.key}

    async def command(self, command: Command) -> str:
        words, argument = self._state.words, command.input.strip().lower()
        if command.name == "balance":
            await self._actions.refresh(None)
            phrases, accounts = self._phrases(), self._status().accounts
            # The page shows only the first line until it is expanded.
            summary = " | ".join(map(phrases.account_line, accounts))
            return "\n".join([summary, *map(phrases.card, accounts)]) if accounts else words("headline.no_account")
        if argument == "now":
            return self._resumed(self._actions.resume(None, typed_in=command.session))
        return words("agent.resume_usage") if argument else self._phrases().task_list(self._status(), MAX_LISTED)

    async def _check_balance(self, name: str | None) -> dict[str, object]:
        if name:
            await self._actions.refresh(name)
        words = self._state.words
        account = next((account for account in self._status().accounts if account.id == name), None)
        if account is None or account.problem:
            cause = account.problem if account else words("problem.no_adapter")
            return {"status": "unreadable", "cause": cause, "card": words("agent.unreadable", cause=cause)}
        return {
            "status": "ready",
            "card": self._phrases().card(account),
            "totals": {wallet.currency: wallet.total for wallet in account.wallets},
            **{
                key: getattr(account, key)
                for key in ("name", "level", "currency", "total", "wallets", "windows", "estimate")
            },
        }

    def _resumed(self, sessions: list[str]) -> str:
        words = self._state.words
        resumed = set(sessions)
        limited = [task for task in self._status().tasks if task.session in resumed and task.wait in LIMITS]
        going = words("cli.resuming", count=len(sessions) - len(limited)) if sessions else words("cli.nothing_waits")
        return words.join([going, *dict.fromkeys(words("cli.but", why=task.why) for task in limited)])

    def _phrases(self) -> Phrases:
        return Phrases(self._state.words, self._clock())
