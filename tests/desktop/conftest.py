import os
from unittest import mock

import pytest

from tests.support.desktop import Desktop, start_display, window_processes


@pytest.fixture
def desktop(tmp_path, monkeypatch, gauge):
    desktop = Desktop(tmp_path, monkeypatch.setenv)
    yield desktop
    gauge.stop()
    for process in window_processes(gauge.home):
        process.kill()
    desktop.close()


@pytest.fixture(scope="session")
def qapp():
    """On a real X server, which ends when this process does."""
    from PySide6.QtWidgets import QApplication

    _, display = start_display("-terminate")
    with mock.patch.dict(os.environ, DISPLAY=display, QT_QPA_PLATFORM="xcb", DBUS_SESSION_BUS_ADDRESS="disabled:"):
        return QApplication([])
