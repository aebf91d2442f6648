"""All benchmarks, or those named: `python -m tests.bench [NAME ...]`."""

import sys

from tests.bench.agent import long_session, resumes, tokens, waits
from tests.bench.page import page
from tests.bench.resident import desktop, footprint
from tests.bench.scale import scale

for benchmark in (tokens, waits, long_session, resumes, footprint, desktop, page, scale):
    if benchmark.__name__ in sys.argv[1:] or not sys.argv[1:]:
        print(f"\n## {benchmark.__name__}", flush=True)
        for name, figure in benchmark():
            print(f"{name}: {figure}", flush=True)
