"""A stand-in provider and a launcher for the real Harness, used by `dsh-gauge demo`, tests and benchmarks."""
