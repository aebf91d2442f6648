"""Takes the manual's pictures of the Harness's page, in the real Harness: `python -m docs.page_screenshots`."""

from decimal import Decimal
from pathlib import Path

from playwright.sync_api import expect

from dsh_gauge.demo.provider import Call, Say
from tests.support.browser import Tab, address, chromium
from tests.support.stack import scratch_stack
from tests.support.stories import charge

IMAGES = Path(__file__).with_name("images")
LOCALES = {"en": "en-US", "zh": "zh-CN"}
# The first prompt, its reply, and the prompt that finds the wallet empty.
CHATS = {
    "en": ("Port the parser", "The lexer is ported, and its tests pass.", "Now the grammar"),
    "zh": ("移植解析器", "词法分析已移植完成，测试全部通过。", "接着做语法分析"),
}
WAYS_TO_SETTINGS = {"en": ("More", "Settings", "Balance"), "zh": ("更多", "设置", "余额")}


def take(browser, language):
    first, reply, second = CHATS[language]
    with scratch_stack() as stack:
        charge(stack)
        stack.provider.title = first
        stack.gauge.run("config", "set", "language", language)
        stack.gauge.start()
        stack.harness.start_with_page()
        session = stack.connected().session(Call(), Say(reply))
        stack.harness.turn(session, first)
        stack.provider.balance = Decimal(0)
        stack.gauge.task(stack.prompt(session, second), wait="top_up")
        tab = Tab(browser, locale=LOCALES[language], viewport={"width": 1200, "height": 680})
        tab.show(address(stack, session))
        expect(tab.banner).to_be_visible()
        expect(tab.figure).to_contain_text("¥0.00")
        tab.page.screenshot(path=IMAGES / f"page-{language}.png", animations="disabled")

        stack.set_balance("42.50")
        stack.finished(session)
        stack.gauge.run("config", "set", "limits.task.CNY", "5")
        stack.gauge.run("config", "set", "limits.day.CNY", "30")
        tab.open_settings(*WAYS_TO_SETTINGS[language])
        expect(tab.section).to_contain_text("¥30.00")
        tab.page.get_by_role("dialog").screenshot(path=IMAGES / f"page-settings-{language}.png", animations="disabled")
        tab.context.close()


if __name__ == "__main__":
    with chromium() as started:
        for code in CHATS:
            take(started, code)
