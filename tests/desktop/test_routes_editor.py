"""Routes in the settings form."""

from decimal import Decimal

import pytest
from PySide6.QtWidgets import QAbstractButton

from dsh_gauge.core.settings import RouteSettings
from dsh_gauge.core.settings.file import load_settings
from dsh_gauge.demo.provider import Page
from tests.desktop.test_window import user  # noqa: F401
from tests.support.wire import ScriptedHarness

# ruff: noqa: F811


def add_route(user):
    user.open("settings").press("Advanced")
    user.press("Add a route")
    user.sees("Currency")


def test_a_balance_is_described_in_the_form_and_each_mistake_is_named_beside_it(user, app):
    add_route(user)
    for name, typed, said in (
        ("Path", "https://relay.example/me", "Route name: This is needed."),
        ("Route name", "my.relay", "Path: Write only the path"),
        ("Path", "v1/me", "Field: This is needed."),
        ("Field", "data.left", "Currency: This is needed."),
        ("Scale", "0", 'Scale: "0" is not a scale'),
    ):
        user.type(name, typed)
        user.press("Save")
        user.sees(said)
        assert not app.home.config.exists()
    user.choose("Currency", "USD")
    user.type("Scale", "1/100")
    user.press("Save")
    user.sees("Saved.")
    described = RouteSettings("custom", "/v1/me", "data.left", "USD", Decimal("0.01"))
    assert load_settings(app.home.config).routes == {"my.relay": described}
    user.sees("Currency")
    user.choose("Provider", "Sub2API")
    user.press("Save")
    user.sees("Saved.")
    assert load_settings(app.home.config).routes == {"my.relay": RouteSettings("sub2api")}


@pytest.mark.parametrize(
    ("written", "mended"),
    [
        ('provider = "zhipu"\npath = "/x"\n', RouteSettings("zhipu")),
        ('path = "/x"\nfield = "y"\ncurrency = "rmb"\nscale = "half"\n', RouteSettings("custom", "/x", "y", "CNY")),
    ],
)
def test_a_route_that_is_wrong_in_the_file_still_shows_and_can_be_mended(user, app, written, mended):
    app.home.config.write_text(f"[routes.relay]\n{written}")
    user.open("settings").press("Advanced")
    user.sees("routes.relay.")
    user.until(lambda: "Remove" in user.text().split("Relays")[1])
    assert user.input("Route name").text() == "relay"
    if mended.path:
        user.sees("Currency")
        user.type("Scale", "")
    user.press("Save")
    user.sees("Saved.")
    assert load_settings(app.home.config).routes == {"relay": mended}


def test_a_description_is_tested_with_the_harnesses_key_before_it_is_saved(user, app, provider):
    provider.pages["/me"] = Page(200, {"data": {"cents": 1240}})
    ScriptedHarness(app.home, {"relay": ("https://relay.example", provider)})
    add_route(user)
    for name, typed in (("Route name", "relay"), ("Path", "/me"), ("Field", "cents"), ("Scale", "0.01")):
        user.type(name, typed)
    user.choose("Currency", "EUR")
    test = next(b for b in user.input("Route name").parent().findChildren(QAbstractButton) if b.text() == "Test")
    test.click()
    user.sees("Choose one that has: data.cents.")
    user.type("Field", "data.cents")
    test.click()
    user.sees("It works: €12.40 left.")
    assert not app.home.config.exists()
