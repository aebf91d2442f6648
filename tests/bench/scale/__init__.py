"""Every command, window page and call from the Harness's page, with many tasks and a year of history."""

import shutil
import statistics
from collections import defaultdict
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

from PySide6.QtWidgets import QApplication

from dsh_gauge.demo.harness import wait_for
from tests.bench.resident import on_desktop
from tests.bench.scale import agents, commands, faces
from tests.bench.scale.all_at_once import all_at_once
from tests.bench.scale.crowd import Crowd
from tests.bench.scale.page_calls import PageClient, page_calls
from tests.bench.scale.year import fill_year
from tests.support.desktop import start_display

COUNTS = (1, 100, 1000)
RUNS = 3


def scale(counts=COUNTS):
    """Yields the lines of a Markdown table, in milliseconds."""
    _, display = start_display("-terminate")
    _application = QApplication(["bench", "-platform", "xcb", "-display", display])
    samples = defaultdict(lambda: defaultdict(list))
    with TemporaryDirectory() as folder:
        year = Path(folder) / "state.db"
        fill_year(year)
        yield f"`state.db` after a year: {year.stat().st_size / 1e6:.1f} MB\n"
        for count in counts:
            for row, taken in measure(count, year):
                samples[row][count].append(taken)
    yield table_line("Tasks", *(f"{count:,}" for count in counts))
    yield "|---" * (1 + len(counts)) + "|"
    for row, by_count in samples.items():
        yield table_line(row, *(milliseconds(statistics.median(by_count[count])) for count in counts))
    for name in commands.untimed(samples):
        yield f"\n`{name}` is not timed: {commands.NOT_TIMED.get(name, 'the benchmark has no case for it yet')}."


def measure(count, year):
    """Yields the name of a row with a time in seconds, once for each run."""
    with on_desktop() as (stack, screen):
        gauge = stack.gauge
        shutil.copy(year, gauge.home.database)
        screen.with_keyring()
        gauge.start("--tray", "qt")
        stack.harness.start_with_page()
        page = PageClient(stack.connected().gauge)
        with closing(Crowd(gauge, count)) as crowd:
            for _ in range(RUNS):
                yield from commands.looking(crowd)
                yield from commands.acting_on_one(crowd)
                yield from commands.opening_the_window(crowd, screen)
                yield from faces.window_pages(crowd)
                yield from faces.tray_menu(crowd, screen.panel)
                yield from page_calls(crowd, page)
                yield from agents.tools(crowd)
                yield from agents.app_work(crowd)
            stack.harness.stop()
            wait_for(lambda: len(gauge.status().harnesses) == 1)
            yield from commands.setting_up(crowd, stack.provider)
            yield from all_at_once(crowd)
            for _ in range(RUNS):
                yield from commands.stopping_and_starting(gauge)
        yield from commands.uninstalling(gauge)


def table_line(*cells):
    return f"| {' | '.join(cells)} |"


def milliseconds(seconds):
    return f"{seconds * 1000:,.{1 if seconds < 0.00995 else 0}f}"
