from tests.bench.faults import run


def test_killing_the_app_the_harness_or_both_loses_and_doubles_nothing(own):
    counts = run(own, rounds=6, seed=7)
    assert counts["parked"] >= 4
    assert [name for name in counts if name.isupper()] == []
