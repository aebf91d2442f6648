"""The first start, and setting up the phone from the window."""

from contextlib import closing
from decimal import Decimal

import pytest
from PySide6.QtWidgets import QLineEdit

from dsh_gauge.core.settings.file import load_settings
from dsh_gauge.core.storage.setup import load_setup
from dsh_gauge.tray.window.main_window import MainWindow
from tests.support.phone import SECRET, Phone
from tests.support.user import User

PURPOSE = "Leave an agent running."


@pytest.fixture
def open_window(qtbot, home):
    def open_window():
        window = MainWindow(home)
        qtbot.addWidget(window)
        with qtbot.waitExposed(window):
            window.show()
        user = User(qtbot, window)
        user.until(lambda: window.status and window.status.running)
        return user

    return open_window


def test_the_terminal_says_what_the_app_does_and_makes_its_offers_once(gauge):
    said = gauge.start().restart().output.read_text()
    assert [said.count(words) for words in (PURPOSE, "limits.day.CNY", "autostart on")] == [1, 1, 1]
    assert said.count("To get notices on your phone") == 1


def test_the_welcome_stays_until_got_it_and_then_stays_away(app, open_window):
    open_window().sees(PURPOSE)
    app.restart()
    user = open_window()
    user.press("Got it")
    assert PURPOSE not in user.text() and PURPOSE not in open_window().text()
    app.restart()
    assert PURPOSE not in open_window().text()


def test_got_it_saves_a_typed_cap_and_a_bad_one_keeps_the_welcome_open(app, open_window):
    user = open_window()
    user.type("Cap a task", "5")
    user.type("Cap a day", "lots")
    user.press("Got it")
    assert PURPOSE in user.text() and user.input("Cap a task").text() == "5"
    assert load_settings(app.home.config).limits.task["CNY"] == 0
    user.type("Cap a day", "¥36")
    user.press("Got it")
    limits = load_settings(app.home.config).limits
    assert (limits.task["CNY"], limits.day["CNY"], limits.day["USD"]) == (5, 36, Decimal(5))
    assert PURPOSE not in user.text()


def test_the_phone_is_set_up_tested_and_removed_from_the_window(desktop, app, open_window):
    desktop.with_keyring()
    user = open_window()
    user.press("Set up…")
    user.until(lambda: getattr(user.window.focusWidget(), "accessibleName", str)() == "Push URL")
    assert user.input("Push URL").echoMode() == QLineEdit.EchoMode.Password
    user.sees("No notification service answers here")
    user.type("Push URL", "nonsense")
    user.press("Add")
    user.sees("not a URL that Apprise can send to")
    assert user.input("Push URL").text() == "nonsense"
    with closing(Phone()) as phone:
        user.type("Push URL", phone.url)
        user.press("Send a test")
        user.sees("The test was sent.")
        assert phone.titles == ["A test from dsh-gauge"] and SECRET not in user.text()
    user.open("overview").sees("Set up: JSON.")
    user.open("settings").press("Remove")
    user.sees("1 push URL is removed")
    assert load_setup(app.home).push == ()
