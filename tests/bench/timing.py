import statistics
import time


def seconds(work):
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def cpu_seconds(process):
    """From the scheduler's own count: clock ticks are too coarse for an idle process."""
    files = (f"/proc/{process.pid}/task/{thread.id}/schedstat" for thread in process.threads())
    return sum(int(open(name).read().split()[0]) for name in files) / 1e9  # noqa: PTH123


def spread_ms(samples):
    """Of samples in seconds."""
    return f"median {statistics.median(samples) * 1000:.0f} ms, worst {max(samples) * 1000:.0f} ms"
