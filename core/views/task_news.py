"""What the user has not yet been told about tasks. A wait is told once when it begins, and once when it ends."""

from collections import defaultdict
from collections.abc import Iterator, Set
from typing import NamedTuple

from ..base.language import Words
from ..tasks.events import Event
from .notice import Notice, name_tasks
from .phrases import Phrases
from .sessions import wait_line
from .status import SessionStatus, Status, TaskStatus


class _Item(NamedTuple):
    """`topic` names a title under `[notice]` in the translations."""

    topic: str
    session: str
    name: str
    detail: str


class TaskNews:
    def __init__(self, first: Status, retells_waits: bool) -> None:
        """Someone who starts the app is reminded of the waits. Holds and outcomes were told before it last stopped."""
        told = [task for task in first.tasks if task.state == "held" or not (retells_waits or task.brief)]
        # The last topic that was told of each wait that still lasts.
        self._told_waits = {task.session: "ready" if task.wait == "ready" else task.state for task in told}
        self._untold_waits = {task.session for task in first.tasks} - self._told_waits.keys()
        self._told_states = {one.session: (one.state, one.since) for one in first.sessions if one.is_over}
        # The user has heard that these tasks went on, and will want to hear of their end too.
        self._followed: set[str] = set()
        self._happened: list[_Item] = []

    def hear(self, event: Event) -> None:
        session, name = event.session, event.title or event.session
        if event.kind.startswith(("parked_", "held_")):
            self._untold_waits.add(session)
            # That it went on is no news once it has stopped again.
            self._happened = [item for item in self._happened if item[:2] != ("resumed", session)]
        elif event.kind not in ("taken_over", "moved_back"):
            self._untold_waits.discard(session)
            was_told = self._told_waits.pop(session, None) is not None
            # A move says all that there is to say about its wait.
            if event.kind == "moved" or (event.kind == "resumed" and was_told):
                self._happened.append(_Item(event.kind, session, name, event.detail))
                self._followed.add(session)

    @property
    def known_waits(self) -> Set[str]:
        """The sessions whose present wait the user has been told of."""
        return self._told_waits.keys() - self._untold_waits

    def untold(self, status: Status, phrases: Phrases, covered: Set[str]) -> Iterator[Notice]:
        """`covered` has the sessions whose wait is told by the notice that their account has run out."""
        waits = self._of_waits(status, phrases.words)
        untold_waits = [item for item in waits if item.topic != "parked" or item.session not in covered]
        outcomes = list(self._of_states(status))
        finished = {item.session for item in outcomes if item.topic == "finished"}
        resumed = {item.session for item in self._happened if item.topic == "resumed"}
        groups: dict[str, list[_Item]] = defaultdict(list)
        for item in (*untold_waits, *self._happened, *outcomes):
            # A task that ends as soon as it goes on is one piece of news.
            is_both = item.session in finished and item.session in resumed
            if not (is_both and item.topic == "resumed"):
                groups["resumed_and_finished" if is_both and item.topic == "finished" else item.topic].append(item)
        for topic, items in groups.items():
            body = name_tasks([(item.name, item.detail) for item in items], phrases.words)
            yield Notice(phrases.words(f"notice.{topic}", count=len(items)), body, items[0].session)

    def mark_told(self, status: Status, words: Words) -> None:
        for item in list(self._of_waits(status, words)):
            self._told_waits[item.session] = item.topic
            self._untold_waits.discard(item.session)
        told = {item.session for item in self._of_states(status)}
        states = {one.session: (one.state, one.since) for one in status.sessions}
        self._told_states = {
            name: state for name, state in states.items() if name in told or self._told_states.get(name) == state
        }
        self._followed &= {one.session for one in status.sessions if not one.is_over}
        self._happened = []

    def _of_waits(self, status: Status, words: Words) -> Iterator[_Item]:
        for task in status.tasks:
            if task.wait == "ready" and self._told_waits.get(task.session) != "ready":
                yield _Item("ready", task.session, task.name, task.why)
            elif task.session in self._untold_waits and (topic := _topic(task)):
                yield _Item(
                    topic,
                    task.session,
                    task.name,
                    task.reason if topic in ("failed", "capped") else wait_line(task, words),
                )

    def _of_states(self, status: Status) -> Iterator[_Item]:
        # A failed resume is told as news of its wait.
        failed_resumes = {task.session for task in status.tasks if task.wait == "held_failed"}
        for one in status.sessions:
            is_new = self._told_states.get(one.session) != (one.state, one.since)
            if is_new and one.session not in failed_resumes and self._is_worth_telling(one):
                yield _Item(one.state if one.state != "failed" else "died", one.session, one.name, one.detail)

    def _is_worth_telling(self, session: SessionStatus) -> bool:
        """Someone who has just typed in a task sees its end for themselves."""
        is_news = session.state == "finished" or (session.needs_user and session.state in ("failed", "needs_you"))
        return is_news and (session.is_unattended or session.session in self._followed)


def _topic(task: TaskStatus) -> str | None:
    """None while there is nothing to say yet, or nothing that the user does not know."""
    if task.state == "held":
        return {"held_user": None, "held_failed": "failed", "held_interrupted": "interrupted"}.get(task.wait, "held")
    if task.brief or task.wait in ("checking", "resuming"):
        return None
    return {"cap": "capped", "outage": "outage"}.get(task.kind, "parked")
