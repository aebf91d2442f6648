"""The Harness's page in headless Chromium."""

import re
import shutil
from contextlib import contextmanager
from urllib.parse import urlsplit

from playwright.sync_api import expect, sync_playwright

from dsh_gauge.core.protocol.client import call

PATIENCE_MS = 40_000
# No name resolves, so the browser reaches nothing but loopback.
QUIET = [
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    "--disable-gpu",
    "--disable-quic",
    "--disable-background-networking",
    "--disable-component-update",
]


@contextmanager
def chromium():
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    assert program, "Chromium is not on the PATH; `tests/run --install` installs it."
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program, args=QUIET)
        yield browser
        browser.close()


def address(stack, session=None):
    return call(stack.gauge.home, "address", str, timeout=30, name=session)


class Tab:
    """One tab of a browser profile of its own. `crashes` holds every error that no script of the page caught."""

    def __init__(self, browser, **options):
        self.context = browser.new_context(
            **({"locale": "en-US", "viewport": {"width": 1200, "height": 800}} | options)
        )
        self.context.set_default_timeout(PATIENCE_MS)
        # A link to a provider's site is answered here.
        self.context.route(re.compile("^https:"), lambda route: route.fulfill(body="A provider's site"))
        self.page = self.context.new_page()
        self.crashes = []
        self.page.on("pageerror", lambda error: self.crashes.append(str(error)))
        self.figure = self.page.locator(".gauge-figure")
        self.banner = self.page.locator(".gauge-banner")
        self.section = self.page.locator(".gauge-section")
        self.composer = self.page.locator("[contenteditable=true], textarea").first

    def show(self, url):
        """Load the page if this tab has not, and otherwise go to the session without loading it again."""
        if urlsplit(self.page.url).netloc == urlsplit(url).netloc:
            self.page.evaluate("fragment => { location.hash = fragment }", urlsplit(url).fragment)
        else:
            self.page.goto(url)
        self.page.wait_for_function("!location.hash")
        return self

    def pick_session(self, title):
        row = self.page.get_by_text(title, exact=True).first
        group = self.page.get_by_role("treeitem", name="Ungrouped")
        if group.get_attribute("aria-expanded") != "true":
            group.click()
        row.click()

    def send(self, prompt):
        self.composer.fill(prompt)
        self.composer.press("Enter")

    def click(self, label):
        self.banner.get_by_role("button", name=label).click()

    def open_settings(self, more="More", settings="Settings", section="Balance"):
        self.page.get_by_text(more, exact=True).click()
        self.page.get_by_role("menuitem", name=settings).click()
        self.page.get_by_role("button", name=section, exact=True).click()
        expect(self.section).to_be_visible()

    def close_settings(self):
        self.page.get_by_role("dialog").get_by_role("button", name="Close").click()

    def field(self, key):
        return self.section.locator(f'[data-key="{key}"]')

    def type_setting(self, key, text):
        self.field(key).get_by_role("textbox").fill(text)
        self.field(key).get_by_role("button").click()
