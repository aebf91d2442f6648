"""What `doctor` says of routes and of the plugin's row, and what its report leaves out."""

import pytest

from dsh_gauge.core.install.plugin import install
from dsh_gauge.core.install.switched_off import disabling_files
from dsh_gauge.core.tasks.facts import Place
from dsh_gauge.demo.harness import wait_for
from dsh_gauge.demo.provider import Page
from tests.support.wire import ScriptedHarness, park

OFF, ON = "- {id: gauge, disabled: true}\n", "- {id: gauge, disabled: false}\n"


def add_profile(home, rows, *, bundled=False):
    folder = home.harness / "profiles/web"
    folder.mkdir(parents=True)
    (folder / "package.json").write_text('{"dsh": {"profile": {"bundles": ["dsh-gauge"]}}}' if bundled else "{}")
    (folder / "cordis.patch.yml").write_text(rows)
    return folder / "cordis.patch.yml"


def test_a_row_that_switches_the_plugin_off_is_a_fault_with_its_file(gauge):
    install(gauge.home)
    gauge.home.patch.write_text(gauge.home.patch.read_text() + OFF)
    assert f"✗ Plugin: A row in {gauge.home.patch} switches the plugin off" in gauge.run("doctor", code=1)


@pytest.mark.parametrize(
    ("before", "after", "is_off"),
    [
        ("", "", False),
        ("", OFF + ON, False),
        ("", ON + OFF, True),
        (OFF, "", False),
        ("", "- {id: other, disabled: true}\n", False),
        ("", "- {id: gauge, disabled: !!js 'false'}\n", False),
    ],
)
def test_only_the_last_word_after_the_plugins_own_row_counts(home, before, after, is_off):
    install(home)
    home.patch.write_text(before + home.patch.read_text() + after)
    assert disabling_files(home) == [home.patch] * is_off


def test_a_bundle_that_its_profile_switches_off_matters_only_if_no_other_copy_runs(home):
    patch = add_profile(home, "- {id: gauge-bundle, disabled: true}\n", bundled=True)
    assert disabling_files(home) == [patch]
    install(home)
    assert disabling_files(home) == []


def test_routes_that_cannot_be_read_are_listed_with_the_remedy_also_while_the_app_is_stopped(app, provider):
    app.run("config", "set", "routes.rely.provider", "sub2api")
    ScriptedHarness(app.home, {"relay": ("https://relay.example", provider)})
    remedy = "! Route: relay: The host is not a provider or relay that dsh-gauge knows. Choose the route's provider"
    wait_for(lambda: remedy in app.run("doctor"))
    app.stop()
    found = app.run("doctor", code=1)
    assert remedy in found and "! Route: rely: The settings name this route, but no Harness" in found


def test_the_report_has_the_shape_of_each_reply_and_nothing_of_the_users(app, provider):
    app.home.config.write_text(
        'proxy = "http://ann:hunter2@127.0.0.1:9"\n[balance]\nguard = false\nlow = {CNY = 7.77}\n'
        '[resume]\nmessage = "Carry on, Ann"\n'
        '[routes.anns-relay]\npath = "/users/ann"\nfield = "left"\ncurrency = "USD"\n'
    )
    app.call("reload")
    provider.pages["/users/ann"] = Page(200, {"left": 913.37, "owner": "Ann", "ann@example.org": {"token": "t0ken"}})
    provider.pages["/v1/credits"] = Page(200, {"error": "Ann owes 913.37"})
    routes = {
        "deepseek-official": ("https://api.deepseek.com", provider),
        "anns-relay": ("https://ann.example", provider),
        "gateway": ("https://ai-gateway.vercel.sh", provider),
    }
    ScriptedHarness(app.home, routes)
    app.refresh()
    park(app, "session-ann", place=Place("web", 1, route="anns-relay", title="Ann's parser", cwd="/projects/ann"))
    running = app.run("doctor", "--report")
    app.stop()
    for report in (running, app.run("doctor", "--report")):
        assert "/user/balance -> 200 {balance_infos: [{currency: text, granted_balance: number as text" in report
        assert "request 1 -> 200 {*: {token: text}, left: number, owner: text}" in report
        assert "(vercel): provider" in report and "balance.guard: false" in report and "proxy: changed" in report
        private = ("ann", "hunter2", "t0ken", "913", "42.5", "7.77", "parser", str(app.home.harness.parent).lower())
        assert [word for word in private if word in report.lower()] == []
    assert "tasks (balance, waiting): 1" in running


def test_an_account_that_works_but_cannot_be_watched_is_no_fault(app, provider):
    provider.pages["/v1/accounts"] = Page(200, {"type": "postpaid", "balance": 0})
    ScriptedHarness(app.home, {"step": ("https://api.stepfun.com", provider)})
    assert "! Source: StepFun (step): This account is billed afterwards" in app.run("doctor")
