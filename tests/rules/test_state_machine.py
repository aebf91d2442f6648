"""The ledger and its timing against a model of the Harness, under every order of events that Hypothesis finds."""

import tempfile
from collections import Counter
from dataclasses import dataclass, field
from datetime import timedelta
from pathlib import Path

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, precondition, rule

from dsh_gauge.core.service.ledger import Ledger
from dsh_gauge.core.settings import ResumeSettings
from dsh_gauge.core.storage.store import Store
from dsh_gauge.core.tasks.facts import Ending, Prompt, Reply, Tail
from dsh_gauge.core.tasks.lifecycle import Answer, Ask, Hold
from dsh_gauge.core.tasks.schedule import LADDER
from dsh_gauge.core.tasks.timing import Payer, Scene, arrange
from tests.support.facts import NO_MONEY, T0, THROTTLED, WEEKLY, ending

names = st.sampled_from("ab")
errors = st.sampled_from([NO_MONEY, THROTTLED, WEEKLY, "Rate limited; retry in 1s", f"{WEEKLY}. Resets in 30s"])


@dataclass
class Session:
    turn: int = 0
    running: bool = False
    replied: bool = False
    log: list = field(default_factory=list)
    delivered: Counter = field(default_factory=Counter)
    # It stopped for money or quota, and has had neither a reply nor its user since.
    owed: bool = False
    taken_over: bool = False
    attempts: list = field(default_factory=list)


class Overnight(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.folder = tempfile.TemporaryDirectory()
        self.store = Store.open(Path(self.folder.name) / "state.db", T0)
        self.ledger = Ledger(self.store, ResumeSettings())
        self.sessions = {name: Session() for name in "ab"}
        self.now, self.elapsed = T0, timedelta()
        self.outbox, self.acknowledged = [], []
        self.payer, self.proven = Payer("a"), {}

    def teardown(self):
        """Left alone with money, every task that is owed a resume gets one, unless it is held."""
        try:
            for _ in range(12):
                self.top_up()
                self.time_passes(6 * 3600)
                self.app_acts("nothing")
                for name, session in self.sessions.items():
                    if session.running:
                        self.model_replies(name, heard=True)
                        self.turn_ends(name, None)
            for name, session in self.sessions.items():
                assert not session.owed or self.ledger.tasks[name].state == "held"
        finally:
            self.store.close()
            self.folder.cleanup()

    def end_turn(self, name, error, *, reported=True, **fields):
        session = self.sessions[name]
        prompts = tuple(
            fact for fact in session.log if isinstance(fact, Prompt) and fact.after_turn == session.turn - 1
        )
        fact = ending(error, name, session.turn, self.now, replied=session.replied, prompts=prompts, **fields)
        session.log.append(fact)
        session.running = session.replied = False
        self.outbox += [fact] * reported

    @initialize(error=errors)
    def a_task_has_stopped(self, error):
        self.user_prompts("a", heard=False)
        self.turn_ends("a", error)

    @rule(name=names, heard=st.booleans())
    def user_prompts(self, name, heard):
        session = self.sessions[name]
        if not session.running:
            prompt = Prompt(f"prompt {len(session.log)}", session.turn)
            session.log.append(prompt)
            session.taken_over = True
            session.turn, session.running, session.owed, session.attempts = session.turn + 1, True, False, []
            if heard:
                self.drain()
                self.ledger.apply([name], prompt, self.now)

    @rule(name=names, heard=st.booleans())
    def model_replies(self, name, heard):
        session = self.sessions[name]
        if session.running:
            session.replied, session.owed, session.attempts = True, False, []
            if heard:
                self.drain()
                self.ledger.apply([name], Answer(session.turn), self.now)
                self.proven["a"] = self.now

    @rule(name=names, error=errors | st.none())
    def turn_ends(self, name, error):
        session = self.sessions[name]
        if session.running and (error or session.replied):
            self.end_turn(name, error)
            session.owed, session.taken_over = error is not None, session.taken_over and error is None

    @rule(name=names)
    def user_stops_the_turn(self, name):
        if self.sessions[name].running:
            self.end_turn(name, None, kind="aborted", cause="user")
            self.sessions[name].owed, self.sessions[name].taken_over = False, True

    @rule(name=names)
    def network_fails(self, name):
        if self.sessions[name].running:
            self.end_turn(name, "fetch failed")

    @rule()
    def harness_crashes(self):
        for name, session in self.sessions.items():
            if session.running:
                self.end_turn(name, None, kind="interrupted", reported=False)

    @rule()
    def app_crashes(self):
        self.ledger, self.proven = Ledger(self.store, ResumeSettings()), {}

    @precondition(lambda self: self.acknowledged)
    @rule(data=st.data())
    def an_old_ending_arrives_again(self, data):
        self.outbox.append(data.draw(st.sampled_from(self.acknowledged)))

    @rule(name=names, event=st.sampled_from([Ask("person"), Hold("user")]))
    def user_clicks(self, name, event):
        self.ledger.apply([name], event, self.now)

    @rule()
    def top_up(self):
        self.payer = Payer("a", "ok", rose_at=self.now + timedelta(microseconds=1))

    @rule(level=st.sampled_from(["critical", "unknown"]))
    def reading_changes(self, level):
        self.payer = Payer("a", level)

    @rule(seconds=st.sampled_from([1, 14, 16, 61, 301, 1801, 6 * 3600]))
    def time_passes(self, seconds):
        self.now += timedelta(seconds=seconds)
        self.elapsed += timedelta(seconds=seconds)

    @rule(seconds=st.sampled_from([30, 7200]))
    def clock_is_set_back(self, seconds):
        self.now -= timedelta(seconds=seconds)
        self.payer = self.payer._replace(rose_at=self.payer.rose_at and min(self.payer.rose_at, self.now))

    @rule()
    def drain(self):
        self.ledger.take_endings(self.outbox, self.now)
        self.acknowledged, self.outbox = self.acknowledged + self.outbox, []

    @rule(mishap=st.sampled_from(["nothing", "nothing", "nothing", "send is lost", "user slips in"]))
    def app_acts(self, mishap):
        self.drain()
        self.ledger.sweep(self.now)
        scene = Scene(lambda _: self.payer, lambda _: None, (), self.proven)
        for name, wait in arrange(self.ledger.tasks.values(), scene, self.ledger.settings, self.now).items():
            if wait.why in ("go", "resuming"):
                self.resume(name, mishap)

    def resume(self, name, mishap):
        session, task = self.sessions[name], self.ledger.tasks[name]
        tail = self.tail(session, task)
        if self.ledger.prepare(task, tail, self.now) != "send":
            return
        if task.state == "waiting" and not task.asked_by:
            if session.attempts:
                assert self.elapsed - session.attempts[-1] >= LADDER[min(len(session.attempts), 3)], (
                    "faster than the ladder"
                )
            session.attempts.append(self.elapsed)
        if mishap == "user slips in":
            self.user_prompts(name, heard=False)
        if mishap != "send is lost" and self.tail(session, task) == tail:
            assert not session.taken_over, "sent after a take-over"
            # A task that was held while it ran outlives its reply, and then only a person starts it.
            assert session.owed or task.asked_by == "person", "sent after a reply"
            session.owed = True
            session.delivered[task.resume_id] += 1
            session.log.append(task.resume_id)
            session.turn, session.running = session.turn + 1, True

    def tail(self, session, task):
        stop = max(i for i, fact in enumerate(session.log) if isinstance(fact, Ending) and fact.turn <= task.turn)
        since = session.log[stop + 1 :]
        facts = [fact for fact in since if not isinstance(fact, str)] + [Reply(session.turn)] * session.replied
        return Tail("open", tuple(facts), session.running, task.resume_id in since)

    @invariant()
    def no_task_is_lost(self):
        for name, session in self.sessions.items():
            assert not session.owed or name in self.ledger.tasks or any(fact.session == name for fact in self.outbox)

    @invariant()
    def no_resume_is_delivered_twice(self):
        assert all(count == 1 for session in self.sessions.values() for count in session.delivered.values())

    @invariant()
    def memory_and_store_agree(self):
        assert {task.session: task for task in self.store.tasks()} == self.ledger.tasks


TestOvernight = Overnight.TestCase
TestOvernight.settings = settings(stateful_step_count=80, max_examples=4 * settings().max_examples)
