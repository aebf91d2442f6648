"""The rules through seeded nights of mishaps. `tests/support/referee.py` has what must hold at every step.

`NIGHTS=5000` in the environment searches for longer.
"""

import os
from collections import Counter

from tests.support.night import Night

NIGHTS, STEPS = int(os.environ.get("NIGHTS", "300")), 400
BLOCKERS = "balance", "quota", "rate", "outage", "interrupted", "cap", "peak", "user"
HOLDERS = "user", "attempts", "age", "interrupted", "failed", "fork"
MISHAPS = "app restart", "harness restart", "dropped link", "lost report", "repeated report", "lost wake", "clock jump"


def live_through(night):
    night.pass_night(STEPS)
    seen = {name for name, count in night.seen.items() if count}

    night.clear_up()
    assert [name for name, task in night.desk.tasks.items() if not task.hold] == [], "a task that is not held is stuck"

    # A task that was held may then prove to have been interrupted too, which takes a second click.
    for _ in range(2):
        for session in night.sessions.values():
            night.user_resumes(session)
        night.clear_up()
    assert night.desk.tasks == {}, "a task does not end after its Resume"
    for name, session in night.sessions.items():
        assert not night.notes[name].is_owed and set(night.notes[name].prompts) <= set(session.log), "work is undone"
    return seen


def test_every_night_ends_with_all_work_done_and_the_nights_meet_every_blocker_and_mishap():
    nights_with = Counter()
    for seed in range(NIGHTS):
        night = Night(seed)
        try:
            nights_with.update(live_through(night))
        except Exception as error:
            error.add_note("\n".join([f"Night {seed} ended with:", *night.diary[-25:], repr(night.desk.tasks)]))
            raise
    assert all(nights_with[name] > NIGHTS * 0.7 for name in ("wake", "release", "subagent")), nights_with
    rare = ("finished", "stop", "pick", *BLOCKERS, *MISHAPS, *(f"held by {holder}" for holder in HOLDERS))
    assert all(nights_with[name] > NIGHTS * 0.03 for name in rare), nights_with
