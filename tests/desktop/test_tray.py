"""The tray on a real display and session bus."""

import os
import signal
from contextlib import closing
from decimal import Decimal

import pytest
from PIL import ImageGrab, ImageStat

from dsh_gauge.core.storage.setup import change_setup
from dsh_gauge.core.tasks.facts import Place
from dsh_gauge.demo.harness import wait_for
from dsh_gauge.tray.icon.look import COLOURS
from tests.support.desktop import window_processes
from tests.support.facts import WEEKLY
from tests.support.stack import Stack
from tests.support.wire import deepseek_harness, park


@pytest.fixture
def screen(desktop, home):
    change_setup(home, welcomed=True)
    return desktop.with_display()


@pytest.fixture
def panel(screen, gauge):
    screen.with_panel()
    gauge.start("--tray", "qt")
    return screen.panel


def test_the_icon_follows_the_wallet_and_resume_now_resumes_the_real_harness(panel, gauge, provider):
    assert panel.colour() == COLOURS["unknown"] and panel.menu()["Resume now"][1] is False
    with closing(Stack(gauge, provider)) as stack:
        stack.start()
        wait_for(lambda: (panel.colour(), panel.tooltip()) == (COLOURS["ok"], "DeepSeek ¥42.50"))
        session = stack.pause()
        wait_for(lambda: (panel.colour(), panel.tooltip()) == (COLOURS["critical"], "DeepSeek ¥0.00 · 1 task waiting"))
        assert next(iter(panel.menu())) == "Out of money · 1 task waiting"
        wait_for(lambda: "after top-up" in str(panel.notifications))
        panel.click("Resume automatically")
        wait_for(lambda: not gauge.status().auto_resume)
        provider.balance = Decimal(10)
        panel.click("Resume now (1)")
        stack.finished(session)
        assert len(stack.paid(session)) == 1
        wait_for(lambda: "Task resumed" in str(panel.notifications))
        assert [title for title, _ in panel.notifications].count("Out of money") == 1
        gauge.run("config", "set", "limits.day.CNY", "30")
        panel.click("Quit")
        assert gauge.process.wait(20) == 0 and not gauge.home.start_order.exists()
        assert "no new work begins" in str(panel.notifications) and "No Icon set" not in gauge.log()


def test_an_item_stays_the_same_item_while_the_text_around_it_changes(panel, gauge, provider):
    """A panel shows the menu itself, so the app cannot know that it is open, and a click names an item by id."""
    deepseek_harness(gauge, provider)
    before = wait_for(lambda: "DeepSeek  ¥42.50 · just now" in (menu := panel.menu()) and menu)
    provider.balance = Decimal(40)
    gauge.run("config", "set", "resume.enabled", "off")
    gauge.refresh()
    after = wait_for(lambda: "DeepSeek  ¥40.00 · just now" in (menu := panel.menu()) and menu)
    assert list(after.values()) == list(before.values())
    park(gauge, "s", error=WEEKLY)
    with_task = wait_for(lambda: "Resume now (1)" in (menu := panel.menu()) and menu)
    gauge.run("hold", "s")
    held = wait_for(lambda: "Resume now (1)" not in (menu := panel.menu()) and menu)
    cancel_before, cancel_after = (
        next(entry for label, entry in menu.items() if label.endswith("/Cancel task")) for menu in (with_task, held)
    )
    assert cancel_before == cancel_after and before["Quit"] == with_task["Quit"] == held["Quit"]
    assert list(held)[-4:] == ["Resume automatically", "Refresh", "Settings…", "Quit"]
    panel.click("Resume automatically")
    wait_for(lambda: gauge.status().auto_resume)


def test_markup_in_a_title_stays_text_and_a_task_can_be_held_and_forgotten(panel, gauge, provider):
    provider.balance = Decimal(0)
    deepseek_harness(gauge, provider)
    park(gauge, "s", place=Place("web", 1, route="deepseek-official", title="<b>R&D</b>\nfoo_bar " + "x" * 5000))
    label = wait_for(lambda: next((label for label in panel.menu() if label.startswith("<b>")), None))
    assert label.startswith("<b>R＆D</b> foo＿bar xxx") and label.endswith("… · Waiting · goes on after top-up")
    wait_for(lambda: "&lt;b&gt;R&amp;D" in str(panel.notifications))
    assert "<" not in str(panel.notifications)
    panel.click(f"{label}/Hold")
    gauge.task("s", state="held")
    panel.click(f"{label.replace('goes on after top-up', 'held by you')}/Cancel task")
    gauge.gone("s")


def test_a_failed_task_is_opened_and_dismissed_from_the_menu(panel, gauge, provider):
    harness = deepseek_harness(gauge, provider)
    harness.step("broken")
    ending = {"kind": "error", "failure": {"message": "Invalid API key", "status": 401}}
    harness.report("broken", ending=ending, in_turn=False, busy=False)
    wait_for(lambda: [session for session in gauge.status().sessions if session.state == "failed"])
    harness.close()
    wait_for(lambda: not gauge.status().harnesses)
    dismiss = wait_for(lambda: next((label for label in panel.menu() if label.endswith("/Dismiss")), None))
    panel.click(next(label for label in panel.menu() if label.startswith(dismiss.replace("/Dismiss", "/Open"))))
    wait_for(lambda: "The session could not be opened" in str(panel.notifications))
    panel.click(dismiss)
    wait_for(lambda: dismiss not in panel.menu())


def test_top_up_opens_the_providers_page_and_watches_for_the_money(screen, gauge, provider, tmp_path, monkeypatch):
    (browser := tmp_path / "browser").write_text(f'#!/bin/sh\necho "$1" > {tmp_path}/opened\n')
    browser.chmod(0o755)
    monkeypatch.setenv("BROWSER", str(browser))
    panel = screen.with_panel().panel
    provider.balance = Decimal(1)
    deepseek_harness(gauge.start("--tray", "qt"), provider)
    gauge.run("config", "set", "language", "zh")
    provider.balance = Decimal(50)
    panel.click("为 DeepSeek 充值…")
    wait_for(lambda: (tmp_path / "opened").exists() and (tmp_path / "opened").read_text())
    assert (tmp_path / "opened").read_text() == "https://platform.deepseek.com/top_up\n"
    wait_for(lambda: panel.colour() == COLOURS["ok"])


def test_with_no_tray_the_app_works_a_second_start_opens_one_window_and_a_late_tray_gets_the_icon(screen, gauge):
    gauge.start("--tray", "qt")
    assert "shows no tray" in gauge.run("doctor")
    for _ in range(2):
        assert "already running" in gauge.run()
        wait_for(screen.windows)
    wait_for(lambda: len(window_processes(gauge.home)) == 1)
    window_processes(gauge.home)[0].terminate()
    wait_for(lambda: not screen.windows())
    assert screen.with_panel().panel.tooltip() == "dsh-gauge · Unknown"
    screen.panel.click_icon()
    assert len(wait_for(screen.windows)) == 1
    gauge.process.send_signal(signal.SIGTERM)
    assert gauge.process.wait(20) == 0


def test_the_first_start_opens_the_window_and_adds_a_menu_entry(desktop, gauge, tmp_path):
    desktop.with_display().with_panel()
    gauge.start("--tray", "qt")
    wait_for(desktop.windows)
    entry = tmp_path / ".local/share/applications/dsh-gauge.desktop"
    wait_for(entry.exists)
    gauge.run("uninstall")
    assert not entry.exists()


def test_the_window_follows_the_desktops_theme_while_it_is_open(screen, app):
    def brightness():
        shot = ImageGrab.grab((0, 0, 800, 600), xdisplay=os.environ["DISPLAY"])
        return ImageStat.Stat(shot.convert("L")).median[0]

    screen.with_panel().panel.set_theme("dark")
    app.run("window", "settings")
    wait_for(lambda: screen.windows() and 20 < brightness() < 90)
    screen.panel.set_theme("light")
    wait_for(lambda: brightness() > 200)
