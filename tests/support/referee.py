"""What the user was promised, checked against what happens in a simulated night.

The referee keeps its own notes of what the user did and what went out, so a rule that forgets something is caught.
"""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from datetime import timedelta

from tests.support.desk import COST

MINUTE = timedelta(minutes=1)
HANDOFF_STEPS = 4


@dataclass
class Notes:
    """What is true of one session."""

    # It has work that is neither done, nor called off, nor failed.
    is_owed: bool = False
    is_over: bool = False
    is_held: bool = False
    is_lifted: bool = False
    # It has been let go after a wait, and has had no reply yet.
    is_resuming: bool = False
    has_handed_off: bool = False
    spent: int = 0
    steps_at_critical: set = field(default_factory=set)
    prompts: list = field(default_factory=list)


class Referee:
    def __init__(self, desk):
        self.desk, self.notes, self.seen = desk, defaultdict(Notes), Counter()
        # When each try that is out began, by route and kind of blocker, and when each route last answered.
        self.tries_out, self.answered_at = defaultdict(dict), {}

    def user_wants_it_to_go(self, name):
        notes = self.notes[name]
        notes.is_held, notes.is_over = False, False

    def check_wake(self, name):
        notes = self.notes[name]
        assert not notes.is_over, "a task that was finished or stopped is woken"
        assert not notes.is_held, "a held task is woken"
        notes.is_resuming = True
        self.seen["wake"] += 1

    def check_try(self, name, session, wait):
        """`wait` is as it was before the try. A try that was asked for, or follows a stalled one, skips the line."""
        now, line = self.desk.now, (wait.route, wait.blocker.kind)
        is_on_the_account = wait.blocker.kind in ("balance", "quota", "rate", "outage")
        if not wait.asked_by and not wait.trial:
            assert self.desk.settings.resume.enabled, "a task goes by itself while resuming is off"
            others = [at for at in self.tries_out[line].values() if now < at + MINUTE]
            is_proven = wait.route in self.answered_at and now - self.answered_at[wait.route] < MINUTE
            assert not (others and is_on_the_account) or is_proven, "two tries are out on one account"
            self.tries_out[line][session] = now
        if wait.asked_by == "model":
            assert self.desk.settings.resume.enabled, "a model starts a task while resuming is off"
        self.notes[name].is_resuming = True

    def note_try_over(self, session):
        for tries in self.tries_out.values():
            tries.pop(session, None)

    def note_answer(self, session, route):
        self.note_try_over(session)
        self.answered_at[route] = self.desk.now

    def note_clock_set_back(self):
        self.tries_out.clear()
        self.answered_at = {route: min(at, self.desk.now) for route, at in self.answered_at.items()}

    def check_call(self, call):
        """The gate has let this call go."""
        desk, notes = self.desk, self.notes[call.root]
        assert not notes.is_held, "a held task makes a call"
        assert not desk.cap or notes.spent + COST <= desk.cap, "a call passes the cap"
        assert not desk.peak_ends_at or desk.now >= desk.peak_ends_at, "a call goes at peak prices"
        if desk.payers[call.route].level == "critical" and not notes.is_lifted:
            assert not call.is_subagent, "a subagent spends the handoff's money"
            assert not notes.has_handed_off, "a call is paid for after the handoff"
            if call.prompted and (call.turn, call.step) not in notes.steps_at_critical:
                notes.steps_at_critical.clear()
            notes.steps_at_critical.add((call.turn, call.step))
            assert len(notes.steps_at_critical) <= HANDOFF_STEPS, "a handoff takes a fifth step"
        elif not call.is_subagent:
            notes.has_handed_off &= not notes.is_lifted
            notes.steps_at_critical.clear()

    def check_books(self, sessions):
        """The app has heard all that has been reported."""
        for session in sessions:
            notes, task = self.notes[session.name], self.desk.tasks.get(session.name)
            assert task or not notes.is_owed, "a task is lost"
            assert not (task and notes.is_over), "a task outlives its work"
            kept = [entry.id for entry in (*task.stranded, *task.pending)] if task else []
            assert set(notes.prompts) <= {*session.log, *kept}, "a prompt is lost"
            assert len(set(session.log)) == len(session.log), "a prompt is given twice"
            if task:
                assert task.hold or not notes.is_held, "a hold is lost"
                assert task.waits or not (task.hold or task.is_parked), "a task is stopped where Resume cannot reach it"
                assert notes.is_lifted or not task.lifted, "the guard is lifted, but not by the user"
                self.seen.update(wait.blocker.kind for wait in task.waits.values())
                self.seen.update([f"held by {task.hold}"] if task.hold else [])
