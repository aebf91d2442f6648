"""Keys in a real Secret Service keyring, and the app's own requests with them."""

import socket
from contextlib import closing

import psutil
import pytest

from dsh_gauge.core.providers.deepseek import PROVIDER
from dsh_gauge.core.providers.fetch import fetch, get
from dsh_gauge.core.providers.key_trial import try_key
from dsh_gauge.core.providers.readings import Unreadable
from dsh_gauge.core.storage.setup import change_setup
from dsh_gauge.demo.harness import KEY, wait_for
from dsh_gauge.demo.provider import Page, StandIn
from tests.support.stack import Stack


def store_key(gauge, provider):
    gauge.run("key", "set", "--origin", provider.origin, input=f"  {KEY}\r\n")


def problem(provider, proxy="direct", timeout=10):
    with pytest.raises(Unreadable) as caught:
        fetch(PROVIDER, provider.origin, KEY, proxy, timeout)
    return caught.value.problem.code


def test_a_stored_key_is_read_once_polled_with_the_harness_closed_and_reaches_no_file(desktop, app, provider):
    desktop.with_keyring()
    store_key(app, provider)
    assert str(app.refresh().accounts[0].total) == "42.50"
    assert set(provider.reads) == {("/user/balance", f"Bearer {KEY}")}
    desktop.lock_keyring()
    provider.balance = 7
    status = app.refresh()
    assert (str(status.accounts[0].total), status.problems) == ("7.00", ())
    files = b"".join(path.read_bytes() for path in app.home.harness.parent.rglob("*") if path.is_file())
    assert KEY.encode() not in files and KEY not in app.run("status", "--json")
    assert "keyring is locked" in app.restart().refresh().problems[0]


def test_the_same_key_in_the_harness_and_the_keyring_is_one_account_until_it_is_deleted(desktop, gauge, provider):
    desktop.with_keyring()
    store_key(gauge, provider)
    with closing(Stack(gauge, provider)) as stack:
        stack.start()
        wait_for(lambda: [account.routes for account in gauge.status().accounts] == [("deepseek-official",)])
        stack.harness.stop()
        wait_for(lambda: not gauge.status().harnesses)
        assert [account.stale for account in gauge.refresh().accounts] == [False]
        assert "removed" in gauge.run("key", "delete")
        assert "Harness is closed" in gauge.refresh().accounts[0].problem
        assert "No key" in gauge.run("key", "delete")


def test_with_no_keyring_yet_the_app_stays_up_says_so_and_reads_it_when_it_comes(desktop, gauge, provider):
    assert "no system keyring" in gauge.run("key", "set", input=KEY, code=1)
    change_setup(gauge.home, keys=(provider.origin,))
    assert "no system keyring" in gauge.start().refresh().problems[0]
    desktop.with_keyring()
    store_key(gauge, provider)
    status = gauge.refresh()
    assert status.accounts[0].level == "ok" and not status.problems


def test_the_keyring_is_not_asked_when_no_key_is_stored(app):
    assert app.refresh().problems == () and not psutil.Process(app.process.pid).children()


def test_a_dead_proxy_holds_up_neither_status_nor_quit(desktop, gauge, provider):
    desktop.with_keyring()
    store_key(gauge, provider)
    with socket.create_server(("127.0.0.1", 0)) as dead:
        gauge.run("config", "set", "proxy", f"127.0.0.1:{dead.getsockname()[1]}")
        gauge.start()
        dead.settimeout(30)
        with dead.accept()[0]:
            assert gauge.status().accounts[0].problem == "It is being read."
            gauge.run("quit")
            assert gauge.process.wait(5) == 0


def test_the_system_a_custom_or_no_proxy_is_used_and_its_fault_is_not_a_bad_key(provider, monkeypatch):
    with closing(StandIn()) as proxy:
        target = f"{provider.origin}/user/balance"
        proxy.pages[target] = Page(403, "<html>Access denied</html>")
        assert problem(provider, proxy.origin) == "proxy"
        monkeypatch.setenv("http_proxy", proxy.origin)
        assert problem(provider, "system") == "proxy" and not provider.reads
        assert fetch(PROVIDER, provider.origin, KEY, "direct").can_pay
        proxy.pages[target] = Page(401, {"error": "bad key"})
        assert problem(provider, "system") == "key_refused"


def test_the_apps_own_request_follows_no_redirect_and_names_a_timeout(provider):
    provider.pages["/user/balance"] = Page(302, "", {"Location": "/elsewhere"})
    assert problem(provider) == "redirect" and len(provider.reads) == 1
    provider.read_delay = 30
    assert problem(provider, timeout=0.2) == "timeout"
    provider.close()
    assert problem(provider) == "network"


def test_the_apps_own_request_goes_to_no_other_origin_whatever_path_it_is_given(provider):
    with closing(StandIn()) as other:
        host = other.origin.removeprefix("http://")
        for path in (f"{other.origin}/leak", f"//{host}/leak", f"@{host}/leak"):
            with pytest.raises(Unreadable, match="other_origin"):
                get(provider.origin, path, KEY, "direct")
        assert other.reads == provider.reads == []


def test_a_key_is_tested_at_a_relay_without_using_up_the_relays_limit(provider):
    provider.pages["/user/balance"] = Page(404, "Not found")
    with pytest.raises(Unreadable, match="unknown_host"):
        try_key(provider.origin, KEY, "direct")
    provider.pages["/v1/usage"] = Page(200, {"mode": "unrestricted", "balance": 4.5, "unit": "USD"})
    assert str(try_key(provider.origin, KEY, "direct").total) == "4.50"
    provider.pages["/api/status"] = Page(200, {"data": {"quota_per_unit": 500_000}})
    assert try_key(provider.origin, KEY, "direct") is None
    assert "/api/usage/token/" not in dict(provider.reads)
