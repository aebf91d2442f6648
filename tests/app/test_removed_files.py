"""The socket or the app's folder is removed while the app runs."""

import shutil
import tempfile
from contextlib import suppress

from dsh_gauge.core.base.errors import GaugeError
from dsh_gauge.core.install.plugin import is_installed
from dsh_gauge.demo.harness import wait_for
from tests.support.facts import WEEKLY
from tests.support.wire import park


def answering(gauge):
    def status():
        with suppress(GaugeError):
            return gauge.status()

    return wait_for(status)


def test_the_app_is_found_again_after_a_logout_has_removed_the_runtime_folder(gauge, monkeypatch):
    runtime = tempfile.mkdtemp(dir="/tmp")  # A socket's path must be short.
    monkeypatch.setenv("XDG_RUNTIME_DIR", runtime)
    assert runtime in gauge.start().home.endpoint.read_text()
    shutil.rmtree(runtime)
    assert answering(gauge).running and "has stopped" in gauge.run("quit")


def test_a_removed_folder_is_put_back_with_its_tasks_caps_and_plugin(app):
    app.home.config.write_text(settings := "# mine\n[limits]\nday = {CNY = 5}\n")
    park(app, "session-1", error=WEEKLY)
    app.task("session-1")
    shutil.rmtree(app.home.folder.rename(app.home.harness / "bin"))
    assert "put back" in answering(app).problems[0]
    assert app.home.config.read_text() == settings and is_installed(app.home) and app.home.start_order.exists()
    assert "already running" in app.run("--headless")
    park(app, "session-2", error=WEEKLY)
    app.task("session-2")
    assert [task.session for task in app.restart().status().tasks] == ["session-1", "session-2"]


def test_a_settings_file_that_the_user_deleted_stays_deleted(app):
    app.run("config", "set", "limits.day.CNY", "5")
    app.home.config.unlink()
    assert app.refresh().limits.day == 0 and not app.home.config.exists()


def test_the_app_stops_and_writes_over_nothing_when_a_backup_takes_the_folders_place(app):
    backup = shutil.copytree(app.home.folder, app.home.harness / "backup")
    stored = (backup / "state.db").read_bytes()
    for name in ("state.db", "app.lock"):
        (backup / name).replace(app.home.folder / name)
    assert app.process.wait(20) == 0 and app.home.database.read_bytes() == stored


def test_the_app_stops_when_the_whole_home_is_removed(app):
    app.home.harness.rename(app.home.harness.with_name("bin"))
    assert app.process.wait(20) == 0 and not app.home.harness.exists()
