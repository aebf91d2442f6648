"""Draws the pictures of `page.md` from the real Harness: `python -m docs.page_screenshots`."""

from decimal import Decimal
from pathlib import Path

from playwright.sync_api import expect

from dsh_gauge.demo.provider import Call, Say
from tests.support.browser import Tab, address, chromium
from tests.support.stack import scratch_stack
from tests.support.stories import charge

IMAGES = Path(__file__).with_name("images")

with chromium() as browser, scratch_stack() as stack:
    charge(stack)
    stack.gauge.start()
    stack.harness.start_with_page()
    session = stack.connected().session(Call(), Say("The lexer is ported, and its tests pass."))
    stack.harness.turn(session, "Port the parser")
    stack.provider.balance = Decimal(0)
    stack.gauge.task(stack.prompt(session, "Now the grammar"), wait="top_up")
    tab = Tab(browser, viewport={"width": 1200, "height": 640}).show(address(stack, session))
    expect(tab.banner).to_be_visible()
    expect(tab.figure).to_contain_text("¥0.00 left")
    tab.page.screenshot(path=IMAGES / "page-en-light.png", animations="disabled")

    stack.set_balance("42.50")
    stack.finished(session)
    stack.gauge.run("config", "set", "language", "zh")
    stack.gauge.run("config", "set", "limits.task.CNY", "5")
    tab = Tab(browser, locale="zh-CN", color_scheme="dark").show(address(stack, session))
    tab.open_settings("更多", "设置", "余额")
    tab.page.screenshot(path=IMAGES / "page-settings-zh-dark.png", animations="disabled")
