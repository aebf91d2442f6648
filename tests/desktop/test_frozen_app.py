"""The window beside an app that has stopped answering, or is only slow."""

import signal

import pytest

from dsh_gauge.tray.window import link
from dsh_gauge.tray.window.main_window import MainWindow
from tests.support.wire import deepseek_harness


@pytest.fixture
def open_window(qtbot, app):
    def open_window():
        window = MainWindow(app.home)
        qtbot.addWidget(window)
        window.show()
        return window

    return open_window


def test_a_window_opened_on_a_frozen_app_says_so_and_goes_on_when_the_app_does(qtbot, app, open_window):
    app.process.send_signal(signal.SIGSTOP)
    window = open_window()
    qtbot.waitUntil(lambda: "is not answering" in window.statusBar().currentMessage(), timeout=30_000)
    assert not window.status.running
    app.process.send_signal(signal.SIGCONT)
    qtbot.waitUntil(lambda: window.status.running, timeout=30_000)


def test_a_call_to_a_frozen_app_ends_with_a_complaint(qtbot, app, open_window):
    window, ended = open_window(), []
    qtbot.waitUntil(lambda: window.status is not None, timeout=30_000)
    app.process.send_signal(signal.SIGSTOP)
    window.findChild(link.Link).call("refresh", lambda: ended.append("refresh"))
    qtbot.waitUntil(lambda: ended == ["refresh"], timeout=30_000)
    assert "is not answering" in window.statusBar().currentMessage()


def test_a_slow_provider_does_not_make_the_app_look_frozen(qtbot, app, provider, open_window):
    deepseek_harness(app, provider)
    window, ended = open_window(), []
    qtbot.waitUntil(lambda: bool(window.status and window.status.accounts), timeout=30_000)
    provider.read_delay = 2.4 * link.SILENCE_MS / 1000
    window.findChild(link.Link).call("refresh", lambda: ended.append("refresh"))
    qtbot.waitUntil(lambda: ended == ["refresh"], timeout=30_000)
    assert window.statusBar().currentMessage() == ""
