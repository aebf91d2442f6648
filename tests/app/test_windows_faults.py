"""Faults that were met on Windows, as far as they can be played here. `tests/wine/run` has the rest."""

import importlib
import json
import sys
from datetime import UTC, datetime
from pathlib import Path
from unittest import mock

import pytest

from dsh_gauge.core.base import files
from dsh_gauge.core.base.errors import GaugeError
from dsh_gauge.core.views.menu import OVERVIEW
from dsh_gauge.core.views.status import Status
from dsh_gauge.demo.harness import harness_program
from dsh_gauge.tray.cli.output import print_json
from dsh_gauge.tray.icon.presenter import Presenter


def test_json_is_ascii_and_loses_nothing(capsys):
    value = {"标题": '移植 "解析器" \\ 🚀 ¥5\n'}
    print_json(value)
    printed = capsys.readouterr().out
    assert printed.isascii() and json.loads(printed) == value


def refuse_at_first(monkeypatch, method, times):
    """Windows refuses like this while another process has the file open."""
    usual, refusals = getattr(Path, method), iter(range(times))

    def refusing(*arguments):
        if next(refusals, None) is not None:
            raise PermissionError(13, "Access is denied")
        return usual(*arguments)

    monkeypatch.setattr(Path, method, refusing)


def test_saving_and_reading_wait_for_a_file_that_is_in_use(tmp_path, monkeypatch):
    monkeypatch.setattr(files, "IN_USE_SECONDS", 60)
    refuse_at_first(monkeypatch, "replace", 3)
    refuse_at_first(monkeypatch, "read_bytes", 3)
    files.write_atomic(tmp_path / "config.toml", b"new")
    assert files.read_text(tmp_path / "config.toml") == "new"


def test_a_file_that_stays_in_use_is_left_as_it_was(tmp_path, monkeypatch):
    (path := tmp_path / "config.toml").write_text("old")
    monkeypatch.setattr(files, "IN_USE_SECONDS", 0.05)
    refuse_at_first(monkeypatch, "replace", sys.maxsize)
    with pytest.raises(GaugeError, match="file_write"):
        files.write_atomic(path, b"new")
    assert list(tmp_path.iterdir()) == [path] and path.read_text() == "old"


def test_a_part_of_the_tray_that_fails_spares_the_others_and_is_tried_again():
    backend = mock.Mock()
    for name in ("set_icon", "set_tooltip", "set_menu"):
        getattr(backend, name).__name__ = name
    backend.set_icon.side_effect = [OSError("The icon cannot be loaded"), None]
    status = Status(True, (), (), (), datetime.now(UTC))
    presenter = Presenter(backend, status)
    presenter.show(status)
    presenter.show(status)
    assert (backend.set_icon.call_count, backend.set_tooltip.call_count, backend.set_menu.call_count) == (2, 1, 1)


@pytest.fixture
def tray_and_icon():
    """The Windows tray, over a pystray that draws nothing."""
    pystray = mock.Mock()
    with mock.patch.dict(sys.modules, pystray=pystray), mock.patch.dict("os.environ"):
        module = importlib.import_module("dsh_gauge.tray.icon.pystray_tray")
        yield module.PystrayTray(lambda _: None), pystray.Icon.return_value


def test_the_tray_goes_on_after_an_exception(tray_and_icon, caplog):
    tray, icon = tray_and_icon
    icon.run.side_effect = lambda work_loop: work_loop(icon)
    icon.notify.side_effect = OSError("The shell is restarting")
    tray.post(lambda: tray.notify("Paused", "Please top up", OVERVIEW))
    tray.post(lambda: tray.set_tooltip("¥42.50"))
    tray.post(tray.stop)
    tray.run()
    assert icon.title == "¥42.50" and "The shell is restarting" in caplog.text


def test_a_tray_that_cannot_start_lasts_until_the_app_stops_it(tray_and_icon):
    tray, icon = tray_and_icon
    icon.run.side_effect = OSError("No window can be made")
    done = []
    tray.post(lambda: done.append("work"))
    tray.post(tray.stop)
    tray.run()
    assert done == ["work"]


def test_the_demo_does_not_send_users_of_the_installer_to_pip(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "deepseek_harness_runtime", None)
    monkeypatch.setattr(sys, "prefix", str(tmp_path / "runtime"))
    with pytest.raises(GaugeError, match=r"^no_demo$"):
        harness_program()
    (tmp_path / "uninstall.exe").touch()
    with pytest.raises(GaugeError, match="no_demo_in_installer"):
        harness_program()
