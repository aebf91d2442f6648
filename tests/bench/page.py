"""The Harness's page: how soon a change shows in it, and what it costs the app while nothing changes.

python -m tests.bench.page
"""

import time
from decimal import Decimal

import psutil
from playwright.sync_api import expect

from tests.bench.timing import cpu_seconds, spread_ms
from tests.support.browser import Tab, address, chromium
from tests.support.stack import scratch_stack
from tests.support.stories import WEEKLY, Slow, charge

RUNS = 10
IDLE_SECONDS = 60
# The browser notes the moment itself, so that the driver's own delays are not counted.
NOTE_WHEN_SHOWN = """([selector, text]) => {
    window.shownAt = new Promise((resolve) => {
        const observer = new MutationObserver(() => {
            if (!document.querySelector(selector)?.textContent.includes(text)) return;
            observer.disconnect();
            resolve(Date.now());
        });
        observer.observe(document.body, { subtree: true, childList: true, characterData: true });
    });
}"""


def seconds_until_shown(tab, selector, text, change):
    tab.page.evaluate(NOTE_WHEN_SHOWN, [selector, text])
    started = time.time()
    change()
    return tab.page.evaluate("window.shownAt") / 1000 - started


def new_reading(stack, tab, number):
    return seconds_until_shown(tab, ".gauge-figure", f"¥{30 + number}.00", lambda: stack.set_balance(30 + number))


def new_cost(stack, tab, session):
    """From the provider's reply."""
    stack.replies[session] = [reply := Slow()]
    stack.prompt(session)
    reply.reached()
    [spent] = [one.cost for one in stack.gauge.status().sessions if one.session == session]
    taken = seconds_until_shown(tab, ".gauge-figure", f"this task ¥{spent + Decimal('0.10'):.2f}", reply.answer)
    stack.harness.do("idle", session)
    return taken


def new_wait(stack, tab, session):
    """From the provider's refusal."""
    stack.replies[session] = [reply := Slow(WEEKLY)]
    stack.prompt(session)
    reply.reached()
    taken = seconds_until_shown(tab, ".gauge-banner", "Weekly usage limit", reply.answer)
    tab.click("Resume now")
    stack.finished(session)
    expect(tab.banner).to_have_count(0)
    return taken


def page():
    with chromium() as browser, scratch_stack() as stack:
        charge(stack)
        stack.gauge.start()
        stack.harness.start_with_page()
        session = stack.connected().session()
        stack.harness.turn(session, "work")
        tab = Tab(browser).show(address(stack, session))
        expect(tab.figure).to_contain_text("this task ¥0.20")
        yield "a call's cost shows in the page", spread_ms([new_cost(stack, tab, session) for _ in range(RUNS)])
        yield "a wait shows in the page", spread_ms([new_wait(stack, tab, session) for _ in range(RUNS)])
        yield "a reading shows in the page", spread_ms([new_reading(stack, tab, number) for number in range(RUNS)])

        requests, app = [], psutil.Process(stack.gauge.process.pid)
        tab.page.on("request", lambda request: "dsh-gauge" in request.url and requests.append(request))
        before = cpu_seconds(app)
        tab.page.wait_for_timeout(IDLE_SECONDS * 1000)
        used = cpu_seconds(app) - before
        yield "idle with the page open", f"{len(requests)} requests, {used / IDLE_SECONDS:.3%} CPU in the app"


if __name__ == "__main__":
    for name, figure in page():
        print(f"{name}: {figure}", flush=True)
