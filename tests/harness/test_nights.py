"""A few of the seeded nights. `python -m tests.bench.night` plays a hundred."""

import pytest

from tests.bench.night.plan import plan_night
from tests.bench.night.play import Night

# The wallet runs empty twice in this night, and the second time nobody tops up.
NO_TOP_UP = 23


@pytest.mark.parametrize("seed", [2, NO_TOP_UP, 55])
def test_every_job_is_done_once_or_called_off_or_shown_with_the_right_reason(own, seed):
    night = Night(own, plan_night(seed))
    verdict = night.play()
    assert verdict.faults == [] and verdict.jobs.total() >= 4
    assert night.unloadable() == []


def test_the_judge_finds_the_jobs_that_the_bare_harness_leaves_undone(own):
    verdict = Night(own, plan_night(NO_TOP_UP), bare=True).play()
    assert verdict.jobs["undone"] > 0 and {kind for kind, _ in verdict.faults} == {"undone"}
