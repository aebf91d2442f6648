"""Play seeded nights in the real Harness, and count what became of the jobs.

python -m tests.bench.night [--nights 100] [--first 1] [--bare] [--jobs 4] [--keep FOLDER]
"""

import argparse
import sys
import time
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

from tests.bench.evidence import keep_evidence
from tests.bench.night.plan import plan_night
from tests.bench.night.play import Night
from tests.support.stack import scratch_stack


def play(seed, bare, keep):
    began_at = time.monotonic()
    with scratch_stack() as stack:
        night = Night(stack, plan_night(seed), bare=bare)
        jobs, faults = night.play()
        if faults and keep:
            notes = [(entry.at, f"{entry.what} {entry.session} {entry.text}") for entry in night.person.diary]
            keep_evidence(keep / f"night-{seed}.txt", stack, night.sessions, [(0, night.plan), *notes])
        if not bare:
            faults += [("unloadable", problem) for problem in night.unloadable()]
    print(f"night {seed}, {time.monotonic() - began_at:.0f} s: {dict(jobs)} {faults or ''}", flush=True)
    return jobs, faults


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--nights", type=int, default=100)
    parser.add_argument("--first", type=int, default=1, help="the seed of the first night")
    parser.add_argument("--bare", action="store_true", help="play them with no app and no plugin")
    parser.add_argument("--jobs", type=int, default=4, help="how many nights run side by side")
    parser.add_argument("--keep", type=Path, help="a folder for the timeline of each night that fails")
    options = parser.parse_args()
    seeds = range(options.first, options.first + options.nights)
    with ProcessPoolExecutor(options.jobs) as pool:
        verdicts = list(pool.map(partial(play, bare=options.bare, keep=options.keep), seeds))
    print("jobs:", dict(sum((jobs for jobs, _ in verdicts), Counter()).most_common()))
    print("faults:", dict(Counter(kind for _, faults in verdicts for kind, _ in faults)))
    print(f"nights with no fault: {sum(not faults for _, faults in verdicts)} of {len(verdicts)}")
    return not options.bare and any(faults for _, faults in verdicts)


if __name__ == "__main__":
    sys.exit(main())
