"""All benchmarks, or those named: `python -m tests.bench [NAME ...]`."""

import sys

from tests.bench.agent import long_session, resumes, tokens, waits
from tests.bench.page import page
from tests.bench.resident import desktop, footprint
from tests.bench.scale import scale

for benchmark in (tokens, waits, long_session, resumes, footprint, desktop, page, scale):
    if benchmark.__name__ in sys.argv[1:] or not sys.argv[1:]:
        print(f"\n## {benchmark.__name__}", flush=True)
        for result in benchmark():
            # A result is a line of a table, or a name with its figure.
            print(result if isinstance(result, str) else f"{result[0]}: {result[1]}", flush=True)
