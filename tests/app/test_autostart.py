"""Start at login on a desktop, at boot on a server, and what macOS is given."""

import json
import plistlib
import shlex
import subprocess
import sys

import pytest

from dsh_gauge.core.base.errors import GaugeError
from dsh_gauge.demo.harness import wait_for
from dsh_gauge.tray.system.autostart import login_entry

DESKTOP_ENTRY, UNIT = ".config/autostart/dsh-gauge.desktop", ".config/systemd/user/dsh-gauge.service"


@pytest.fixture
def manager(tmp_path, monkeypatch):
    """Stands in for systemd's two commands, since a test must not change the machine's own services."""
    (folder := tmp_path / "bin").mkdir()
    monkeypatch.setenv("PATH", str(folder))

    def answer(*, systemctl="exit 0", linger="yes"):
        scripts = {"systemctl": systemctl, "loginctl": f"echo Linger={linger}"}
        for name, script in scripts.items():
            (folder / name).write_text(f'#!/bin/sh\necho {name} "$@" >> "$HOME/asked"\n{script}\n')
            (folder / name).chmod(0o700)

    return answer


def test_doctor_tells_whether_the_harness_will_start_it(app):
    assert "starts with the Harness" in app.run("doctor")
    app.run("quit")
    assert "Nothing resumes until" in app.run("doctor", code=1)


def test_a_desktop_gets_an_entry_that_uninstall_removes(app, tmp_path, monkeypatch):
    monkeypatch.setenv("DISPLAY", ":4711")
    assert "at login" in app.run("autostart", "on")
    assert f'"--home" "{app.home.harness}"' in (tmp_path / DESKTOP_ENTRY).read_text()
    app.run("--home", str(tmp_path / "other"), "uninstall")
    assert (tmp_path / DESKTOP_ENTRY).exists()
    app.run("uninstall")
    assert not (tmp_path / DESKTOP_ENTRY).exists()


@pytest.mark.parametrize("variables", [{}, {"DISPLAY": "localhost:4711", "SSH_CONNECTION": "::1 5 ::1 22"}])
def test_a_server_gets_a_service_whose_command_runs_the_app(gauge, manager, tmp_path, monkeypatch, variables):
    manager()
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    assert "starts at boot" in gauge.run("autostart", "on")
    asked = (tmp_path / "asked").read_text()
    assert "systemctl --user enable --now dsh-gauge.service" in asked and "enable-linger" in asked
    [line] = [line for line in (tmp_path / UNIT).read_text().splitlines() if line.startswith("ExecStart=")]
    with subprocess.Popen(shlex.split(line.removeprefix("ExecStart="))):
        wait_for(gauge.home.endpoint.exists)
        assert json.loads(gauge.run("status", "--json"))["running"]
        gauge.run("uninstall")
    assert "disable dsh-gauge.service" in (tmp_path / "asked").read_text()
    assert not (tmp_path / UNIT).exists() and not (tmp_path / DESKTOP_ENTRY).exists()


def test_a_server_that_cannot_says_so_and_keeps_nothing(gauge, manager, tmp_path):
    assert "no user service could be set up" in gauge.run("autostart", "on", code=1)
    for script in ("echo Failed to connect to bus >&2; exit 1", '[ "$2" != enable ] || { echo Failed >&2; exit 1; }'):
        manager(systemctl=script)
        assert "(Failed" in gauge.run("autostart", "on", code=1)
        assert not (tmp_path / UNIT).exists() and not (tmp_path / DESKTOP_ENTRY).exists()


def test_a_service_that_would_end_at_logout_is_no_success(app, manager):
    manager(linger="no")
    assert "sudo loginctl enable-linger" in app.run("autostart", "on", code=1)
    assert "only while you are logged in" in app.run("doctor")


def test_a_copy_that_was_started_by_hand_is_not_taken_for_the_service(app, manager):
    manager()
    assert "is not that service" in app.run("autostart", "on")


def test_a_desktop_entry_takes_the_place_of_a_service(gauge, manager, tmp_path, monkeypatch):
    manager()
    gauge.run("--home", str(tmp_path / '50% "$x"'), "autostart", "on")
    assert '50%% \\"$$x\\""' in (tmp_path / UNIT).read_text()
    monkeypatch.setenv("DISPLAY", ":4711")
    gauge.run("--home", str(tmp_path / '50% "$x"'), "autostart", "on")
    assert (tmp_path / DESKTOP_ENTRY).exists() and not (tmp_path / UNIT).exists()


def test_launchd_is_given_a_log_and_no_program_that_it_may_not_read(home, tmp_path, monkeypatch):
    agent = tmp_path / "Library/LaunchAgents/dsh-gauge.plist"
    with monkeypatch.context() as mac:
        mac.setattr(sys, "platform", "darwin")
        login_entry(home).set(True)
        assert plistlib.loads(agent.read_bytes())["StandardErrorPath"] == str(home.folder / "launchd.log")
        mac.setattr(sys, "prefix", str(tmp_path / "Downloads/dsh-gauge/.venv"))
        login_entry(home).set(False)
        with pytest.raises(GaugeError, match="guarded_folder"):
            login_entry(home).set(True)
    assert not agent.exists()
