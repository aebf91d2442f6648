import statistics
import time


def seconds(work):
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def median_ms(work, runs=7):
    return round(statistics.median(seconds(work) for _ in range(runs)) * 1000)


def spread_ms(samples):
    """Of samples in seconds."""
    return f"median {statistics.median(samples) * 1000:.0f} ms, worst {max(samples) * 1000:.0f} ms"
