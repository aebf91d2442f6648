"""Routes and their keys in the real Harness."""

import json
from importlib.metadata import version
from pathlib import Path

import pytest

from dsh_gauge.core.base.home import PACKAGE
from dsh_gauge.core.protocol.routes import Fetched
from dsh_gauge.core.service.keyring_source import account_id
from dsh_gauge.core.storage.setup import change_setup
from dsh_gauge.core.storage.store import Store
from dsh_gauge.demo import provider as stand_in
from dsh_gauge.demo.harness import KEY, wait_for
from dsh_gauge.demo.provider import Page, Say
from tests.support.stack import PLAN_KEY

NEW_API = {
    "/user/balance": Page(200, "<!doctype html>"),
    "/api/status": Page(200, {"success": True, "data": {"quota_per_unit": 500_000}}),
    "/api/usage/token/": Page(200, {"code": True, "data": {"total_available": 2_500_000}}),
}


def account_of(gauge, route):
    return next((account for account in gauge.status().accounts if route in account.routes), None)


def test_the_official_route_at_a_relay_is_recognised_and_an_unknown_host_gets_a_remedy(own):
    own.provider.pages = NEW_API
    own.start()
    account = account_of(own.gauge, "deepseek-official")
    with Store.reader(own.gauge.home.database) as store:
        assert account.id == account_id(store.meta("salt"), own.provider.origin, KEY)
    assert (account.name, str(account.total), account.key_limit, account.top_up_url) == ("New API", "5.00", True, None)
    assert "the key's own limit" in own.gauge.run("status")
    wait_for(lambda: len(own.other.reads) == 2)
    assert "Route: glm: The host is not a provider or relay" in own.gauge.run("doctor")
    for _ in range(10):
        own.gauge.refresh()
    own.gauge.restart()
    wait_for(lambda: own.gauge.status().harnesses)
    own.gauge.refresh()
    assert [path for path, _ in own.provider.reads].count("/api/usage/token/") == 4
    assert len(own.other.reads) == 2
    assert {key for _, key in own.provider.reads} == {f"Bearer {KEY}"}
    assert {key for _, key in own.other.reads} == {f"Bearer {PLAN_KEY}"}


def test_a_described_balance_is_read_with_the_routes_key_and_along_no_redirect(own):
    own.other.pages["/v1/me?unit=cent"] = Page(200, {"data": {"left": "1240"}})
    own.gauge.home.config.write_text(
        '[routes.glm]\npath = "/v1/me?unit=cent"\nfield = "data.left"\ncurrency = "USD"\nscale = 0.01\n'
    )
    own.start().gauge.refresh()
    assert str(account_of(own.gauge, "glm").total) == "12.40"
    own.other.pages["/v1/me?unit=cent"] = Page(307, "", {"Location": f"{own.provider.origin}/elsewhere"})
    own.gauge.refresh()
    assert "redirect" in account_of(own.gauge, "glm").problem
    assert set(own.other.reads) == {("/v1/me?unit=cent", f"Bearer {PLAN_KEY}")}
    assert set(own.provider.reads) == {("/user/balance", f"Bearer {KEY}")}


def test_the_account_service_is_told_the_harnesses_own_version(own, monkeypatch):
    told, answer = {}, stand_in._Handler.do_GET

    def note_and_answer(handler):
        told[handler.path] = handler.headers["x-client-version"]
        answer(handler)

    monkeypatch.setattr(stand_in._Handler, "do_GET", note_and_answer)
    del own.harness.environment["DEEPSEEK_API_KEY"]
    own.gauge.start()
    own.harness.start().do("sign_in", issuer=own.provider.origin)
    wait_for(lambda: (account := account_of(own.gauge, "deepseek-account")) and account.total)
    installed = version("deepseek-harness-runtime-bin").replace("rc", "-rc.")
    assert {told["/api/v0/users/get_user_summary"], told["/auth-api/v0/users/current"]} == {installed}
    assert f"Harness {installed}" in own.gauge.run("doctor", "--report")


def start_without(own, hidden, folder, asks=()):
    """Returns a function that gives the latest report. `asks` are paths to request for the official route."""
    output = folder / "report.json"
    config = {"plugin": (PACKAGE / "plugin/index.mjs").resolve().as_uri(), "hidden": hidden, "output": str(output)}
    row = {"id": "without", "name": str(Path(__file__).with_name("without.mjs")), "config": config | {"asks": asks}}
    change_setup(own.gauge.home, plugin_wanted=False)
    own.gauge.start()
    own.harness = own.new_harness({"insert": [row]}).start()
    return lambda: json.loads(output.read_text()) if output.exists() else {}


def test_the_plugin_sends_a_key_to_no_other_origin_whatever_path_it_is_given(own, tmp_path):
    host = own.other.origin.removeprefix("http://")
    asks = [f"http://{host}/leak", f"//{host}/leak", f"/\\{host}/leak", f"/\t/{host}/leak", "/user/balance"]
    report = start_without(own, "", tmp_path, asks)
    answers = [Fetched(**answer) for answer in wait_for(lambda: report().get("answers"))]
    assert [answer.error or answer.status for answer in answers] == [*["other_origin"] * 4, 200]
    assert f"Bearer {KEY}" not in [key for _, key in own.other.reads]
    assert [route["path"] for route in report()["routes"]] == ["/anthropic", "/anthropic"]
    assert {route.get("key_start") for route in report()["routes"]} == {"sk-demo-", None}


def test_a_key_goes_nowhere_when_the_harness_does_not_tell_its_address(own, tmp_path):
    report = start_without(own, "settings loader", tmp_path)
    assert {route["origin"] for route in wait_for(lambda: report().get("routes"))} == {""}
    assert report()["missing"] == ["loader"]
    wait_for(lambda: own.gauge.status().features_off)
    wait_for(lambda: "does not tell this route's address" in own.gauge.run("doctor", code=1))
    assert own.provider.reads == own.other.reads == []


KEYED, SIGNED_IN = {"deepseek-official", "glm"}, {"deepseek-account"}


@pytest.mark.parametrize(
    ("hidden", "named", "routes"),
    [
        ("", None, KEYED | SIGNED_IN),
        ("llm", "llm", SIGNED_IN),
        ("llm.listProviders", "llm.listProviders", SIGNED_IN),
        ("llm.listConfigurableProviders", "llm.listConfigurableProviders", SIGNED_IN),
        ("settings", None, KEYED | SIGNED_IN),
        ("settings.describe", "settings.describe", KEYED | SIGNED_IN),
        ("credentials", None, KEYED),
        ("credentials.resolve", "credentials.resolve", SIGNED_IN),
        ("credentials.readRecord", "credentials.readRecord", KEYED),
        ("launchEnvironment", "launchEnvironment", KEYED | SIGNED_IN),
        ("launchEnvironment.get", "launchEnvironment.get", KEYED | SIGNED_IN),
        ("appReady", "appReady.onReady", KEYED | SIGNED_IN),
        ("appReady.onReady", "appReady.onReady", KEYED | SIGNED_IN),
        ("deepseekAccount", "deepseekAccount", KEYED),
        ("deepseekAccount.getState", "deepseekAccount.getState", KEYED),
        ("deepseekAccount.getProfile", "deepseekAccount.getProfile", KEYED | SIGNED_IN),
        ("deepseekAccount.getBalance", "deepseekAccount.getBalance", KEYED | SIGNED_IN),
        ("profileContext.installAnchor", "profileContext.installAnchor", KEYED | SIGNED_IN),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_with_a_service_or_method_missing_only_its_feature_goes(own, tmp_path, hidden, named, routes):
    report = start_without(own, hidden, tmp_path)
    own.harness.do("sign_in", issuer=own.provider.origin)
    session = own.session(Say())
    own.harness.turn(session, "work")
    assert own.endings(session) == [{"kind": "completed"}]

    def found():
        return {route["name"] for route in report().get("routes", ())}, report().get("missing")

    try:
        wait_for(lambda: found() == (routes, [named] if named else []))
    except TimeoutError:
        pytest.fail(f"the last report had {found()}")
    origins = {route["name"]: route["origin"] for route in report()["routes"]}
    assert origins == {name: own.other.origin if name == "glm" else own.provider.origin for name in routes}
    if hidden == "profileContext.installAnchor":
        assert "upgrade dsh-gauge" in wait_for(lambda: signed_in_problem(own.gauge)).lower()
        assert not [path for path, _ in own.provider.reads if "/users/" in path]


def signed_in_problem(gauge):
    return next((account.problem for account in gauge.refresh().accounts if "deepseek-account" in account.routes), None)
