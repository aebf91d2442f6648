"""A simulated night: sessions, a provider, a user and mishaps, all drawn from one seed, around the rules."""

import random
from datetime import timedelta
from decimal import Decimal

from msgspec.structs import replace

from dsh_gauge.core.failures.failure import Failure
from dsh_gauge.core.tasks import lifecycle
from dsh_gauge.core.tasks.decisions import Go
from dsh_gauge.core.tasks.facts import Ending
from dsh_gauge.core.tasks.reports import lose
from tests.support.desk import COST, Desk
from tests.support.facts import NO_MONEY, THROTTLED, WEEKLY
from tests.support.referee import Referee
from tests.support.sessions import Agent, Session
from tests.support.tasks import DAY, HOME, HOUR, OTHER, settings

TROUBLES = NO_MONEY, THROTTLED, "Rate limited; retry in 20s", WEEKLY, f"{WEEKLY}. Resets in 90s", "fetch failed"
BAD_KEY = "401 Invalid API key"
# How often each thing happens. Each is a method of `Night`.
WEIGHTS = {
    "work_goes_on": 150,
    "time_passes": 20,
    "user_types": 7,
    "subagent_starts": 14,
    "trouble_begins": 5,
    "wallet_runs_low": 3,
    "trouble_ends": 10,
    "user_stops": 1,
    "user_holds": 2,
    "user_resumes": 5,
    "model_asks": 2,
    "user_picks": 2,
    "user_forks": 2,
    "user_changes_settings": 2,
    "app_stops": 1,
    "app_starts": 8,
    "harness_ends": 1,
    "harness_starts": 8,
    "report_is_repeated": 3,
    "link_drops": 2,
    "clock_jumps": 1,
}


class Night:
    def __init__(self, seed):
        self.dice, self.desk = random.Random(seed), Desk((HOME, OTHER))
        self.referee, self.sessions = Referee(self.desk), {name: Session(name, HOME) for name in "abc"}
        self.notes, self.seen = self.referee.notes, self.referee.seen
        self.troubles, self.outbox, self.sent, self.diary = {}, [], [], []
        self.is_app_up, self.is_calm, self.boots, self.names = True, False, 0, map(str, range(10**9))
        self.desk.boot = "0"

    def pass_night(self, steps):
        for name in self.dice.choices(list(WEIGHTS), list(WEIGHTS.values()), k=steps):
            session = self.dice.choice(list(self.sessions.values()))
            self.diary.append(f"{self.desk.now:%d %H:%M:%S} {name} {session.name}")
            getattr(self, name)(session)
            self.tick()

    def clear_up(self):
        """Every blocker goes away, and the work is left alone for as long as it gets anywhere."""
        self.diary.append("all is well")
        self.is_calm, self.desk.cap, self.desk.peak_ends_at, self.desk.settings = True, None, None, settings()
        for route in self.desk.payers:
            self.top_up(route)
        self.app_starts(None)
        self.harness_starts(None)
        for _ in range(200):
            self.tick()
            if all(task.hold for task in self.desk.tasks.values()):
                return
            for session in self.sessions.values():
                self.work_goes_on(session)
            self.desk.now += timedelta(minutes=10)

    # The plugin and the app.

    def post(self, session, **fields):
        """While the app is away, a later report takes the place of one that is neither the first nor an ending."""
        report = session.report(self.desk.now, **fields)
        kept = [one for one in self.outbox if one.opening != report.opening or one.ending or one.order == 1]
        self.seen["lost report"] += len(self.outbox) - len(kept)
        self.outbox = [*kept, report]
        self.drain()

    def drain(self):
        while self.is_app_up and self.outbox:
            self.sent.append(self.outbox.pop(0))
            self.desk.take_report(self.sent[-1])

    def tick(self):
        if not self.is_app_up:
            return
        wakes = self.desk.tick()
        for session in self.sessions.values() if self.desk.boot else ():
            self.share(session)
        for name, route, go in wakes:
            self.wake(self.sessions[name], route, go)
        self.referee.check_books(self.sessions.values())

    def share(self, session):
        """The plugin learns whether the session is parked. The user may be quicker than the return of its queue."""
        task = self.desk.tasks.get(session.name)
        session.is_parked = bool(task and task.is_parked and session.root.state == "idle")
        if self.is_calm or self.dice.random() < 0.05:
            self.restore(session)

    def restore(self, session):
        task = self.desk.tasks.get(session.name)
        if task and (task.is_parked or task.stranded) and not session.is_restored:
            kept = dict.fromkeys(entry.id for entry in (*task.stranded, *task.pending))
            session.queue += [name for name in kept if name not in session.queue + session.log]
            session.is_restored = True
            self.post(session)

    def wake(self, session, route, go):
        self.restore(session)
        task = self.desk.tasks.get(session.name)
        if not (task and task.is_parked and route in task.waits) or task.hold or session.root.state != "idle":
            return
        if go.is_try:
            self.referee.check_try(session.name, session.name, task.waits[route])
            self.desk.change(session.name, lifecycle.begin_try, session.name, route, self.desk.now)
        if not self.is_calm and self.dice.random() < 0.1:
            self.seen["lost wake"] += 1
            return
        self.referee.check_wake(session.name)
        session.woken += 1
        self.begin_turn(session)
        if route not in self.desk.tasks[session.name].waits:
            self.referee.note_try_over(session.name)

    def begin_turn(self, session, prompt=None, **fields):
        session.is_parked = session.parks_itself = False
        session.log += [prompt] if prompt else []
        session.root.begin_turn(prompted=prompt is not None)
        self.post(session, **fields)

    def end_turn(self, session, agent, ending):
        notes, agent.state = self.notes[session.name], "idle"
        self.desk.paused.pop(agent.name, None)
        if agent.is_root:
            session.parks_itself = session.hands_off or ending.kind == "abandoned"
            is_critical = self.desk.payers[agent.route].level == "critical"
            notes.has_handed_off |= session.hands_off and is_critical and ending.kind == "completed"
        else:
            session.subagents.remove(agent)
        is_free = session.root.state == "idle" and not (session.parks_itself or session.is_parked)
        # The root session takes a turn for the next prompt, and for the news of a subagent.
        has_more = is_free and (not agent.is_root or (ending.kind == "completed" and bool(session.queue)))
        if agent.is_root and is_free and not has_more:
            self.judge_ending(session, ending)
        ending = replace(ending, replied=agent.replied) if agent.is_root else None
        self.post(session, ending=ending, busy=has_more or bool(session.agents))
        if has_more:
            self.begin_turn(session, session.queue.pop(0) if agent.is_root else None)

    def judge_ending(self, session, ending):
        notes = self.notes[session.name]
        if ending.kind == "completed" and not session.agents and set(notes.prompts) <= set(session.log):
            notes.is_owed = notes.is_held = False
            # The app may not know yet that nothing was left in the queue of an earlier Harness.
            task = self.desk.tasks.get(session.name)
            notes.is_over = self.is_app_up and not task.stranded and not task.is_parked
            self.seen["finished"] += 1
        elif ending.failure and ending.failure.message == BAD_KEY and not notes.is_resuming:
            # The user is told of this failure, and the queue is theirs to see to.
            notes.is_owed = notes.is_held = False
            notes.prompts, session.queue = [], []

    # The agents and the provider.

    def work_goes_on(self, session):
        for agent in self.dice.sample(session.agents, len(session.agents)):
            if agent.state == "out":
                self.provider_answers(session, agent)
            elif self.is_app_up:
                self.ask_gate(session, agent, agent.call())
            elif agent.state == "ready":
                is_wary = session.is_paused or session.hands_off or self.notes[session.name].is_resuming
                agent.state = "paused" if is_wary else "out"

    def ask_gate(self, session, agent, call):
        task = self.desk.tasks[session.name]
        decision = self.desk.gate(call)
        if not isinstance(decision, Go):
            agent.state = "paused"
            self.referee.note_try_over(agent.name)
            return
        if decision.is_try:
            self.referee.check_try(session.name, agent.name, task.waits[call.route])
        self.referee.check_call(call)
        self.seen["release"] += call.again and call.route in task.waits
        agent.state, agent.memo = "out", self.desk.brief(call)

    def provider_answers(self, session, agent):
        trouble = self.troubles.get(agent.route)
        if not self.is_calm and self.dice.random() < 0.015:
            trouble = BAD_KEY
        if trouble:
            self.call_fails(session, agent, Failure(trouble))
            return
        self.referee.note_answer(agent.name, agent.route)
        if agent.is_answering:
            self.reply_ends(session, agent)
        else:
            agent.is_answering = True
            if self.is_app_up:
                self.desk.take_progress(lifecycle.begin_answer, agent.call())

    def call_fails(self, session, agent, failure):
        call, agent.is_answering = agent.call(failure=failure, billed=agent.is_answering), False
        self.referee.note_try_over(agent.name)
        if self.is_app_up and self.desk.take_failure(call):
            self.ask_gate(session, agent, call)
        else:
            self.end_turn(session, agent, Ending("error", failure=failure, billed=call.billed))

    def reply_ends(self, session, agent):
        notes, agent.is_answering, agent.replied = self.notes[session.name], False, True
        notes.is_resuming = False
        if self.is_app_up:
            notes.spent += COST
            self.desk.take_cost(agent.call())
            self.desk.take_progress(lifecycle.take_reply, agent.call())
        # A model that is told to hand off does not always obey.
        if self.is_calm or self.dice.random() < 0.25:
            self.end_turn(session, agent, Ending("completed"))
        else:
            agent.begin_step()

    def subagent_starts(self, session):
        is_working = session.root.state != "idle" and session.root.replied and not session.is_paused
        if is_working and len(session.subagents) < 2:
            route = self.dice.choice([session.root.route, HOME, OTHER])
            session.subagents.append(Agent(f"sub {next(self.names)}", session.name, route))
            session.subagents[-1].begin_turn()
            self.post(session)
            self.seen["subagent"] += 1

    def model_asks(self, session):
        if self.is_app_up and self.desk.settings.resume.enabled:
            self.desk.resume(session.name, "model", is_named=False)

    def trouble_begins(self, session):
        self.troubles[session.root.route] = self.dice.choice(TROUBLES)

    def wallet_runs_low(self, session):
        self.desk.payers[session.root.route] = replace(self.desk.payers[session.root.route], level="critical")

    def trouble_ends(self, _):
        self.top_up(self.dice.choice([HOME, HOME, OTHER]))

    def top_up(self, route):
        payer = self.desk.payers[route]
        has_risen = self.troubles.pop(route, None) == NO_MONEY or payer.level == "critical"
        self.desk.payers[route] = replace(payer, level="ok", rose_at=self.desk.now if has_risen else payer.rose_at)
        for notes in self.notes.values():
            notes.has_handed_off = False

    # The user.

    def user_types(self, session, **fields):
        if not self.desk.boot:
            return
        notes, prompt = self.notes[session.name], f"prompt {next(self.names)}"
        notes.prompts.append(prompt)
        notes.is_owed, notes.has_handed_off, notes.is_resuming, notes.spent = True, False, False, 0
        self.referee.user_wants_it_to_go(session.name)
        session.typed += 1
        if session.root.state == "idle":
            self.begin_turn(session, prompt, **fields)
        else:
            session.queue.append(prompt)
            self.post(session, **fields)

    def user_forks(self, session):
        """Another session stands for the fork."""
        task, fork = self.desk.tasks.get(session.name), self.sessions["b" if session.name == "a" else "a"]
        if self.is_app_up and self.desk.boot and task and task.waits:
            self.notes[session.name].is_held = True
            self.user_types(fork, fork_of=session.name)

    def user_stops(self, session):
        if session.root.state != "idle":
            for agent in session.agents:
                self.desk.paused.pop(agent.name, None)
                self.referee.note_try_over(agent.name)
            session.root.state, session.root.is_answering, session.subagents, session.queue = "idle", False, [], []
            notes = self.notes[session.name]
            notes.is_owed = notes.is_held = notes.is_resuming = False
            notes.is_over, notes.prompts = True, []
            self.post(session, ending=Ending("aborted", "user"))
            self.seen["stop"] += 1

    def user_holds(self, session):
        if self.is_app_up and session.name in self.desk.tasks:
            self.notes[session.name].is_held = True
            self.desk.change(session.name, lifecycle.hold, "user", self.desk.now)

    def user_resumes(self, session):
        """Resume now on this task, or on all tasks."""
        task, notes, is_named = self.desk.tasks.get(session.name), self.notes[session.name], self.dice.random() < 0.5
        if self.is_app_up and task and task.waits:
            self.referee.user_wants_it_to_go(session.name)
            notes.is_lifted |= is_named
            notes.spent = 0 if is_named else notes.spent
            self.desk.resume(session.name, "person", is_named=is_named)
            notes.is_lifted = self.desk.tasks[session.name].lifted and notes.is_lifted

    def user_picks(self, session):
        if self.desk.boot and session.name in self.desk.tasks and session.root.state != "out":
            session.root.route = OTHER if session.root.route == HOME else HOME
            self.notes[session.name].has_handed_off = False
            for agent in (session.root, *session.subagents):
                self.referee.note_try_over(agent.name)
            self.desk.paused.pop(session.name, None)
            self.post(session)
            self.seen["pick"] += 1

    def user_changes_settings(self, _):
        dice, desk = self.dice, self.desk
        interrupted, max_attempts = dice.choice(["ask", "auto"]), dice.choice([0, 0, 2])
        desk.settings = settings(enabled=dice.random() < 0.8, interrupted=interrupted, max_attempts=max_attempts)
        desk.cap = dice.choice([None, Decimal(3)])
        desk.peak_ends_at = dice.choice([None, None, desk.now + timedelta(minutes=5)])

    # The machine.

    def time_passes(self, _, seconds=None):
        seconds = seconds or self.dice.choice([1, 5, 15, 15, 61, 61, 400, 6 * HOUR])
        self.desk.now += timedelta(seconds=seconds)
        if not self.is_app_up and seconds > 60:
            for session in self.sessions.values():
                for agent in [agent for agent in session.agents if agent.state == "paused"]:
                    self.end_turn(session, agent, Ending("abandoned"))

    def clock_jumps(self, _):
        """It is set back, or the machine has slept for days."""
        seconds = self.dice.choice([-DAY, -90, 4 * DAY])
        self.time_passes(None, seconds)
        if seconds < 0:
            self.referee.note_clock_set_back()
        elif self.is_app_up:
            for name in list(self.desk.tasks):
                self.desk.change(name, lifecycle.wake_up)
        self.seen["clock jump"] += 1

    def report_is_repeated(self, session):
        """An old report comes again, and the plugin reports a state that has not changed."""
        if self.is_app_up and self.sent:
            self.desk.take_report(self.dice.choice(self.sent))
            self.seen["repeated report"] += 1
        if session.agents:
            self.post(session)

    def link_drops(self, session):
        """The app takes a Harness for dead that is only out of touch. The user may hold its task meanwhile."""
        if self.is_app_up and session.agents:
            self.desk.change(session.name, lose, self.desk.settings.resume, self.desk.now)
            for agent in session.agents:
                self.referee.note_try_over(agent.name)
            if self.dice.random() < 0.3:
                self.user_holds(session)
            self.post(session)
            self.seen["dropped link"] += 1

    def app_stops(self, _):
        self.is_app_up = False
        self.desk.restart()
        self.seen["app restart"] += 1

    def app_starts(self, _):
        if not self.is_app_up:
            self.is_app_up = True
            self.drain()

    def harness_ends(self, _):
        """It is shut down, or killed without a word."""
        is_killed = self.dice.random() < 0.5
        for session in self.sessions.values() if self.desk.boot else ():
            task, notes = self.desk.tasks.get(session.name), self.notes[session.name]
            if self.is_app_up and session.agents and not (task.waits or task.handoff):
                notes.is_held |= self.desk.settings.resume.interrupted == "ask"
            if session.agents and not is_killed:
                self.post(session, ending=Ending("aborted", "disposed"), in_turn=False, busy=False)
            for agent in session.agents:
                self.referee.note_try_over(agent.name)
            notes.steps_at_critical.clear()
            session.reopen(self.boots + 1)
        self.boots += self.desk.boot is not None
        self.desk.boot, self.desk.paused = None, {}
        self.seen["harness restart"] += 1

    def harness_starts(self, _):
        self.desk.boot = str(self.boots)
