"""The same table for other numbers of tasks: `python -m tests.bench.scale 1000 3000`."""

import sys

from tests.bench.scale import COUNTS, scale

for line in scale(tuple(map(int, sys.argv[1:])) or COUNTS):
    print(line, flush=True)
