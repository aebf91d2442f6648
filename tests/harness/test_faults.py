from tests.bench.faults import FAULTS, run


def test_ending_the_app_the_harness_or_both_around_a_wait_loses_and_doubles_nothing(own):
    counts = run(own, range(8), seed=1)
    assert counts["waited"] >= 4
    assert [name for name in FAULTS if counts[name]] == []
