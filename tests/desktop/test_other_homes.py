"""A desktop wrapper keeps its Harness home among its own data."""

import json
from contextlib import closing

import pytest

from dsh_gauge.core.base.home import Home
from dsh_gauge.core.storage.setup import load_setup
from dsh_gauge.demo.harness import KEY, Harness, wait_for
from dsh_gauge.tray.window.main_window import MainWindow
from tests.support.desktop import window_processes
from tests.support.facts import WEEKLY
from tests.support.gauge import Gauge
from tests.support.user import User
from tests.support.wire import park


def add_profile(harness_home):
    (profile := harness_home / "profiles/web").mkdir(parents=True)
    (profile / "cordis.patch.yml").write_text("[]\n")


@pytest.fixture
def wrapper(tmp_path, gauge, desktop):
    home = Home(tmp_path / ".config/dsh-desktop/harness")
    yield home
    for started in (home, gauge.home):
        gauge.run("--home", str(started.harness), "quit")
    for process in window_processes(home):
        process.kill()


def test_the_window_offers_it_and_one_click_moves_the_app_with_its_cap_and_key(
    qtbot, desktop, gauge, provider, wrapper, monkeypatch
):
    desktop.with_keyring()
    harness = Harness(wrapper.harness, provider.origin).start()
    try:
        gauge.run("key", "set", "--origin", provider.origin, input=KEY)
        gauge.run("config", "set", "limits.day.CNY", "30")
        assert f'dsh-gauge home "{wrapper.harness}"' in gauge.start().output.read_text()
        with closing(window := MainWindow(gauge.home)):
            window.show()
            user = User(qtbot, window)
            user.sees(str(wrapper.harness))
            user.press("Watch that Harness")
            user.until(lambda: not window.isVisible())
        monkeypatch.delenv("DSH_HOME")
        wait_for(lambda: json.loads(gauge.run("status", "--json"))["harnesses"])
        assert Gauge(wrapper).status().limits.day == 30 and load_setup(wrapper).keys == (provider.origin,)
        assert not gauge.home.patch.exists() and not load_setup(gauge.home).keys
        gauge.run("config", "set", "limits.day.CNY", "7")
        gauge.run("home", str(gauge.home.harness))
        wait_for(gauge.home.endpoint.exists)
        assert gauge.status().limits.day == 7 and load_setup(gauge.home).keys == (provider.origin,)
        gauge.run("uninstall", "--purge")
        assert gauge.run("home").startswith(f"{gauge.home.harness.with_name('.dsh')}\n")
    finally:
        harness.stop()


def test_beside_a_home_in_use_it_is_only_named_and_no_waiting_task_is_left_behind(app, wrapper, tmp_path):
    add_profile(wrapper.harness)
    add_profile(app.home.harness)
    assert f'dsh-gauge --home "{wrapper.harness}"' in app.run("doctor")
    assert "holds `profiles`" in app.run("home", str(tmp_path), code=1)
    park(app, "session-1", error=WEEKLY)
    assert "running or waiting" in app.run("home", str(wrapper.harness), code=1)
    assert app.status().tasks and not wrapper.folder.exists()
    app.run("--home", str(wrapper.harness), "plugin", "install")
    assert f'--home "{wrapper.harness}" uninstall' in app.run("uninstall")
