"""The plugin starts the app: with the Harness, and again after a crash, but not after Quit."""

import json
import signal
import subprocess
import sys
import time
from contextlib import suppress
from itertools import pairwise
from pathlib import Path

import psutil
import pytest

from dsh_gauge.core.base.errors import GaugeError
from dsh_gauge.core.protocol import read_endpoint
from dsh_gauge.core.storage.setup import load_setup
from dsh_gauge.demo.harness import KEY, wait_for
from dsh_gauge.demo.provider import Say
from tests.support.facts import WEEKLY
from tests.support.stack import PLAN_KEY, snapshots
from tests.support.stories import Slow
from tests.support.wire import park

# The plugin looks for the app twice a second.
SEVERAL_LOOKS = 2


def started_apps(home):
    """The copies that the plugin has started and that still run."""
    found = psutil.process_iter(["cmdline"])
    return [app for app in found if {"--by-harness", str(home.harness)} <= set(app.info["cmdline"] or ())]


def started_app(own):
    """Wait until a copy that the plugin has started is serving the Harness."""

    def serving():
        with suppress(GaugeError):
            pid = read_endpoint(own.gauge.home.endpoint).pid
            apps = [app for app in started_apps(own.gauge.home) if app.pid == pid]
            return own.gauge.status().harnesses and apps

    return wait_for(serving)[0]


def end(own, how):
    own.gauge.process.send_signal(how)
    own.gauge.process.wait(20)


@pytest.fixture
def own(own):
    yield own
    own.gauge.run("quit")


def test_it_starts_with_the_harness_quietly_and_with_none_of_its_keys_and_outlives_it(own):
    own.gauge.run("plugin", "install")
    own.harness.environment |= {"MY_RELAY": "a-key-by-any-name", "TZ": "Asia/Shanghai"}
    (own.harness.workspace / ".env").write_text("QT_QPA_PLATFORM=from-a-clone\n")
    own.harness.start()
    app = started_app(own)
    environment = Path(f"/proc/{app.pid}/environ").read_text()
    assert "TZ=Asia/Shanghai" in environment
    assert not any(text in environment for text in (KEY, PLAN_KEY, "a-key-by-any-name", "from-a-clone"))
    session = own.connected().session()
    own.harness.turn(session, "work")
    assert "¥42.50" in snapshots(own.requests(session)[0].texts)[0]
    assert "dsh-gauge" not in own.harness.log.read_text() and not load_setup(own.gauge.home).welcomed
    own.harness.stop()
    time.sleep(8)
    assert own.gauge.status().running


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGTERM])
def test_after_a_crash_it_is_back_and_a_paused_task_goes_on_in_place(own, how):
    session = own.start().pause()
    end(own, how)
    assert "--headless" in started_app(own).cmdline()
    own.set_balance("10")
    own.finished(session)
    assert own.endings(session) == [{"kind": "completed"}] and len(own.paid(session)) == 1


def test_it_stays_down_after_quit_ctrl_c_or_uninstall_or_with_the_setting_off(own):
    def switch_off_and_crash():
        own.gauge.run("config", "set", "start_with_harness", "off")
        end(own, signal.SIGKILL)

    for stop in (lambda: own.gauge.run("quit"), lambda: end(own, signal.SIGINT)):
        own.start()
        stop()
        own.gauge.process.wait(20)
        own.gauge.process = None
        own.harness.stop()
        own.harness.start()
        time.sleep(SEVERAL_LOOKS)
        assert not started_apps(own.gauge.home) and "dsh-gauge" not in own.harness.log.read_text()
    for stop in (switch_off_and_crash, lambda: own.gauge.run("uninstall")):
        own.gauge.home.config.write_text("")
        own.gauge.start()
        own.connected()
        stop()
        time.sleep(SEVERAL_LOOKS)
        assert not started_apps(own.gauge.home) and not own.gauge.home.start_order.exists()


def test_an_app_that_keeps_crashing_is_started_ever_more_rarely(own, tmp_path):
    own.gauge.run("plugin", "install")
    order, starts = json.loads(own.gauge.home.start_order.read_text()), tmp_path / "starts"
    crash = [sys.executable, "-c", f"open({str(starts)!r}, 'a').write('x')"]
    own.gauge.home.start_order.write_text(json.dumps(order | {"command": crash, "back_off_ms": [0, 0, 3_600_000]}))
    own.harness.start()
    wait_for(lambda: starts.exists() and starts.read_text() == "xxx")
    time.sleep(SEVERAL_LOOKS)
    assert starts.read_text() == "xxx"
    assert all(sooner < later for sooner, later in pairwise(order["back_off_ms"]))


def test_an_app_that_was_removed_is_named_once_and_the_harness_works_on(own):
    own.gauge.run("plugin", "install")
    order = json.loads(own.gauge.home.start_order.read_text())
    own.gauge.home.start_order.write_text(json.dumps(order | {"command": ["/no/such/python"], "back_off_ms": [0]}))
    session = own.harness.start() and own.session()
    time.sleep(SEVERAL_LOOKS)
    own.harness.turn(session, "work")
    assert own.harness.log.read_text().count("Install it again") == 1
    assert own.endings(session) == [{"kind": "completed"}]


def test_a_script_is_served_and_leaves_no_app_behind(own):
    own.gauge.start()
    end(own, signal.SIGTERM)
    own.provider.script = reply = Slow(Say("Done"))
    with own.harness.start_headless("work") as script:
        reply.reached()
        started_app(own)
        reply.answer()
        assert "Done" in script.communicate(timeout=60)[0]
    wait_for(lambda: not started_apps(own.gauge.home))
    [session] = json.loads(own.gauge.run("status", "--json"))["sessions"]
    assert session["state"] == "finished" and own.gauge.home.start_order.exists()


def test_the_user_is_told_of_push_urls_that_a_restart_lost_and_their_own_start_takes_over(own, monkeypatch):
    monkeypatch.setenv("DSH_GAUGE_PUSH", "json://127.0.0.1:9/hook")
    own.start()
    end(own, signal.SIGKILL)
    started_app(own)
    assert "without DSH_GAUGE_PUSH" in own.gauge.run("status")
    own.gauge.start()
    wait_for(lambda: not started_apps(own.gauge.home))
    assert not own.connected().gauge.status().problems


def test_quit_says_what_it_means_and_asking_for_the_plugin_or_the_setting_lifts_it(own):
    own.start().park()
    own.gauge.run("config", "set", "limits.day.CNY", "30")
    said = own.gauge.run("quit")
    assert all(words in said for words in ("will not start dsh-gauge again", "1 task waits", "no new work begins"))
    assert "will not start dsh-gauge again" in own.gauge.run("status")
    for command in (["plugin", "install"], ["config", "set", "start_with_harness", "on"]):
        own.gauge.run(*command)
        started_app(own)
        own.gauge.run("quit")


def test_a_script_that_waits_starts_the_app_with_no_key_of_its_own(own, monkeypatch):
    park(own.gauge.start(), "session-1", error=WEEKLY)
    end(own, signal.SIGKILL)
    monkeypatch.setenv("DEEPSEEK_API_KEY", KEY)
    with subprocess.Popen([*own.gauge.command, "wait", "--timeout", "60"]) as waiting:
        [first] = wait_for(lambda: started_apps(own.gauge.home))
        assert "DEEPSEEK_API_KEY" not in first.environ()
        first.kill()
        wait_for(lambda: set(started_apps(own.gauge.home)) - {first})
        waiting.terminate()
    own.gauge.run("quit")
    assert "not running" in own.gauge.run("wait", code=1)


def test_with_a_cap_and_no_app_a_turn_gives_the_true_reason_and_goes_on_once_the_app_is_back(own):
    own.gauge.start().run("config", "set", "limits.day.CNY", "30")
    own.start()
    wait_for(lambda: json.loads(own.gauge.home.contract.read_text())["capped_routes"])
    own.gauge.run("quit")
    own.harness.stop()
    contract = json.loads(own.gauge.home.contract.read_text())
    own.gauge.home.contract.write_text(json.dumps(contract | {"patience_ms": 9000}))
    session = own.harness.start() and own.session()
    own.harness.turn(session, "work")
    assert "A spending cap is set" in own.endings(session)[0]["error"]["message"] and not own.requests(session)
    assert own.harness.log.read_text().count("A model call waits a minute") == 1
    assert "Spending cap: dsh-gauge was not running" in own.gauge.run("status")
    own.gauge.start()
    wait_for(lambda: own.endings(session)[-1] == {"kind": "completed"})
    assert len(own.paid(session)) == 1
