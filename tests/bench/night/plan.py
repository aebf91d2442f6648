"""What happens in a night. The seed alone decides it, so the bare Harness can be given the same night."""

import random
from typing import NamedTuple

from tests.bench.worker import Job

# How long each mishap may last, in seconds. The longer outage and throttle outlast the Harness's own retries.
MISHAPS = {
    "empty wallet": (0.3, 4),
    "critical": (0.3, 4),
    "quota": (3,),
    "throttling": (2, 12),
    "outage": (3, 18),
    "Harness closed": (0.5,),
    "Harness killed": (0.5,),
    "app restarted": (0.2, 2),
    "hold": (1, 3),
}
# These can also come in the middle of another mishap.
RESTARTS = ("Harness closed", "Harness killed", "app restarted")
MOVES = ("type", "queue", "drop", "stop", "hold", "fork", "resume")


class Episode(NamedTuple):
    """The user gives out jobs. After so many `requests` a mishap comes, and `meanwhile` happens while it lasts."""

    jobs: tuple[tuple[int, Job], ...]
    requests: int
    mishap: str
    seconds: float
    meanwhile: tuple[tuple[str, int], ...]
    # Nobody tops up, or lifts the hold, before the morning.
    is_left: bool


class Plan(NamedTuple):
    seed: int
    obeys: bool
    interrupted: str
    sessions: int
    episodes: tuple[Episode, ...]


def plan_night(seed):
    chance = random.Random(seed)
    sessions, count = chance.choice([2, 3]), chance.choice([2, 2, 3])
    episodes = []
    for number in range(count):
        mishap = chance.choice(list(MISHAPS))
        # A session can have only one goal at a time.
        kinds = ["Job", "Delegate", "Goal"] if number == 0 else ["Job", "Delegate"]
        given = range(sessions) if number == 0 else chance.sample(range(sessions), 2)
        jobs = [(at, Job(chance.choice(kinds), f"{'abc'[at]}{number}", chance.randint(2, 5))) for at in given]
        meanwhile = chance.choices(MOVES, k=chance.randint(0, 2))
        if mishap not in RESTARTS and chance.random() < 0.35:
            meanwhile.insert(chance.randint(0, len(meanwhile)), chance.choice(RESTARTS))
        can_be_left = number == count - 1 and mishap in ("empty wallet", "critical", "hold")
        episodes.append(
            Episode(
                jobs=tuple(jobs),
                requests=chance.randint(1, 6),
                mishap=mishap,
                seconds=chance.choice(MISHAPS[mishap]),
                meanwhile=tuple((what, chance.choice(jobs)[0]) for what in meanwhile),
                is_left=can_be_left and chance.random() < 0.25,
            )
        )
    return Plan(seed, seed % 2 == 0, chance.choice(["ask", "auto", "auto"]), sessions, tuple(episodes))
