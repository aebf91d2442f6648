"""Every command, tool and page with 1, 100 and 1,000 parked tasks and a year of heavy use."""

import random
import uuid
from collections import defaultdict
from contextlib import closing
from datetime import UTC, datetime, timedelta
from decimal import Decimal

from PySide6.QtWidgets import QApplication

from dsh_gauge.core.storage import history
from dsh_gauge.core.storage.store import Store
from dsh_gauge.demo.harness import wait_for
from dsh_gauge.tray.window.main_window import PAGES, MainWindow
from tests.bench.timing import median_ms, seconds
from tests.support.desktop import start_display
from tests.support.facts import WEEKLY
from tests.support.stack import scratch_stack
from tests.support.wire import deepseek_harness, park

ROUTE = "deepseek-official"
COMMANDS = (
    "status",
    "status --json",
    "refresh",
    "history",
    "history --json",
    "history --csv",
    "hold 0",
    "wait --route idle",
    "config get",
    "config set notifications on",
    "explain quota",
    "doctor",
)


def fill_year(path):
    """Each day: 16 hours with a new reading every 10 s, 100 tasks, and 50 events. Pruned weekly."""
    chance, now = random.Random(1), datetime.now(UTC)
    with closing(Store.open(path, now)) as store:
        for days_ago in range(365, 0, -1):
            day, title = now - timedelta(days=days_ago), "Port the parser to the new grammar"
            sessions = [f"session-{uuid.UUID(int=chance.getrandbits(128))}" for _ in range(100)]
            with store.writing() as db:
                for second in range(0, 16 * 3600, 10):
                    history.add_reading(db, ROUTE, day + timedelta(seconds=second), "CNY", round(60 - second / 1000, 2))
                history.add_spend(
                    db,
                    {
                        history.SpendKey(day.date(), ROUTE, "CNY", s): history.Spend(
                            title, Decimal(chance.random()), 80
                        )
                        for s in sessions
                    },
                )
                kinds = ("parked_balance", "resumed")
                history.add_entries(
                    db,
                    [
                        history.Entry(
                            day + timedelta(minutes=n * 15), kinds[n % 2], "", s, title, ROUTE, "Insufficient Balance"
                        )
                        for n, s in enumerate(sessions[:50])
                    ],
                )
            if days_ago % 7 == 1:
                store.prune(day)
    return path.read_bytes()


def open_page(application, home, page, days=None):
    window = MainWindow(home, page)
    if days:
        window.pages[page].range.choose(days)
    window.show()

    def is_drawn():
        application.processEvents()
        return window.status and (page != "history" or window.pages[page].chart.series.points)

    wait_for(is_drawn, step=0.001)
    window.repaint()
    window.close()
    window.deleteLater()


def scale():
    _, display = start_display("-terminate")
    application, figures, year = (
        QApplication(["bench", "-platform", "xcb", "-display", display]),
        defaultdict(list),
        None,
    )
    for count in (1, 100, 1000):
        with scratch_stack() as stack:
            gauge = stack.gauge
            year = year or fill_year(gauge.home.database)
            gauge.home.database.write_bytes(year)
            park(gauge, *map(str, range(count)), error=f"{WEEKLY}. Resets in 5 hours")
            figures["start, parking them all"].append(round(seconds(gauge.start) * 1000))
            harness = deepseek_harness(gauge, stack.provider)
            cases = {command: lambda command=command, gauge=gauge: gauge.run(*command.split()) for command in COMMANDS}
            asks = {
                "check_balance": ("tool", {"name": "check_balance", "route": ROUTE}),
                "quota_autoresume": ("tool", {"name": "quota_autoresume"}),
                "/quota-resume": ("command", {"name": "quota-resume"}),
                "/balance": ("command", {"name": "balance"}),
            }
            cases |= {
                name: lambda ask=ask, harness=harness: harness.ask(ask[0], **ask[1]) for name, ask in asks.items()
            }
            cases["a step"] = harness.step
            cases |= {
                f"{page} page": lambda page=page, gauge=gauge: open_page(application, gauge.home, page)
                for page in PAGES
            }
            cases["history page, a year"] = lambda gauge=gauge: open_page(application, gauge.home, "history", 365)
            for name, work in cases.items():
                figures[name].append(median_ms(work, 5))
            figures["forget"].append(round(seconds(lambda gauge=gauge: gauge.run("forget", "0")) * 1000))

            def resume_all(gauge=gauge, harness=harness, count=count):
                gauge.run("resume")
                wait_for(lambda: len(harness.wakes) >= count - 1, 300)

            figures["resume, until all are sent"].append(round(seconds(resume_all) * 1000))
            gauge.stop()
            figures["status, app stopped"].append(median_ms(lambda gauge=gauge: gauge.run("status"), 5))
    yield "state.db after a year", f"{len(year) / 1e6:.1f} MB"
    yield from ((name, " / ".join(map(str, times)) + " ms") for name, times in figures.items())
