"""Takes the manual's pictures of the window and the menu on a real X display: `python -m docs.screenshots [FOLDER]`.

The app, tray and window are real; the accounts, tasks and history are made up. With a FOLDER, every page is taken
in both languages and both themes. It needs Debian's xvfb, x11-xserver-utils, openbox, trayer, xdotool,
imagemagick and fonts-noto-cjk.
"""

import os
import random
import subprocess
import sys
import time
from contextlib import closing
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from itertools import product
from pathlib import Path

from dsh_gauge.core.storage import history
from dsh_gauge.core.storage.setup import change_setup
from dsh_gauge.core.storage.store import Store
from dsh_gauge.demo.harness import wait_for
from dsh_gauge.demo.provider import Page
from tests.support.desktop import Desktop
from tests.support.facts import NO_MONEY
from tests.support.stack import scratch_stack
from tests.support.wire import ScriptedHarness

# One task in each state. The first of each pair is its title, and the second what it last said or asked.
TASKS = {
    "en": {
        "money": ("Port the parser", ""),
        "quota": ("Write the migration guide", ""),
        "finished": ("Upgrade the test runner", "All 412 tests pass on the new runner."),
        "failed": ("Translate the changelog", "Invalid API key"),
        "asking": ("Set up the staging server", "Which port shall it listen on?"),
        "running": ("Profile the importer", ""),
        "stopped": ("Rename the settings", ""),
    },
    "zh": {
        "money": ("移植解析器", ""),
        "quota": ("编写迁移指南", ""),
        "finished": ("升级测试框架", "412 个测试在新框架上全部通过。"),
        "failed": ("翻译更新日志", "Invalid API key"),
        "asking": ("搭建预发布服务器", "要监听哪个端口？"),
        "running": ("分析导入器性能", ""),
        "stopped": ("重命名设置项", ""),
    },
}
ROUTE = "deepseek-official"


def make_history(home, titles, now):
    chance, left, entries = random.Random(4), 14.0, []
    with closing(Store.open(home.database, now)) as store, store.writing() as db:
        for hours_ago in range(160, 0, -1):
            at, title = now - timedelta(hours=hours_ago), titles[hours_ago // 30 % 2]
            spent = min(left - 0.18, chance.uniform(0.3, 1.3) * (hours_ago % 24 < 13))
            left -= spent
            key = history.SpendKey(at.date(), ROUTE, "CNY", ("money", "finished")[hours_ago // 30 % 2])
            history.add_spend(db, {key: history.Spend(title, Decimal(f"{spent:.4f}"), round(spent * 90))})
            if left < 0.2 and hours_ago > 30:
                left, later = 30.18, at + timedelta(minutes=50)
                entries.append(history.Entry(at, "parked_balance", "", "s", title, ROUTE, "Insufficient Balance"))
                entries.append(history.Entry(later, "top_up", ROUTE, detail="→ ¥30.18"))
                entries.append(history.Entry(later, "resumed", "", "s", title, ROUTE))
                history.add_reading(db, ROUTE, at, "CNY", 0.18)
                at = later
            history.add_reading(db, ROUTE, at, "CNY", left)
        history.add_entries(db, entries)


def set_scene(stack, language):
    gauge, now, tasks = stack.gauge, datetime.now(UTC), TASKS[language]
    gauge.home.config.write_text(f'language = "{language}"\nnotifications = false\n')
    make_history(gauge.home, [tasks["money"][0], tasks["finished"][0]], now)
    stack.provider.balance = Decimal("0.18")
    limits = [
        {
            "type": "CREDIT_LIMIT",
            "unit": unit,
            "number": number,
            "percentage": used,
            "nextResetTime": (time.time() + hours * 3600) * 1000,
        }
        for unit, number, used, hours in ((3, 5, 100, 2.2), (6, 1, 30, 100))
    ]
    stack.other.pages["/api/monitor/usage/quota/limit"] = Page(200, {"data": {"limits": limits}})
    gauge.start("--tray", "qt")
    harness = ScriptedHarness(
        gauge.home, {ROUTE: ("https://api.deepseek.com", stack.provider), "glm": ("https://api.z.ai", stack.other)}
    )
    gauge.refresh()
    play_night(harness, tasks, now)


def play_night(harness, tasks, now):
    def ended(kind, **fields):
        return {"ending": {"kind": kind, **fields}, "in_turn": False, "busy": False}

    fates = {
        "money": ended("error", failure={"message": NO_MONEY}),
        "quota": ended("error", failure={"message": "Usage limit reached for 5 hour"}),
        "finished": ended("completed", replied=True, last_words=tasks["finished"][1]),
        "failed": ended("error", failure={"message": tasks["failed"][1], "status": 401}),
        "asking": {"question": {"kind": "question", "text": tasks["asking"][1], "at": now - timedelta(hours=1)}},
        "running": {},
        "stopped": ended("aborted", cause="user"),
    }
    for number, (name, fate) in enumerate(fates.items()):
        route = {"quota": "glm", "running": "local", "asking": "local"}.get(name, ROUTE)
        place = {"profile": "web", "pid": 1, "boot": harness.boot, "route": route, "title": tasks[name][0]}
        harness.report(name, place=place, at=now - timedelta(hours=7))
        harness.report(name, place=place, at=now - timedelta(minutes=25 + number * 47), **fate)


def xdotool(*arguments):
    subprocess.run(["xdotool", *map(str, arguments)], check=True)
    time.sleep(0.6)


def take(folder, language, *, every_page):
    with scratch_stack() as stack, closing(Desktop(os.environ["HOME"], os.environ.__setitem__)) as desktop:
        desktop.with_display()
        desktop.run("xsetroot", "-solid", "#56657a").wait()
        desktop.run("openbox")
        time.sleep(0.5)
        desktop.run(
            "trayer", "--edge", "top", "--align", "right", "--widthtype", "pixel", "--width", "40", "--height", "24"
        )
        change_setup(stack.gauge.home, welcomed=True)
        set_scene(stack, language)
        time.sleep(3)
        xdotool("mousemove", 1262, 22, "click", 3)
        menu = folder / f"menu-{language}.png"
        subprocess.run(["import", "-window", "root", "-crop", "700x700+580+0", "-trim", "+repage", menu], check=True)
        xdotool("key", "Escape")
        panel = desktop.with_panel().panel

        def shoot(page, theme, name, *options):
            panel.set_theme(theme)
            window = desktop.run(*stack.gauge.command, "window", "--foreground", page)
            [shown] = wait_for(desktop.windows)
            time.sleep(1)
            subprocess.run(["import", "-window", shown, *options, folder / f"{name}.png"], check=True)
            window.terminate()
            wait_for(lambda: not desktop.windows())

        if every_page:
            for page, theme in product(("overview", "settings", "key", "history"), ("light", "dark")):
                shoot(page, theme, f"{page}-{language}-{theme}")
        else:
            shoot("overview", "light", f"overview-{language}")
            stack.gauge.run("config", "set", "limits.task.CNY", "5")
            stack.gauge.run("config", "set", "limits.day.CNY", "30")
            shoot("settings", "light", f"caps-{language}", "-crop", "800x294+0+0", "+repage")
            change_setup(stack.gauge.home, welcome_open=True)
            shoot("overview", "light", f"welcome-{language}", "-crop", "800x224+0+104", "+repage")
        stack.gauge.stop()


if __name__ == "__main__":
    target = Path(sys.argv[1] if sys.argv[1:] else Path(__file__).with_name("images")).absolute()
    target.mkdir(exist_ok=True)
    for code in TASKS:
        take(target, code, every_page=bool(sys.argv[1:]))
