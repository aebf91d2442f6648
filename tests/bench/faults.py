"""End the app, the real Harness or both at seeded moments around the start and the end of a wait.

python -m tests.bench.faults [--rounds 200] [--seed 1] [--first 0] [--jobs 2] [--keep FOLDER]
"""

import argparse
import itertools
import json
import random
import signal
import sys
import threading
import time
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from decimal import Decimal
from functools import partial
from pathlib import Path
from typing import NamedTuple

from dsh_gauge.core.base.errors import GaugeError
from dsh_gauge.demo.harness import wait_for
from tests.bench import worker
from tests.bench.evidence import keep_evidence
from tests.bench.logs import task_logs, times_done, unloadable
from tests.bench.worker import Job
from tests.support.stack import scratch_stack
from tests.support.stories import NO_MONEY, WEEKLY

FAULTS = ("TASK LOST", "PROMPT LOST", "SENT TWICE", "PAID WHILE WAITING", "NEVER WAITED", "UNLOADABLE")
HANDOFF_STEPS = 4
# The signal comes within so many seconds of the wait's cause, or of its end.
WINDOW = {"start": 0.25, "end": 0.4}
PATIENCE = 45
QUEUED = Job("Job", "queued1", 1)


class Scene(NamedTuple):
    """A cause of waiting, and whose call meets it. A model that obeys `critical` hands off, so its task is parked."""

    cause: str
    in_subagent: bool = False
    obeys: bool = False


CAUSES = ("empty", "quota", "critical", "hold")
SCENES = [Scene(cause, in_subagent) for cause in CAUSES for in_subagent in (False, True)]
SCENES.append(Scene("critical", obeys=True))


class Case(NamedTuple):
    scene: Scene
    phase: str
    victims: tuple[str, ...]
    signal: signal.Signals


def case_of(seed, number):
    """Every case comes once before any comes again."""
    victims = [("app",), ("harness",), ("app", "harness")]
    cases = list(itertools.product(SCENES, WINDOW, victims, (signal.SIGKILL, signal.SIGTERM)))
    random.Random(seed).shuffle(cases)
    return Case(*cases[number % len(cases)])


class Round:
    """One task with a queued prompt meets one cause of waiting, and one signal."""

    def __init__(self, stack, case, chance):
        self.stack, self.case, self.scene = stack, case, case.scene
        # Most happens in the first milliseconds, so short delays are the likelier.
        self.delay = WINDOW[case.phase] * chance.random() ** 2
        self.interrupted = chance.choice(["ask", "auto"])
        self.job = Job("Delegate" if self.scene.in_subagent else "Job", "main1", 8)
        self.session = stack.session()
        self.is_caused = threading.Event()
        self.caused_at = self.shown_at = self.ended_at = None
        self.waiter, self.notes = None, set()

    def play(self):
        """Returns the names of what happened. Those of faults are in capitals."""
        stack = self.stack
        stack.gauge.home.config.write_text(f'[resume]\ninterrupted = "{self.interrupted}"\n')
        stack.set_balance("50")
        stack.provider.requests.clear()
        stack.provider.script = self._reply
        stack.prompt(self.session, self.job.prompt)
        assert self.is_caused.wait(60)
        if self.case.phase == "start":
            self._strike()
        self._see_it_wait()
        self.ended_at = time.time()
        if self.case.phase == "start":
            self._end_wait()
        else:
            self._end_wait_and_strike()
        with suppress(TimeoutError):
            wait_for(self._is_over, PATIENCE, step=0.1)
        return self.notes | self._judge()

    def _reply(self, request):
        if self.scene.cause == "quota" and self.caused_at and not self.ended_at:
            return WEEKLY
        reply = worker.reply(request, obeys=self.scene.obeys)
        is_second_step = getattr(reply, "arguments", None) == {"pattern": "main1.step2"}
        if is_second_step and not self.waiter:
            self.waiter = request.session
            reply = self._cause_wait() or reply
            self.caused_at = time.time()
        # The guard lets a model that ignores it take four steps, and a handoff takes two.
        steps = HANDOFF_STEPS if not self.scene.obeys else 2
        has_steps_left = self.scene.cause == "critical" and not self.scene.in_subagent and self._told_critical() < steps
        if self.caused_at and not has_steps_left:
            self.is_caused.set()
        return reply

    def _cause_wait(self):
        stack = self.stack
        if not self.scene.in_subagent:
            stack.prompt(self.session, QUEUED.prompt)
        match self.scene.cause:
            case "empty":
                stack.provider.balance = Decimal(0)
            case "critical":
                stack.set_balance("0.20")
            case "hold":
                stack.gauge.call("hold", self.session)
        return {"empty": NO_MONEY, "quota": WEEKLY}.get(self.scene.cause)

    def _told_critical(self):
        return sum(worker.is_told_critical(request) for request in self.stack.paid(self.session))

    def _task(self):
        return next((task for task in self.stack.gauge.status().tasks if task.session == self.session), None)

    def _is_done(self):
        logs = task_logs(self.stack.harness, self.session)
        return all(all(times_done(job, logs)) for job in self._jobs()) and not any(log.is_in_turn for log in logs)

    def _jobs(self):
        # A prompt typed beside a waiting subagent would not stay queued, since its root session is idle.
        return [self.job] if self.scene.in_subagent else [self.job, QUEUED]

    def _see_it_wait(self):
        """Give the task every chance to spend: the app reads the balance and decides anew, twice."""

        def is_waiting():
            task = self._task()
            # An interrupted task that goes on by itself has not met the cause yet.
            return task and (task.kind != "interrupted" or task.state == "held")

        with suppress(TimeoutError):
            wait_for(lambda: is_waiting() or self._is_done(), PATIENCE, step=0.05)
        if is_waiting():
            self.shown_at = time.time()
            self.notes.add("waited")
        for _ in range(2):
            self.stack.gauge.refresh()
            time.sleep(0.15)

    def _end_wait(self):
        if self.scene.cause in ("empty", "critical"):
            self.stack.set_balance("60")
        elif self._task():
            self.stack.gauge.call("resume", self.session)

    def _end_wait_and_strike(self):
        is_acknowledged = threading.Event()

        def end():
            with suppress(GaugeError):
                self._end_wait()
                is_acknowledged.set()

        ending = threading.Thread(target=end)
        ending.start()
        self._strike(ending)
        if not is_acknowledged.is_set():
            # The user saw an error, and does it again. The task may have finished meanwhile.
            end()

    def _strike(self, *threads):
        self.stack.gauge.stay_down()
        time.sleep(self.delay)
        victims = [{"app": self.stack.gauge, "harness": self.stack.harness}[name] for name in self.case.victims]
        for victim in victims:
            victim.process.send_signal(self.case.signal)
        for victim in victims:
            victim.process.wait(60)
            victim.process = None
        for thread in threads:
            thread.join()
        self.stack.start()

    def _is_over(self):
        task = self._task()
        # A try that the signal cut off may wait a minute on the ladder, and the run does not sit that out.
        if task and task.wait in ("held_interrupted", "retry"):
            self.notes.add(f"needed Resume now ({task.wait})")
            with suppress(GaugeError):
                self.stack.gauge.call("resume", self.session)
        return not task and self._is_done()

    def _judge(self):
        logs = task_logs(self.stack.harness, self.session)
        root, restarts = logs[0], int("harness" in self.case.victims)
        counts = [count for job in self._jobs() for count in times_done(job, logs)]
        read = [root.prompts[job.prompt] for job in self._jobs()]
        sent = self.stack.provider.requests
        paid = [request for request in sent if not request.refused]
        copies = Counter((request.session, json.dumps(request.body["messages"])) for request in paid)
        # One wake ends a parked wait, and one more follows if the Harness is ended during the work after it.
        has_paused = self.case.phase == "end" and not self.scene.obeys
        most_wakes = restarts if has_paused else 1 + restarts
        began_at = self._wait_began_at(logs)
        found = {
            "TASK LOST": 0 in counts or self._task() is not None,
            "PROMPT LOST": 0 in read,
            "SENT TWICE": max(*counts, *read, *copies.values()) > 1 or len(root.wakes) > most_wakes,
            # A call that the provider refuses counts too, since another provider might have answered it.
            "PAID WHILE WAITING": self._told_critical() > HANDOFF_STEPS
            or any(request.session == self.waiter and began_at < request.at < self.ended_at for request in sent),
            # A call goes if the app is silent, so with the app away a short job may finish before it meets the gate.
            "NEVER WAITED": not self.shown_at and "app" not in self.case.victims,
            "woken by a message": bool(root.wakes),
            "went on in place": bool(self.shown_at) and not root.wakes,
        }
        return {name for name, happened in found.items() if happened}

    def _wait_began_at(self, logs):
        """When the log first shows a call that was refused or turned back, or the end of a handoff."""
        [log] = [log for log in logs if log.session == self.waiter] or logs[:1]
        stops = [at for at, _ in log.of("assistant/attempt")]
        if self.scene.cause == "critical" and not self.scene.in_subagent:
            # The steps of a handoff may go, also after a pause for a live read.
            told = [request.at for request in self.stack.paid(self.session) if worker.is_told_critical(request)]
            return max(told, default=self.ended_at)
        has_failed = any(data["reason"]["kind"] == "error" for _, data in log.of("turn/end"))
        if self.scene.cause in ("empty", "quota") and (has_failed or "harness" in self.case.victims):
            # The app may never have heard of this refusal, so the wait counts from when `status` showed it.
            return self.shown_at or self.ended_at
        return min((at for at in stops if at >= self.caused_at - 0.001), default=self.ended_at)


def run(stack, numbers, seed, keep=None):
    counts, sessions = Counter(), []
    stack.start()
    for number in numbers:
        case = case_of(seed, number)
        played = Round(stack, case, random.Random(f"{seed} {number}"))
        happened = played.play()
        counts.update({"rounds", *happened})
        sessions.append(played.session)
        if happened.intersection(FAULTS):
            print(f"round {number}: {case} {played.interrupted} {sorted(happened)}", flush=True)
            if keep:
                keep_evidence(keep / f"round-{number}.txt", stack, [played.session], [(played.ended_at, "wait ends")])
            with suppress(GaugeError):
                stack.gauge.call("forget", played.session)
    for with_plugin in (True, False):
        for problem in unloadable(stack, sessions, with_plugin=with_plugin):
            print(problem, flush=True)
            counts["UNLOADABLE"] += 1
    return counts


def _run_alone(numbers, seed, keep):
    with scratch_stack() as stack:
        return run(stack, numbers, seed, keep)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=200)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--first", type=int, default=0, help="the number of the first round")
    parser.add_argument("--jobs", type=int, default=2, help="how many rounds run side by side")
    parser.add_argument("--keep", type=Path, help="a folder for the timeline of each round that fails")
    options = parser.parse_args()
    numbers = range(options.first, options.first + options.rounds)
    shares = [numbers[job :: options.jobs] for job in range(min(options.jobs, options.rounds))]
    with ProcessPoolExecutor(options.jobs) as pool:
        counts = sum(pool.map(partial(_run_alone, seed=options.seed, keep=options.keep), shares), Counter())
    for name in (*FAULTS, *sorted(counts.keys() - FAULTS)):
        print(f"{name}: {counts[name]}")
    return any(counts[name] for name in FAULTS)


if __name__ == "__main__":
    sys.exit(main())
