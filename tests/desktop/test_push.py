"""Push as a user sets it up: with a real keyring or the environment, against a server on loopback."""

import os
import pty
import re
import subprocess
from contextlib import closing

import psutil
import pytest

from dsh_gauge.core.storage.setup import change_setup, load_setup
from dsh_gauge.demo.harness import wait_for
from tests.support.desktop import window_processes
from tests.support.phone import SECRET, Phone
from tests.support.wire import park


@pytest.fixture
def phone():
    with closing(Phone()) as phone:
        yield phone


def files_of(gauge):
    return b"".join(path.read_bytes() for path in gauge.home.harness.parent.rglob("*") if path.is_file())


def in_keyring():
    target = ["--dest=org.freedesktop.secrets", "/org/freedesktop/secrets/collection/login"]
    question = ["org.freedesktop.DBus.Properties.Get", "string:org.freedesktop.Secret.Collection", "string:Items"]
    answer = subprocess.check_output(["dbus-send", "--session", "--print-reply", *target, *question], text=True)
    return answer.count("object path")


def test_a_stored_url_gets_the_notices_reaches_no_file_and_goes_with_uninstall(desktop, app, phone):
    desktop.with_keyring().with_panel()
    app.run("config", "set", "notifications", "off")
    said = app.run("push", "add", input=f'\ufeff "{phone.url}"\r\n') + app.run("push", "add", input=phone.url)
    assert "JSON (" in said and in_keyring() == 1
    said += app.run("push", "test")
    park(app, "session-1")
    wait_for(lambda: len(phone.pushes) == 2)
    assert phone.titles[0] == "A test from dsh-gauge" and "Port the parser" in phone.pushes[1]["message"]
    assert desktop.panel.notifications == [] and set(phone.paths) == {f"/{SECRET}"}
    phone.status = 401
    said += (refused := app.run("push", "test", code=1))
    assert "refused the message (HTTP 401)" in refused
    said += app.run("doctor") + app.run("doctor", "--report") + app.run("status", "--json")
    assert "✓ Push: JSON (" in said
    assert SECRET not in said + str(phone.pushes) and SECRET.encode() not in files_of(app)
    assert "1 push URL is removed" in app.run("uninstall") and in_keyring() == 0


def test_with_the_app_stopped_urls_are_added_all_or_none_tested_and_removed_one_by_one(desktop, gauge, phone):
    desktop.with_keyring()
    refused = gauge.run("push", "add", input=f"{phone.url}\nnonsense://{SECRET}", code=1)
    assert refused.startswith("URL 2: That is not a URL") and SECRET not in refused and in_keyring() == 0
    added = gauge.run("push", "add", input=f"{phone.url}\nbark://{phone.host}/{SECRET}\n")
    assert gauge.run("push", "test").count("The test was sent.") == len(phone.pushes) == 2
    unknown = gauge.run("push", "remove", phone.url, code=1)
    assert "The stored ones are: JSON (" in unknown and SECRET not in unknown
    gauge.run("push", "remove", re.search(r"JSON \((\w+)\)", added)[1])
    assert [target.service for target in load_setup(gauge.home).push] == ["Bark"]
    gauge.run("push", "remove", "bark")
    assert in_keyring() == 0 and "No push URL is set" in gauge.run("push", "test", code=1)


def test_the_prompt_does_not_show_the_url(desktop, gauge, phone):
    desktop.with_keyring()
    ours, theirs = pty.openpty()
    command = [*gauge.command, "push", "add"]
    with subprocess.Popen(command, stdin=theirs, stdout=theirs, stderr=theirs, start_new_session=True):
        shown = b""
        for awaited, typed in ((b"Push URL:", f"{phone.url}\n"), (b"push test", "")):
            while awaited not in shown:
                shown += os.read(ours, 1000)
            os.write(ours, typed.encode())
    os.close(ours)
    os.close(theirs)
    assert SECRET.encode() not in shown and in_keyring() == 1


def test_bad_input_and_a_missing_keyring_are_named_without_the_url(gauge, phone):
    assert "shell history" in (said := gauge.run("push", "add", phone.url, code=1)) and SECRET not in said
    mistyped = subprocess.run([*gauge.command, "push", phone.url], capture_output=True, text=True)
    assert "No such command" in mistyped.stderr and SECRET not in mistyped.stderr
    assert "not a URL" in gauge.run("push", "add", input="\n", code=1)
    assert "DSH_GAUGE_PUSH" in gauge.run("push", "add", input=phone.url, code=1)
    assert load_setup(gauge.home).push == ()


def test_a_notice_waits_for_a_keyring_that_comes_after_the_app(desktop, gauge, phone):
    keyring = desktop.start_keyring()
    gauge.run("push", "add", input=phone.url)
    keyring.terminate()
    keyring.wait(20)
    park(gauge.start(), "session-1")
    wait_for(lambda: "to be sent" in str(gauge.call("push_report")))
    assert "could not be read from the keyring" in gauge.run("doctor", code=1)
    desktop.with_keyring()
    gauge.refresh()
    wait_for(lambda: "Port the parser" in str(phone.pushes))


def test_a_server_that_never_answers_holds_up_no_other_url_nor_status_nor_quit(gauge, phone, monkeypatch):
    with closing(Phone()) as silent:
        silent.answers.clear()
        monkeypatch.setenv("DSH_GAUGE_PUSH", f"{silent.url}, {phone.url}")
        park(gauge.start(), "session-1")
        wait_for(lambda: silent.tries and phone.pushes and "Set up." in gauge.call("push_report")[1]["text"])
        wait_for(lambda: "wait" not in gauge.call("push_report")[1]["text"])
        (child,) = psutil.Process(gauge.process.pid).children()
        assert SECRET not in str([child.cmdline(), child.environ()])
        gauge.run("quit")
        assert gauge.process.wait(20) == 0 and not child.is_running() and not silent.pushes
    assert SECRET.encode() not in files_of(gauge)


def test_a_bad_url_in_the_environment_is_a_problem_at_once(gauge, monkeypatch):
    monkeypatch.setenv("DSH_GAUGE_PUSH", f"nonsense://{SECRET}")
    assert "✗ Push: DSH_GAUGE_PUSH (" in gauge.run("doctor", code=1)
    gauge.start()
    (problem,) = wait_for(lambda: gauge.status().problems)
    assert "Push to DSH_GAUGE_PUSH (" in problem and "not a URL" in problem and SECRET not in problem + gauge.log()


def test_the_window_does_not_inherit_the_urls(desktop, gauge, phone, monkeypatch):
    change_setup(gauge.home, welcomed=True)
    monkeypatch.setenv("DSH_GAUGE_PUSH", phone.url)
    panel = desktop.with_display().with_panel().panel
    gauge.start("--tray", "qt")
    panel.click_icon()
    (window,) = wait_for(lambda: window_processes(gauge.home))
    assert "DISPLAY" in window.environ() and SECRET not in str(window.environ())
