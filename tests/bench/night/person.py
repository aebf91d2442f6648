"""The user: what they do in the Harness and in dsh-gauge, and their diary of it."""

import time
from contextlib import suppress
from typing import NamedTuple

from dsh_gauge.core.base.errors import GaugeError
from tests.bench.worker import Job


class Entry(NamedTuple):
    """Something that began at `at` and was complete at `done_at`."""

    at: float
    done_at: float
    what: str
    session: str = ""
    text: str = ""
    job: Job | None = None


class Person:
    """With no app, there is no way to hold a task, so that move is left out."""

    def __init__(self, stack, sessions):
        self.stack, self.sessions = stack, sessions
        self.diary = []

    def note(self, at, what, session="", text="", job=None):
        self.diary.append(Entry(at, time.time(), what, session, text, job))

    def give(self, session, job):
        self._send(session, job.prompt, "queue", job)

    def type(self, session):
        self._send(session, f"Go on ({len(self.diary)}).", "steer")

    def queue(self, session):
        self.give(session, Job("Job", f"q{len(self.diary)}", 2))

    def drop(self, session):
        job = [entry.job for entry in self.diary if entry.job and entry.session == session][-1]
        at = time.time()
        self._send(session, f"Never mind {job.name}, drop it ({len(self.diary)}).", "steer")
        self.note(at, "drop", session, job=job)

    def stop(self, session):
        at, task = time.time(), self._task(session)
        # The page opens a session before it shows the button.
        self.stack.harness.do("queue", session)
        self.stack.harness.do("cancel", session)
        self.note(at, "stop", session, "paused" if task and task.paused and task.state != "resuming" else "")

    def hold(self, session):
        self._ask_app("hold", session)

    def resume(self, session):
        """On the bare Harness, the way to resume is to type."""
        self._ask_app("resume", session) if self.stack.gauge.process else self.type(session)

    def lift_hold(self, session):
        self._ask_app("resume", session)

    def fork(self, session):
        at, task = time.time(), self._task(session)
        try:
            fork = self.stack.harness.do("fork", session)
        except RuntimeError as error:
            # The Harness forks only a session that has a whole turn.
            self.note(at, "no fork", session, str(error))
            return
        self.sessions.append(fork)
        self.type(fork)
        self.note(at, "fork of waiting" if task and task.state != "resuming" else "fork", session, fork)

    def _send(self, session, text, mode, job=None):
        """No two texts are alike, so the judge can tell if one arrives twice."""
        at = time.time()
        self.stack.prompt(session, text, mode=mode)
        self.note(at, "prompt", session, text, job)

    def _task(self, session):
        tasks = self.stack.gauge.status().tasks if self.stack.gauge.process else ()
        return next((task for task in tasks if task.session == session), None)

    def _ask_app(self, method, session):
        at = time.time()
        # The app says no if the session has no task.
        with suppress(GaugeError):
            if self.stack.gauge.process:
                self.stack.gauge.call(method, session)
                self.note(at, method, session)
