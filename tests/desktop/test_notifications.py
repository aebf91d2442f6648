"""Desktop notifications and keeping awake, on a real session bus with no tray."""

from contextlib import closing

import pytest

from dsh_gauge.core.storage.setup import change_setup
from dsh_gauge.core.tasks.facts import Place
from dsh_gauge.demo.harness import wait_for
from tests.support.phone import Phone
from tests.support.wire import ScriptedHarness, deepseek_harness, park

STAY_AWAKE = 4


@pytest.fixture
def gnome(desktop, home):
    change_setup(home, welcomed=True)
    return desktop.with_display().with_panel(tray=False).panel


@pytest.mark.parametrize("arguments", [["--headless"], ["--tray", "qt"]])
def test_a_notice_shows_with_no_tray_and_its_markup_stays_text(gnome, gauge, arguments):
    park(gauge.start(*arguments), "s", place=Place("web", 1, title="<b>R&D</b>"))
    ((_, body),) = wait_for(lambda: gnome.notifications)
    assert body.startswith("&lt;b&gt;R&amp;D&lt;/b&gt;") and "No notification service" not in gauge.log()
    gnome.abilities.remove("body-markup")
    park(gauge, "t", place=Place("web", 1, title="Q&A"))
    wait_for(lambda: "Q&A" in str(gnome.notifications))


def test_a_click_on_a_notice_about_no_session_opens_the_window(gnome, desktop, gauge):
    gauge.start().home.config.write_text("language = 5\n")
    wait_for(lambda: "needs attention" in str(gnome.notifications))
    gnome.click_notification(1)
    assert len(wait_for(desktop.windows)) == 1


class HarnessWithPage(ScriptedHarness):
    def _result(self, method, params):
        if method == "address":
            return {"url": "http://127.0.0.1:1/?token=t", "has_session": True}
        return super()._result(method, params)


def test_a_click_opens_that_notices_session_or_says_why_not(gnome, gauge, tmp_path, monkeypatch):
    (browser := tmp_path / "browser").write_text(f'#!/bin/sh\necho "$1 [$DSH_GAUGE_PUSH]" >> {tmp_path}/opened\n')
    browser.chmod(0o755)
    (opened := tmp_path / "opened").touch()
    monkeypatch.setenv("BROWSER", str(browser))
    with closing(Phone()) as phone:
        monkeypatch.setenv("DSH_GAUGE_PUSH", phone.url)
        gauge.start()
        for number, session in enumerate(("first", "second"), 1):
            park(gauge, session)
            wait_for(lambda count=number: len(gnome.notifications) == count)
        gnome.click_notification(1)
        wait_for(lambda: "The session could not be opened" in str(gnome.notifications))
        with closing(HarnessWithPage(gauge.home, {}, resumable=False)):
            gnome.click_notification(99)
            gnome.click_notification(1)
            assert wait_for(opened.read_text) == "http://127.0.0.1:1/?token=t#dsh-gauge-open=first []\n"


def test_with_no_service_the_app_says_so_and_uses_one_that_comes_later(desktop, gauge):
    gauge.start()
    wait_for(lambda: "No notification service answers" in gauge.log())
    assert "! Notifications: No notification service answers" in gauge.run("doctor")
    panel = desktop.with_panel(tray=False).panel
    park(gauge, "session-1")
    wait_for(lambda: "Port the parser" in str(panel.notifications))
    assert "✓ Notifications" in gauge.run("doctor")


def test_the_machine_but_not_the_screen_is_kept_awake_while_a_task_runs(gnome, gauge, provider):
    with closing(deepseek_harness(gauge.start(), provider)) as harness:
        assert not gnome.inhibitors
        harness.step()
        wait_for(lambda: list(gnome.inhibitors.values()) == [STAY_AWAKE])
        gauge.run("config", "set", "keep_awake", "off")
        wait_for(lambda: not gnome.inhibitors)
        assert "! Sleep: The setting `keep_awake` is off" in gauge.run("doctor")
        gauge.run("config", "set", "keep_awake", "on")
        wait_for(lambda: gnome.inhibitors)
        harness.finish()
        wait_for(lambda: not gnome.inhibitors)
        assert "✓ Sleep" in gauge.run("doctor") and not gnome.inhibitors


def test_a_system_that_will_not_stay_awake_is_named_by_doctor_and_stops_nothing(desktop, gauge, provider):
    with closing(deepseek_harness(gauge.start(), provider)) as harness:
        harness.step()
        wait_for(lambda: "does not allow keeping the machine awake" in gauge.log())
        assert "! Sleep: This system does not let dsh-gauge keep it awake" in gauge.run("doctor")
        assert gauge.status().problems == ()
