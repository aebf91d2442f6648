"""The command line and the resident process."""

import csv
import io
import json
import signal
import subprocess
from datetime import UTC, datetime, timedelta

import pytest

from dsh_gauge.core.base.language import words_for
from dsh_gauge.core.storage.setup import change_setup
from dsh_gauge.core.tasks.facts import Place
from dsh_gauge.demo.provider import Page, StandIn
from dsh_gauge.tray.cli.root import root
from tests.support.facts import WEEKLY
from tests.support.wire import ScriptedHarness, deepseek_harness, park


def test_with_no_display_the_first_start_says_so_installs_the_plugin_and_offers_autostart(gauge):
    gauge.start("--tray", "qt").stop()
    said = gauge.output.read_text()
    assert all(words in said for words in ("no display", "Running headless", "plugin is installed", "autostart on"))
    assert "./gauge/plugin/" in gauge.home.patch.read_text()
    assert gauge.start().output.read_text().count("plugin is installed") == 1


def test_a_display_that_does_not_answer_is_no_reason_to_abort(gauge, monkeypatch):
    monkeypatch.setenv("DISPLAY", ":4711")
    assert gauge.start("--tray", "qt").status().running
    assert "no display" in gauge.output.read_text() and "no display" in gauge.run("window", code=1)


def test_a_missing_library_is_named_and_the_app_runs_headless(gauge, monkeypatch, tmp_path):
    (tmp_path / "libxcb-cursor.so.0").write_text("")
    monkeypatch.setenv("LD_LIBRARY_PATH", str(tmp_path))
    monkeypatch.setenv("DISPLAY", ":4711")
    assert gauge.start("--tray", "qt").status().running
    assert "libxcb-cursor.so.0; on Debian" in gauge.output.read_text()


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP, "quit"])
def test_there_is_one_instance_and_it_stops_cleanly(gauge, how):
    # Under `nohup` the tests ignore SIGHUP, and the app would inherit that.
    app = gauge.start(preexec_fn=lambda: signal.signal(signal.SIGHUP, signal.SIG_DFL))
    assert "already running" in app.run("--headless")
    app.run("quit") if how == "quit" else app.process.send_signal(how)
    assert app.process.wait(20) == 0 and not app.home.endpoint.exists()
    assert "not running; start it" in app.run("refresh", code=1)
    assert app.home.start_order.exists() == (how in (signal.SIGTERM, signal.SIGHUP))


def test_under_nohup_the_app_outlasts_its_terminal(gauge):
    app = gauge.start(preexec_fn=lambda: signal.signal(signal.SIGHUP, signal.SIG_IGN))
    app.process.send_signal(signal.SIGHUP)
    assert app.refresh().running and "has stopped" in app.run("quit")


def test_status_json_has_the_promised_fields(app, provider):
    row = {"currency": "CNY", "total_balance": "1.20", "granted_balance": "0.20", "topped_up_balance": "1.00"}
    provider.pages["/user/balance"] = Page(200, {"is_available": True, "balance_infos": [row]})
    deepseek_harness(app, provider)
    park(app, "session-1", error=WEEKLY)
    status = json.loads(app.run("status", "--json"))
    [account], [task], [harness] = status["accounts"], status["tasks"], status["harnesses"]
    wallets = [{"currency": "CNY", "recharge": "1.00", "bonus": "0.20", "total": "1.20"}]
    assert (
        account.items()
        >= {
            "name": "DeepSeek",
            "routes": ["deepseek-official"],
            "level": "low",
            "currency": "CNY",
            "total": "1.20",
            "wallets": wallets,
            "stale": False,
            "problem": None,
        }.items()
    )
    assert (
        task.items()
        >= {
            "session": "session-1",
            "title": "Port the parser",
            "route": "deepseek-official",
            "kind": "quota",
            "state": "waiting",
            "reason": WEEKLY,
            "attempts": 0,
        }.items()
    )
    assert (status["running"], harness["profile"], harness["pid"]) == (True, "web", 1)
    for moment in (account["read_at"], task["parked_at"], task["resume_at"], status["next_reset"]):
        assert datetime.fromisoformat(moment).strftime("%Y-%m-%dT%H:%M:%SZ") == moment


def test_an_account_that_was_never_read_is_unknown_and_has_no_total(app, provider):
    provider.pages["/user/balance"] = Page(200, "<html>")
    deepseek_harness(app, provider)
    [account] = json.loads(app.run("refresh", "--json"))["accounts"]
    assert (account["level"], account["total"]) == ("unknown", None) and "HTML" in account["problem"]


def test_an_idle_empty_wallet_does_not_lead_the_status(app, provider):
    empty = StandIn("0")
    harness = ScriptedHarness(
        app.home,
        {"deepseek-official": ("https://api.deepseek.com", empty), "second": ("https://api.deepseek.com", provider)},
    )
    assert app.refresh().worst.name == "DeepSeek (second)"
    harness.step()
    assert app.status().worst.level == "critical"
    empty.close()


def test_an_edit_applies_at_once_and_a_bad_one_keeps_the_last_good_settings_also_over_a_restart(app):
    app.home.config.write_text("[resume]\nenabled = false\n")
    assert not app.status().auto_resume
    app.home.config.write_text("[resume]\nenabled = flase\n")
    for status in (app.status(), app.restart().status()):
        assert not status.auto_resume and "config.toml, line 2" in status.problems[0]
    assert app.home.config.read_text() == "[resume]\nenabled = flase\n"
    app.home.config.write_text("")
    assert app.status().auto_resume and not app.status().problems


def test_a_broken_patch_file_is_reported_and_the_plugin_is_installed_once_it_is_mended(gauge):
    gauge.home.patch.write_text("- id: [\n")
    assert "cordis.patch.yml, line" in gauge.start().status().problems[0]
    gauge.home.patch.write_text("[]\n")
    assert gauge.status().plugin_installed and not gauge.status().problems


def test_config_works_with_the_app_stopped(gauge):
    assert gauge.run("config", "set", "balance.low.CNY", "3,60").splitlines() == [
        "balance.low.CNY = 3.6",
        "balance.low.USD = 0.5",
        "balance.low.EUR = 0.429",
    ]
    assert gauge.run("config", "get", "balance.low.USD") == "0.5\n"
    assert "resume.reset_hours = [5, 10, 15, 20, 24]" in gauge.run("config", "get")
    assert gauge.run("config", "set", "balance.low.CNY", "-1", code=1).count("\n") == 1
    gauge.run("config", "set", "language", "zh")
    assert "没有这项设置" in gauge.run("config", "get", "nonsense", code=1)


def test_tasks_can_be_held_resumed_and_forgotten_and_say_why_they_wait(app):
    park(app, "s")
    assert "Still waiting: when the Harness is open" in app.run("resume")
    app.run("hold", "s")
    assert "Port the parser · held" in app.run("status")
    app.run("forget", "s")
    assert "Port the parser · Stopped · You called it off" in app.run("status")
    assert "There is no task" in app.run("forget", "other", code=1)
    assert [event["kind"] for event in json.loads(app.run("history", "--json"))["events"]] == [
        "forgotten",
        "held_user",
        "parked_balance",
    ]
    assert "Held by you" in app.run("history")


def test_hostile_text_stays_text_in_the_terminal_and_in_a_spreadsheet(app):
    title = '=HYPERLINK("x")\x1b[2J\n\'); DROP TABLE tasks;-- ' + "长" * 5000
    park(app, "@session", error="+1 Insufficient Balance", place=Place("web", title=title, route="-r"))
    assert "\x1b" not in app.run("status") and len(app.run("status")) < 700
    _, row = csv.reader(io.StringIO(app.run("history", "--csv")))
    assert [cell[:3] for cell in row[3:7]] == ["'@s", "'=H", "'-r", "'+1"]


def test_explain_gives_the_verdict_and_its_rule(gauge):
    said = gauge.run("explain", "429: Your daily limit is used up")
    assert "Kind: quota" in said and "long_window" in said and '"daily limit"' in said
    asked = [
        {"failure": {"message": message, "code": "X", "extra": 1}, "now": "2027-01-02T10:00:00+08:00"}
        for message in ("余额不足", "Rate limit, retry in 5s")
    ]
    answers = map(json.loads, gauge.run("explain", "--json", input="\r\n\n".join(map(json.dumps, asked))).splitlines())
    assert [(answer["kind"], answer["reset_at"]) for answer in answers] == [
        ("balance", None),
        ("rate", "2027-01-02T02:00:05Z"),
    ]
    assert "Line 1" in gauge.run("explain", "--json", input="{}", code=1)


def test_wait_returns_at_once_with_nothing_stopped_and_follows_a_stated_reset(app):
    app.run("wait")
    park(app, "s", error="Rate limited; retry in 4s", place=Place("headless", route="my-long-route"))
    due = app.task("s").parked_at + timedelta(seconds=4)
    app.run("wait", "--route", "other")
    assert "did you mean my-long-route" in app.run("wait", "--route", "my-long-rout", code=1)
    app.run("wait", "--route", "my-long-route", "--timeout", "30")
    assert datetime.now(UTC) >= due


def test_uninstall_keeps_the_data_unless_asked(app):
    app.run("uninstall")
    assert app.process.wait(20) == 0
    assert not app.home.contract.exists() and not app.home.patch.exists() and app.home.database.exists()
    app.run("uninstall", "--purge")
    assert list(app.home.harness.iterdir()) == []


def test_uninstall_goes_on_past_a_failure(gauge):
    gauge.home.patch.write_text("- id: [")
    change_setup(gauge.home, keys=("http://127.0.0.1:1",))
    said = gauge.run("uninstall", "--purge", code=1)
    assert "cordis.patch.yml, line" in said and "still in it" in said and not gauge.home.folder.exists()


def test_uninstall_removes_nothing_under_an_app_that_it_cannot_stop(app):
    app.process.send_signal(signal.SIGSTOP)
    assert "not answering" in app.run("uninstall", "--purge", code=1) and app.home.database.exists()


def test_wrong_usage_is_one_line_that_repeats_no_key(gauge):
    assert "sk-" not in gauge.run("key", "set", "sk-0123456789", code=1)
    done = subprocess.run([*gauge.command, "forget"], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (2, "Missing argument 'SESSION'. See `dsh-gauge forget --help`.\n")


def test_a_task_that_stopped_while_the_app_is_down_shows_in_the_stored_status(gauge):
    park(gauge, "s")
    assert "Port the parser · when dsh-gauge runs" in gauge.run("status")
    assert len(list(gauge.home.outbox.iterdir())) == 1 and not gauge.home.database.exists()


def test_doctor_names_a_remedy_for_each_fault(gauge, provider):
    found = gauge.run("doctor", code=1)
    assert all(
        words in found
        for words in ("start it with", "plugin install", "no system keyring", "no display", "autostart on")
    )
    deepseek_harness(gauge.start(), provider)
    assert "✓ Source: DeepSeek  ¥42.50" in gauge.run("doctor")


def test_import_brings_over_the_balance_plugins_settings_and_switches_its_bundle_off(gauge):
    harness = gauge.home.harness
    for folder in ("your-balance", "profiles/web"):
        (harness / folder).mkdir(parents=True)
    (harness / "profiles/web/package.json").write_text('{"dsh": {"profile": {"bundles": ["dsh-your-balance"]}}}')
    (patch := harness / "profiles/web/cordis.patch.yml").write_text("# mine\n[]\n")
    (config := harness / "your-balance/config.json").write_text('{"thresholds": {"low": ')
    assert gauge.start().status().old_plugins == ("your-balance",)
    assert f"Skipped: {config}" in gauge.run("import")
    gauge.run("import", "--undo")
    config.write_text(
        '\ufeff{"autoInject": false, "autoConvert": false, "thresholds": {"low": {"CNY": 9, "USD": 2, "EUR": 1}}}'
    )
    gauge.run("import")
    settings = gauge.run("config", "get", "balance")
    assert all(
        words in settings
        for words in ('snapshots = "off"', "low.CNY = 9\n", "low.USD = 2\n", "link_currencies = false")
    )
    assert '"dsh-your-balance", disabled: true' in patch.read_text() and gauge.status().old_plugins == ()
    gauge.run("config", "set", "balance.low.CNY", "20")
    assert "nothing to import" in gauge.run("import") and gauge.run("config", "get", "balance.low.CNY") == "20\n"
    assert "switched back on" in gauge.run("uninstall")
    assert patch.read_text() == "# mine\n[]\n"


@pytest.mark.parametrize("language", ["en_US.UTF-8", "zh_CN.UTF-8"])
def test_every_command_has_help_in_the_systems_language(gauge, monkeypatch, language):
    monkeypatch.setenv("LANGUAGE", language)
    assert gauge.run("--help").isascii() == language.startswith("en")
    for name, command in root.commands.items():
        for item in (command, *command.params, *getattr(command, "commands", {}).values()):
            key = getattr(item, "help", None)
            assert key is None or words_for(language[:2])(f"help.{key}"), name
