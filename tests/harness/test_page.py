"""Our part of the Harness's page, in headless Chromium with real clicks."""

import http.client
import json
import os
import shutil
import socket
import subprocess
from contextlib import closing
from decimal import Decimal
from urllib.parse import parse_qs, urlsplit

import msgspec
import pytest
from playwright.sync_api import expect

from dsh_gauge.core.base.home import PACKAGE
from dsh_gauge.core.base.language import words_for
from dsh_gauge.core.install.plugin import plugin_folder, plugin_version
from dsh_gauge.core.protocol import PLUGIN_PROTOCOL, line
from dsh_gauge.core.service.pages import stopped_view
from dsh_gauge.demo.harness import wait_for
from dsh_gauge.demo.provider import Call, Say, refusal
from tests.support.browser import Tab, address, chromium
from tests.support.bundle import add_bundle
from tests.support.stack import scratch_stack
from tests.support.stories import BAD_KEY, WEEKLY, charge

MARKUP = "<img src=x onerror=alert(1)>"
API = f"/api/dsh-gauge-{plugin_version()}"


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture(scope="module")
def shared():
    with scratch_stack() as stack:
        stack.gauge.start()
        stack.harness.start_with_page()
        yield stack.connected()


@pytest.fixture(scope="module")
def shared_tab(browser, shared):
    tab = Tab(browser)
    yield tab
    tab.context.close()


@pytest.fixture
def tab(shared_tab, stack):
    yield shared_tab
    if shared_tab.section.count():
        shared_tab.close_settings()
    crashes, shared_tab.crashes[:] = list(shared_tab.crashes), []
    assert crashes == []


@pytest.fixture
def new_tab(browser):
    tab = Tab(browser)
    yield tab
    tab.context.close()
    assert tab.crashes == []


def finished_session(stack, reply="The lexer is done."):
    session = stack.session(Say(reply))
    stack.harness.turn(session, "Port the lexer")
    return session


def still_chats(tab, stack, session):
    stack.replies[session] = [Say("Still here.")]
    tab.send("Are you there?")
    expect(tab.page.get_by_text("Still here.")).to_be_visible()


def test_the_figure_follows_the_balance_the_cost_and_the_route(stack, tab):
    session = finished_session(stack)
    tab.show(address(stack, session))
    expect(tab.figure).to_have_text("¥42.50 left")
    charge(stack)
    stack.replies[session] = [Call(), Say("The grammar is done.")]
    tab.send("Now the grammar")
    expect(tab.figure).to_contain_text("this task ¥0.20")
    stack.set_balance("1.20")
    expect(tab.figure).to_have_text("¥1.20 left · this task ¥0.20")
    expect(tab.figure).to_have_attribute("data-level", "low")
    stack.harness.do("pick", session, provider="glm", model="glm-5")
    expect(tab.figure).to_have_text("this task ¥0.20")
    expect(tab.banner).to_have_count(0)


def test_top_up_opens_the_providers_page_and_the_banner_goes_with_the_money(stack, tab):
    session = stack.pause(Say("Back at work."))
    tab.show(address(stack, session))
    for text in ("Out of money", "Insufficient Balance", "Goes on after"):
        expect(tab.banner).to_contain_text(text)
    with tab.context.expect_page() as opened, tab.page.expect_response("**/deeds") as answered:
        tab.click("Top up")
    opened.value.wait_for_url(stack.gauge.status().worst.top_up_url)
    opened.value.close()
    assert answered.value.json() == {"refusal": ""}
    stack.provider.balance = Decimal(20)
    expect(tab.page.get_by_text("Back at work.")).to_be_visible()
    expect(tab.banner).to_have_count(0)


def test_hold_and_resume_now_act_on_the_task_on_show_and_no_other(stack, tab):
    session, other = (stack.prompt(stack.session(WEEKLY, Say("Resumed."))) for _ in range(2))
    stack.gauge.task(other, wait="hours")
    stack.gauge.call("hold", other)
    tab.show(address(stack, session))
    expect(tab.banner).to_contain_text("Goes on at the next reset hour")
    expect(tab.banner.get_by_role("button")).to_have_text(["Resume now", "Continue on…", "Hold", "Cancel task"])
    tab.banner.get_by_role("button", name="Hold").dblclick(delay=120)
    expect(tab.banner).to_contain_text("Held")
    tab.click("Resume now")
    expect(tab.page.get_by_text("Resumed.")).to_be_visible()
    expect(tab.banner).to_have_count(0)
    assert [task.session for task in stack.gauge.status().tasks] == [other]


def test_continue_on_moves_the_task_to_the_route_that_is_picked(stack, tab):
    session = stack.pause()
    stack.replies[""] = [Say("Hello from GLM.")]
    tab.show(address(stack, session)).click("Continue on…")
    tab.page.get_by_role("menuitem", name="glm/glm-5").click()
    expect(tab.page.get_by_text("Hello from GLM.")).to_be_visible()
    expect(tab.banner).to_have_count(0)
    assert stack.paid(session) == []


def test_cancel_ends_the_wait_and_a_title_or_an_error_stays_text(stack, tab):
    session = stack.session(refusal(429, f"Weekly usage limit reached {MARKUP}"))
    tab.show(address(stack, stack.prompt(session, MARKUP)))
    expect(tab.banner).to_contain_text(MARKUP)
    assert tab.page.locator('img[src="x"]').count() == 0
    tab.click("Cancel task")
    expect(tab.banner).to_have_count(0)
    stack.finished(session)
    assert len(stack.requests(session)) == 1


def test_a_failed_task_is_dismissed_from_its_banner(stack, tab):
    session = stack.session(BAD_KEY)
    stack.harness.turn(session, "Port the lexer")
    tab.show(address(stack, session))
    for text in ("Failed", "Invalid API key"):
        expect(tab.banner).to_contain_text(text)
    tab.click("Dismiss")
    expect(tab.banner).to_have_count(0)
    assert not stack.gauge.session(session, "failed").needs_user


def test_a_setting_is_saved_and_a_bad_one_is_refused_beside_its_field(stack, tab):
    config = stack.gauge.home.config
    config.write_text("# Mine.\n")
    tab.show(address(stack, finished_session(stack))).open_settings()
    card = tab.section.get_by_role("region", name="DeepSeek")
    stack.provider.balance = Decimal("17.25")
    card.get_by_role("button", name="Refresh").click()
    expect(card).to_contain_text("¥17.25")

    tab.type_setting("limits.task.CNY", "￥5")
    expect(tab.field("limits.task.CNY").get_by_role("status")).to_have_text("Saved.")
    expect(tab.field("limits.task.CNY").get_by_role("textbox")).to_have_value("5.00")
    assert stack.gauge.status().limits.task == 5
    saved = config.read_text()
    tab.type_setting("limits.day.CNY", MARKUP)
    expect(tab.field("limits.day.CNY").get_by_role("alert")).to_contain_text(f'"{MARKUP}" is not an amount')
    stack.set_balance("9")
    expect(card).to_contain_text("¥9.00")
    expect(tab.field("limits.day.CNY").get_by_role("textbox")).to_have_value(MARKUP)
    assert config.read_text() == saved and saved.startswith("# Mine.")

    tab.field("resume.fallback").get_by_role("textbox").fill("glm / glm-5")
    tab.page.keyboard.press("Enter")
    expect(tab.field("resume.fallback").get_by_role("textbox")).to_have_value("glm/glm-5")
    tab.field("resume.enabled").get_by_role("switch").click()
    expect(tab.field("resume.enabled").get_by_role("switch")).not_to_be_checked()
    assert not stack.gauge.status().auto_resume
    tab.field("language").get_by_role("button").click()
    tab.page.get_by_text("简体中文").click()
    expect(tab.page.get_by_role("button", name="余额", exact=True)).to_be_visible()
    expect(tab.field("limits.task.CNY")).to_contain_text("单个任务上限")
    expect(tab.figure).to_have_text("剩余 ¥9.00")


def test_a_fallback_that_the_harness_lacks_is_saved_with_a_warning_at_its_field(stack, tab):
    tab.show(address(stack, finished_session(stack))).open_settings()
    warnings = tab.section.locator(".gauge-row").get_by_role("alert")
    tab.type_setting("resume.fallback", "glm/glm-5, gml/glm-5")
    expect(tab.field("resume.fallback").get_by_role("alert")).to_contain_text('The Harness has no route "gml"')
    expect(warnings).to_have_count(1)
    assert "gml/glm-5" in stack.gauge.home.config.read_text()
    tab.type_setting("resume.fallback", "glm/glm-5")
    expect(tab.field("resume.fallback").get_by_role("status")).to_have_text("Saved.")
    expect(warnings).to_have_count(0)


def test_open_signs_a_browser_in_at_the_session_and_the_token_is_kept_nowhere(stack, new_tab, tmp_path, monkeypatch):
    wanted = finished_session(stack, "This is the one.")
    finished_session(stack, "This one is newer.")
    (recorder := tmp_path / "browser").write_text(f'#!/bin/sh\nprintf %s "$1" > "{tmp_path}/opened"\n')
    recorder.chmod(0o755)
    monkeypatch.setenv("BROWSER", str(recorder))
    assert stack.gauge.run("open", wanted) == ""
    url = (tmp_path / "opened").read_text()
    expect(new_tab.show(url).page.get_by_text("This is the one.")).to_be_visible()

    assert stack.gauge.run("open", "--print").strip() == url.partition("#")[0]
    assert 'no session "session-none"' in stack.gauge.run("open", "session-none", code=1)
    [token] = parse_qs(urlsplit(url).query)["token"]
    ours = [path.read_bytes() for path in stack.gauge.home.endpoint.parent.rglob("*") if path.is_file()]
    assert ours and not any(token.encode() in data for data in ours)
    assert token not in stack.gauge.log() + stack.gauge.run("status", "--json")


def test_with_no_page_open_says_what_to_start(app):
    assert "dsh web" in app.run("open", code=1)


def test_our_routes_want_the_cookie_and_the_pages_own_origin(stack):
    url = urlsplit(address(stack))

    def ask(method, path, body=None, **headers):
        with closing(http.client.HTTPConnection(url.netloc, timeout=30)) as connection:
            connection.request(method, path, body, {"Content-Type": "application/json"} | headers)
            reply = connection.getresponse()
            return reply.status, reply.getheader("Set-Cookie"), reply.read()

    def change(key, value, **headers):
        return ask("POST", f"{API}/deeds", json.dumps({"action": "set", "target": key, "value": value}), **headers)

    cookie = ask("GET", f"/?{url.query}")[1].partition(";")[0]
    assert [ask("GET", f"{API}/{path}")[0] for path in ("views", "main.mjs")] == [401, 401]
    assert change("limits.day.CNY", "9")[0] == 401
    for origin in (stack.provider.origin, "null"):
        assert change("limits.day.CNY", "9", Cookie=cookie, Origin=origin)[0] == 403
    assert change("limits.day.CNY", "9", Cookie=cookie, **{"Content-Type": "text/plain"})[0] == 415
    for body in ("{", "[]", '{"action": "hold"}', '{"action": "quit", "target": ""}', " " * 2_000_000 + "{}"):
        assert ask("POST", f"{API}/deeds", body, Cookie=cookie)[0] in (400, 502)
    assert "cannot change" in json.loads(change("proxy", "direct", Cookie=cookie)[2])["refusal"]
    assert stack.gauge.home.config.read_text() == ""
    assert change("limits.day.CNY", "9", Cookie=cookie, Origin=f"http://{url.netloc}")[0] == 200
    assert stack.gauge.status().limits.day == 9


def test_a_tab_out_of_sight_holds_no_connection_and_catches_up(stack, tab):
    def set_hidden(is_hidden):
        tab.page.evaluate(
            """value => {
                Object.defineProperty(document, "hidden", { value, configurable: true });
                document.dispatchEvent(new Event("visibilitychange"));
            }""",
            is_hidden,
        )

    tab.show(address(stack, finished_session(stack)))
    expect(tab.figure).to_have_text("¥42.50 left")
    with tab.page.expect_event("requestfailed", lambda request: "/views" in request.url):
        set_hidden(True)
    stack.set_balance("30")
    set_hidden(False)
    expect(tab.figure).to_have_text("¥30.00 left")


def test_the_page_outlives_a_stopped_app_and_bad_answers_from_one(stack, tab, tmp_path):
    session = finished_session(stack)
    tab.show(address(stack, session))
    stack.gauge.stop()
    try:
        expect(tab.figure).to_have_text("dsh-gauge is not running")
        tab.open_settings()
        expect(tab.section).to_contain_text("Start dsh-gauge")
        expect(tab.section.get_by_role("textbox")).to_have_count(0)
        good = msgspec.to_builtins(stopped_view(words_for("en")))
        bad_parts = {"figures": {session: {"text": {}}}, "banners": {session: {"buttons": 5}}, "section": {"title": 5}}
        with socket.create_server(str(tmp_path / "app"), family=socket.AF_UNIX) as other_app:
            stack.gauge.home.endpoint.write_text(json.dumps({"address": other_app.getsockname(), "token": "t"}))
            other_app.settimeout(30)
            with other_app.accept()[0] as connection:
                connection.sendall(line(id=0, result={"protocol": PLUGIN_PROTOCOL}))
                for number, bad in enumerate([None, 5, "text", [], {}, good | bad_parts]):
                    connection.sendall(line(method="page_view", params=bad))
                    expect(tab.figure).to_have_count(0)
                    recovered = good | {"usual_figure": {"text": f"Good {number}"}}
                    connection.sendall(line(method="page_view", params=recovered))
                    expect(tab.figure).to_have_text(f"Good {number}")
        expect(tab.figure).to_have_text("dsh-gauge is not running")
        expect(tab.section).to_be_visible()
        tab.close_settings()
        still_chats(tab, stack, session)
    finally:
        stack.gauge.start()
        stack.connected()
    expect(tab.figure).to_contain_text("¥42.50 left")


@pytest.mark.parametrize(
    ("file", "whole", "broken", "has_figure"),
    [
        ("main.mjs", '"conversation.input.dock"', '"no.such.slot"', True),
        ("main.mjs", '"uiWorkspace"', '"noSuchService"', True),
        ("kit.mjs", "dsh-client-ui-primitives", "no-such-package", False),
        ("composer.mjs", "export function", "export export", False),
    ],
    ids=["slot", "service", "package", "syntax"],
)
def test_the_page_works_without_something_that_we_need(stack, new_tab, file, whole, broken, has_figure):
    source = (PACKAGE / "plugin/page" / file).read_text()
    assert whole in source
    pattern, changed = f"**{API}/{file}*", source.replace(whole, broken)
    new_tab.page.route(pattern, lambda route: route.fulfill(body=changed, content_type="text/javascript"))
    stack.provider.title = title = f"Without {broken}"
    session = finished_session(stack)
    with new_tab.page.expect_response(pattern):
        new_tab.page.goto(address(stack))
    new_tab.pick_session(title)
    still_chats(new_tab, stack, session)
    expect(new_tab.figure).to_have_count(int(has_figure))


def test_an_upgrade_under_an_open_page_needs_no_reload(stack, tab, tmp_path):
    session = stack.prompt(stack.session(WEEKLY, Say("Resumed by the new copy.")))
    tab.show(address(stack, session))
    expect(tab.banner).to_be_visible()
    tab.page.evaluate("window.isSameLoad = true")
    newer = shutil.copytree(PACKAGE, tmp_path / "dsh_gauge", ignore=shutil.ignore_patterns("__pycache__"))
    drawing = newer / "plugin/page/composer.mjs"
    drawing.write_text(drawing.read_text().replace("figure.text", '"Newer: " + figure.text'))
    stack.gauge.stop()
    try:
        stack.gauge.start(env=os.environ | {"PYTHONPATH": str(tmp_path)})
        expect(tab.figure).to_have_text("Newer: ¥42.50 left")
        tab.click("Resume now")
        expect(tab.page.get_by_text("Resumed by the new copy.")).to_be_visible()
        assert tab.page.evaluate("window.isSameLoad") and not plugin_folder(stack.gauge.home).exists()
        expect(tab.page.locator('link[rel=stylesheet][href*="dsh-gauge"]')).to_have_count(1)
    finally:
        stack.gauge.restart()
        wait_for(lambda: [harness.plugin for harness in stack.gauge.status().harnesses] == [plugin_version()])
        stack.connected()


def test_a_bundle_beside_the_installed_copy_draws_once_and_alone_it_draws_too(own, new_tab):
    own.gauge.start()
    own.harness.start().stop()
    add_bundle(own.gauge.home)
    for plugin in (plugin_version(), "bundle"):
        own.harness.start_with_page()
        assert [harness.plugin for harness in own.connected().gauge.status().harnesses] == [plugin]
        new_tab.show(address(own, finished_session(own)))
        expect(new_tab.figure).to_have_text(["¥42.50 left"])
        own.harness.stop()
        own.gauge.run("plugin", "uninstall")


def test_the_playground_prints_an_address_obeys_commands_and_leaves_nothing(gauge, new_tab, tmp_path):
    (scratch := tmp_path / "scratch").mkdir()
    options = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "env": os.environ | {"TMPDIR": str(scratch)}}
    with subprocess.Popen([*gauge.command, "demo", "--page"], text=True, **options) as demo:

        def command(text, answer):
            print(text, file=demo.stdin, flush=True)
            assert any(answer in said for said in demo.stdout)

        try:
            url = next(said.strip() for said in demo.stdout if "token=" in said)
            command("break", "is down")
            new_tab.show(url).send("Go on")
            expect(new_tab.banner).to_contain_text("Service unavailable")
            command("drain lots", "not an amount")
            command("fly", "not a command")
            command("drain", "¥0.00")
            expect(new_tab.figure).to_contain_text("¥0.00 left")
            command("top up 30", "¥30.00")
            expect(new_tab.figure).to_contain_text("¥30.00 left")
            command("mend", "answers again")
            gauge.run("--home", str(next(scratch.glob("dsh-gauge-demo-*/dsh"))), "resume")
            expect(new_tab.banner).to_have_count(0)
            print("quit", file=demo.stdin, flush=True)
            assert demo.wait(60) == 0
        finally:
            demo.terminate()
    assert list(scratch.glob("dsh-gauge-demo-*")) == []
