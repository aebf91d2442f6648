"""Playing one night, with dsh-gauge or on the bare Harness. The Harness's own retries are on in both."""

import math
import time
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from decimal import Decimal

from dsh_gauge.demo.harness import wait_for
from dsh_gauge.demo.provider import Fault, refusal
from tests.bench import worker
from tests.bench.logs import task_logs, unloadable
from tests.bench.night.judge import Morning, judge
from tests.bench.night.person import Person
from tests.bench.night.plan import RESTARTS
from tests.support.stories import DOWN

FULL, CRITICAL, STEP_COST = Decimal(40), Decimal("0.20"), Decimal("0.01")
THINKING_SECONDS = 0.25
# The night is over once nothing has happened for this long, and no try is due within the horizon.
QUIET_SECONDS = 3
HORIZON = timedelta(seconds=20)
PATIENCE_SECONDS = 75


class Night:
    def __init__(self, stack, plan, *, bare=False):
        self.stack, self.plan, self.is_bare = stack, plan, bare
        self.sessions = []
        self.person = Person(stack, self.sessions)
        # The kind of limit that the provider enforces, and until when.
        self._limit = ("", 0.0)

    def play(self):
        """Returns the judge's verdict."""
        stack = self.stack
        stack.harness = stack.new_harness({"id": "llm-retry", "disabled": False})
        stack.provider.script, stack.provider.balance, stack.provider.step_cost = self._reply, FULL, STEP_COST
        stack.gauge.home.config.write_text(f'[resume]\ninterrupted = "{self.plan.interrupted}"\n')
        self._start()
        self.sessions += [stack.session() for _ in range(self.plan.sessions)]
        for episode in self.plan.episodes:
            self._play_episode(episode)
        return self._wait_for_morning()

    def unloadable(self):
        self.stack.gauge.stop()
        return unloadable(self.stack, self.sessions, with_plugin=False)

    def _start(self):
        self.stack.harness.start() if self.is_bare else self.stack.start()

    def _reply(self, request):
        kind, until = self._limit
        if (left := math.ceil(until - time.time())) > 0:
            if kind == "quota":
                return refusal(429, f"5-hour usage limit reached. Resets in {left}s.")
            page = refusal(429, "Too many requests")
            page.headers["Retry-After"] = str(left)
            return page
        time.sleep(THINKING_SECONDS)
        return worker.reply(request, obeys=self.plan.obeys)

    def _play_episode(self, episode):
        requests = self.stack.provider.requests
        enough = len(requests) + episode.requests
        for at, job in episode.jobs:
            self.person.give(self.sessions[at], job)
        # Tasks may still be waiting out the last mishap, and then the two overlap.
        with suppress(TimeoutError):
            wait_for(lambda: len(requests) >= enough, 6)
        began_at = time.time()
        self._begin(episode)
        for what, at in episode.meanwhile:
            time.sleep(min(episode.seconds / 3, 1))
            self._restart(what, 0.2) if what in RESTARTS else getattr(self.person, what)(self.sessions[at])
        if episode.mishap not in RESTARTS and not episode.is_left:
            time.sleep(max(0, began_at + episode.seconds - time.time()))
            self._end(episode)

    def _begin(self, episode):
        provider, at = self.stack.provider, time.time()
        match episode.mishap:
            case "empty wallet":
                provider.balance = Decimal(0)
            case "critical":
                provider.balance = CRITICAL
                self._refresh()
            case "quota" | "throttling":
                self._limit = (episode.mishap, at + episode.seconds)
            case "outage":
                provider.outage = DOWN if episode.requests % 2 else Fault("reset")
            case "hold":
                for session in list(self.sessions):
                    self.person.hold(session)
            case restart:
                return self._restart(restart, episode.seconds)
        return self.person.note(at, episode.mishap if episode.mishap != "hold" else "hold all")

    def _end(self, episode):
        at = time.time()
        if episode.mishap in ("empty wallet", "critical"):
            self.stack.provider.balance = FULL
        elif episode.mishap == "outage":
            self.stack.provider.outage = None
        elif episode.mishap == "hold":
            for session in self.sessions[: self.plan.sessions]:
                self.person.lift_hold(session)
        self.person.note(at, f"end of {episode.mishap}")

    def _refresh(self):
        """A real wallet drains over minutes, so the app would have read it on the way down."""
        if not self.is_bare:
            self.stack.gauge.refresh()

    def _restart(self, what, seconds):
        at, is_app = time.time(), what == "app restarted"
        if is_app:
            self.stack.gauge.stop()
        else:
            self.stack.harness.stop(kill=what == "Harness killed")
        time.sleep(seconds)
        if not (is_app and self.is_bare):
            self._start()
        self.person.note(at, what)

    def _wait_for_morning(self):
        deadline = time.monotonic() + PATIENCE_SECONDS
        while True:
            time.sleep(1)
            morning = self._look()
            verdict = judge(morning)
            # Work that seems lost is given all the time there is. The bare Harness has nothing that could start it.
            is_over = self._is_quiet(morning) and (self.is_bare or not verdict.may_change)
            if is_over or time.monotonic() > deadline:
                return verdict

    def _look(self):
        stack = self.stack
        logs = {session: task_logs(stack.harness, session) for session in self.sessions}
        tasks = None if self.is_bare else stack.gauge.status().tasks
        requests = list(stack.provider.requests)
        return Morning(self.plan, self.person.diary, requests, logs, tasks, stack.provider.balance)

    def _is_quiet(self, morning):
        last_at = max(morning.diary[-1].done_at, *(request.at for request in morning.requests))
        if time.time() - last_at < QUIET_SECONDS:
            return False
        waiting = {task.session for task in morning.tasks or ()}
        if any(log.is_in_turn for session, logs in morning.logs.items() if session not in waiting for log in logs):
            return False
        horizon = datetime.now(UTC) + HORIZON
        is_broke = morning.balance <= CRITICAL
        return all(
            task.state == "held" or (task.wait == "top_up" and is_broke) or (task.resume_at or horizon) > horizon
            for task in morning.tasks or ()
        )
