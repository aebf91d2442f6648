"""What the app costs the machine, and how quickly its faces answer."""

import os
import time
from contextlib import closing, contextmanager
from decimal import Decimal

import psutil

from dsh_gauge.core.protocol import peer
from dsh_gauge.core.protocol.client import connect
from dsh_gauge.core.storage.setup import change_setup
from dsh_gauge.demo.harness import KEY, wait_for
from dsh_gauge.tray.icon.look import COLOURS
from tests.bench.timing import cpu_seconds, seconds, spread_ms
from tests.support.desktop import Desktop, window_processes
from tests.support.facts import WEEKLY
from tests.support.phone import Phone
from tests.support.stack import scratch_stack
from tests.support.wire import deepseek_harness, park

SETTLE_SECONDS, IDLE_SECONDS = 20, 60


@contextmanager
def on_desktop():
    with scratch_stack() as stack, closing(Desktop(os.environ["HOME"], os.environ.__setitem__)) as screen:
        change_setup(stack.gauge.home, welcomed=True)
        screen.with_display().with_panel()
        yield stack, screen
        stack.gauge.stop()


def mebibytes(process):
    return f"{process.memory_info().rss / 2**20:.1f} MiB"


def use_every_notice(gauge, panel, phone):
    """A task that is due soon brings a notification and a push, and keeps the machine awake while it waits."""
    park(gauge, "waiting", error=WEEKLY)
    wait_for(lambda: panel.notifications and phone.pushes and panel.inhibitors)


def cost_at_rest(process):
    time.sleep(SETTLE_SECONDS)
    cpu, written = cpu_seconds(process), process.io_counters().write_bytes
    time.sleep(IDLE_SECONDS)
    share, written = (cpu_seconds(process) - cpu) / IDLE_SECONDS, process.io_counters().write_bytes - written
    return f"{share:.3%} CPU, {written} bytes written, {mebibytes(process)}"


def footprint():
    for name, arguments in (("headless", ["--headless"]), ("Qt tray", ["--tray", "qt"])):
        with on_desktop() as (stack, screen), closing(Phone()) as phone:
            gauge = stack.gauge
            screen.with_keyring()
            gauge.run("key", "set", "--origin", stack.provider.origin, input=KEY)
            gauge.run("push", "add", input=phone.url)
            process = psutil.Process(gauge.start(*arguments).process.pid)
            stack.start()
            use_every_notice(gauge, screen.panel, phone)
            yield f"{name}, just after that use", mebibytes(process)
            yield f"{name}, kept awake for a waiting task", cost_at_rest(process)
            gauge.call("forget", "waiting")
            yield f"{name}, idle", cost_at_rest(process)
            stack.harness.stop()
            yield f"{name}, after 10,000 and 100,000 steps and a tenth as many polls", ", ".join(soak(stack, process))


def soak(stack, process):
    """The steps come from a scripted Harness, which is a hundred times quicker than the real one."""
    harness, memo = deepseek_harness(stack.gauge, stack.provider), None
    stack.provider.balance = Decimal(5000)
    with connect(stack.gauge.home, 30) as client:
        for number in range(1, 100_001):
            started = time.monotonic()
            session = f"session-{number // 100}"
            memo = harness.step(session, memo=memo).get("memo")
            harness.reply(session, usage={"output": 1000}, wait=False)
            if number % 100 == 99:
                harness.finish(session)
            if number % 20 == 0:  # Each refresh polls both the Harness's account and the keyring's.
                stack.provider.balance -= Decimal("0.08")
                client.call("refresh", object)
            if number in (10_000, 100_000):
                yield mebibytes(process)
            time.sleep(max(0, 2.2 / peer.PER_SECOND - (time.monotonic() - started)))


def desktop():
    with on_desktop() as (stack, screen):
        gauge, panel, starts, windows, readings = stack.gauge, screen.panel, [], [], []
        for _ in range(7):
            gauge.stop()
            panel.watcher.items.clear()
            starts.append(seconds(lambda: gauge.start("--tray", "qt") and wait_for(panel.colour, step=0.002)))
        yield "start to icon", spread_ms(starts)
        deepseek_harness(gauge, stack.provider)
        for _ in range(7):
            windows.append(seconds(lambda: panel.click_icon() or wait_for(screen.windows, step=0.01)))
            window_processes(gauge.home)[0].kill()
            time.sleep(0.5)
        yield "click to window", spread_ms(windows)
        for amount, level in [(1, "low"), (40, "ok")] * 5:
            stack.provider.balance = Decimal(amount)
            readings.append(
                seconds(
                    lambda level=level: (
                        gauge.call("refresh") and wait_for(lambda: panel.colour() == COLOURS[level], step=0.002)
                    )
                )
            )
            time.sleep(0.2)
        yield "asking for a reading to its colour in the icon", spread_ms(readings)
