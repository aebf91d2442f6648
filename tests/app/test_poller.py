"""The poller on a clock that the test moves, asking stand-ins on loopback."""

import asyncio
from contextlib import closing
from datetime import UTC, datetime, timedelta

import pytest

from dsh_gauge.core.base.errors import GaugeError
from dsh_gauge.core.protocol.messages import Hello
from dsh_gauge.core.protocol.routes import Fetched, Route, Setup, Trial
from dsh_gauge.core.providers.fetch import get
from dsh_gauge.core.providers.readings import Unreadable
from dsh_gauge.core.service.harnesses import Harness
from dsh_gauge.core.service.keyring_source import Key
from dsh_gauge.core.service.poller import Poller
from dsh_gauge.core.service.route_trial import try_route
from dsh_gauge.core.service.state import State
from dsh_gauge.core.storage.diagnosis import profile_notes
from dsh_gauge.core.storage.store import Store
from dsh_gauge.demo.provider import Page

TOKEN = "/api/usage/token/"
NOT_DEEPSEEK = {"/user/balance": Page(404, "Not found")}
NEW_API = {
    "/user/balance": Page(200, "<!doctype html>"),
    "/api/status": Page(200, {"success": True, "data": {"quota_per_unit": 500_000}}),
    TOKEN: Page(200, {"code": True, "data": {"total_available": 2_500_000}}),
}
SUB2API = NOT_DEEPSEEK | {"/v1/usage": Page(200, {"mode": "unrestricted", "balance": 4.5, "unit": "USD"})}
GLM = {"/api/monitor/usage/quota/limit": Page(200, {"data": {"limits": [{"type": "CREDIT_LIMIT", "percentage": 30}]}})}
DESCRIBED = '[routes.relay]\npath = "/me"\nfield = "cents"\ncurrency = "EUR"\nscale = 0.01\n'


class Rig:
    """It plays the plugin's part: whatever a route's origin, its requests go to the stand-in."""

    def __init__(self, home, provider):
        self.home, self.provider, self.now = home, provider, datetime(2027, 1, 2, tzinfo=UTC)
        self.loop, self.routes, self.state = asyncio.new_event_loop(), (), None
        self.asked = []
        self.restart()

    def route(self, name="relay", key="key-1", origin=None, **facts):
        return Route(name, origin or self.provider.origin, key, **facts)

    def restart(self):
        if self.state:
            self.state.store.close()
        self.state = State(self.home, Store.open(self.home.database, self.now))
        self.poller = Poller(self.state, lambda: self.now, lambda: None)
        self.connect(*self.routes)

    def connect(self, *routes):
        self.routes, self.harness = routes, Harness(self, Hello(profile="web"), Setup(routes))
        for earlier in list(self.state.harnesses):
            self.state.harnesses.remove(earlier)
        if routes:
            self.state.harnesses.add(self.harness)
        self.state.load_files()
        self.poller.find_sources()
        self.settle()

    def configure(self, text):
        self.home.config.write_text(text)
        self.connect(*self.routes)

    def store_key(self, credential="key-1"):
        self.poller.keyring.keys = {credential: Key(self.provider.origin, "sk-0123456789")}
        self.connect(*self.routes)

    async def request(self, _method, params, _shape, _seconds):
        route = next(route for route in self.routes if route.name == params["route"])
        self.asked.append((self.now, params["path"], route.account))
        try:
            reply = get(self.provider.origin, params["path"], "sk-0123456789", "direct")
        except Unreadable:
            return Fetched(error="network")
        return Fetched(route.account, reply.status, reply.body.decode())

    def settle(self, **span):
        """Let this much time pass, and then do all that is due."""

        async def work():
            while True:
                self.poller.start_due({}, self.now)
                if not (started := asyncio.all_tasks() - {asyncio.current_task()}):
                    return
                await asyncio.gather(*started)

        self.now += timedelta(**span)
        self.loop.run_until_complete(work())

    def account(self, route="relay"):
        return self.state.accounts.by_id[self.harness.accounts[route]]

    def read_live(self, route="relay"):
        return self.loop.run_until_complete(self.poller.read_live(self.account(route)))

    def test(self, route="relay", **settings):
        try:
            trial = try_route(self.state, self.poller.limits, Trial(route, settings), self.now)
            return str(self.loop.run_until_complete(trial).total)
        except GaugeError as error:
            return self.state.words.error(error)

    def left(self, route="relay"):
        record = self.account(route).record
        return record.provider, str(record.reading.total)

    def paths(self):
        return [path for _, path, _ in self.asked]

    def why_unread(self):
        routes = profile_notes(self.state.store)["web"].routes
        assert all(self.state.words.problem(route.problem) for route in routes if route.problem)
        return {route.name: route.problem.code for route in routes if route.problem}

    def close(self):
        self.state.store.close()
        self.loop.close()


@pytest.fixture
def rig(home, provider):
    with closing(Rig(home, provider)) as rig:
        yield rig


@pytest.mark.parametrize("name", ["relay", "deepseek-official"])
@pytest.mark.parametrize(("pages", "left"), [(NEW_API, ("new-api", "5.00")), (SUB2API, ("sub2api", "4.50"))])
def test_an_unknown_host_is_recognised_once_and_keeps_the_id_of_its_key(rig, provider, name, pages, left):
    provider.pages = pages
    rig.connect(rig.route(name))
    assert (rig.left(name), rig.account(name).record.id) == (left, "key-1")
    assert len(rig.asked) <= 4
    rig.asked.clear()
    rig.restart()
    assert rig.left(name) == left and rig.account(name).problem is None
    assert len(rig.asked) == (2 if pages is NEW_API else 1)


def test_a_host_that_fits_nothing_is_left_alone_for_a_week_but_another_key_gets_a_try(rig, provider):
    rig.connect(rig.route())
    for _ in range(6):
        rig.settle(days=1)
        rig.restart()
    assert (len(rig.asked), rig.harness.accounts, rig.why_unread()) == (2, {}, {"relay": "unknown_host"})
    rig.connect(rig.route(key="key-2"))
    assert len(rig.asked) == 4
    provider.pages = SUB2API
    rig.settle(days=7)
    assert rig.left() == ("sub2api", "4.50")


@pytest.mark.parametrize("page", [Page(503, "{}"), Page(200, "<html>Sign in to the Wi-Fi</html>")])
def test_an_outage_or_a_portal_is_no_verdict_and_is_asked_ever_more_rarely(rig, provider, page):
    provider.pages = dict.fromkeys(("/api/status", "/v1/usage"), page)
    rig.connect(rig.route())
    for _ in range(120):
        rig.settle(minutes=1)
    assert (rig.paths().count("/api/status"), rig.why_unread()) == (4, {"relay": "host_silent"})
    provider.pages = NEW_API
    rig.settle(hours=6)
    assert rig.left() == ("new-api", "5.00")


@pytest.mark.parametrize("page", [Page(404, "Not found"), Page(200, "<!doctype html>")])
def test_the_official_route_at_an_unknown_relay_keeps_its_account_and_is_given_the_remedy(rig, provider, page):
    provider.pages = {"/user/balance": page}
    rig.connect(rig.route("deepseek-official"))
    for _ in range(29):
        rig.poller.want("key-1")
        rig.settle(minutes=1)
    account = rig.account("deepseek-official")
    assert account.record.provider == "deepseek" and len(rig.asked) == 3
    assert "describe its balance in Settings" in rig.state.words.problem(account.problem)


def test_the_official_route_behind_a_proxy_is_read_with_no_probe_even_after_an_outage(rig, provider):
    provider.pages = {"/user/balance": Page(502, "{}")}
    rig.connect(rig.route("deepseek-official"))
    provider.pages = {}
    rig.settle(minutes=1)
    assert (rig.left("deepseek-official"), set(rig.paths())) == (("deepseek", "42.50"), {"/user/balance"})


def test_a_routes_path_and_key_choose_its_account_and_no_known_host_is_probed(rig, provider):
    provider.pages = GLM
    rig.connect(
        rig.route("pay", origin="https://api.z.ai", path="/api/paas/v4"),
        rig.route("plan", origin="https://api.z.ai", path="/api/coding/paas/v4"),
        rig.route("claude", origin="https://api.z.ai", path="/api/anthropic"),
        rig.route("zen", "key-2", "https://opencode.ai", path="/zen/v1"),
        rig.route("go", "key-2", "https://opencode.ai", path="/zen/go/v1"),
        rig.route("step", "key-3", "https://api.stepfun.com", path="/step_plan/v1"),
        rig.route("minimax", "key-4", "https://api.minimax.io", key_start="sk-api-"),
        rig.route("built-in", "key-5", "https://api.example.org", is_built_in=True),
        Route("nowhere", "", "key-6"),
    )
    assert rig.harness.accounts == {"plan": "key-1", "claude": "key-1", "go": "key-2", "minimax": "key-4"}
    paid_otherwise = dict.fromkeys(("pay", "zen", "step"), "paid_otherwise")
    assert rig.why_unread() == paid_otherwise | {"built-in": "no_endpoint", "nowhere": "no_address"}
    assert set(rig.paths()) == {*GLM, "/zen/go/v1/usage", "/account/query_balance"}


def test_two_routes_with_one_origin_and_key_keep_their_own_accounts_in_any_order(rig, provider):
    provider.pages = GLM
    official, glm = rig.route("deepseek-official"), rig.route("glm")
    rig.connect(official)
    rig.home.config.write_text('[routes.glm]\nprovider = "zhipu"\n')
    rig.connect(glm, official)
    accounts = rig.harness.accounts
    assert accounts["deepseek-official"] == "key-1" != accounts["glm"]
    assert rig.left("deepseek-official") == ("deepseek", "42.50")
    assert rig.account("glm").record.reading.tightest.percent_left == 70
    rig.connect(glm)
    rig.restart()
    assert rig.harness.accounts == {"glm": accounts["glm"]}
    rig.connect(official, glm)
    assert rig.harness.accounts == accounts


def test_a_route_that_is_set_not_to_be_read_is_never_asked(rig):
    rig.configure('[routes.relay]\nprovider = "none"\n')
    rig.connect(rig.route())
    assert (rig.asked, rig.why_unread()) == ([], {"relay": "switched_off"})


def test_a_described_balance_is_read_and_a_new_scale_is_no_top_up(rig, provider):
    provider.pages = {"/me": Page(200, {"cents": 1240})}
    rig.configure(DESCRIBED)
    rig.connect(rig.route())
    assert (rig.left(), rig.paths()) == (("custom", "12.40"), ["/me"])
    rig.configure(DESCRIBED.replace("0.01", "1"))
    assert rig.left() == ("custom", "1240.00") and rig.account().record.rose_at is None


def test_half_a_description_is_a_problem_until_it_is_whole(rig):
    rig.configure('[routes.relay]\npath = "/me"\n')
    [problem] = rig.state.problems.all()
    assert "routes.relay: The description of this balance lacks: field, currency" in rig.state.words.error(problem)
    rig.configure(DESCRIBED)
    assert rig.state.problems.all() == []


def test_a_stored_key_reads_the_accounts_of_its_routes_with_the_harness_closed(rig, provider):
    provider.pages = {"/me": Page(200, {"cents": 1240})}
    rig.configure(DESCRIBED)
    rig.connect(rig.route(), rig.route("deepseek-official"))
    accounts = rig.harness.accounts
    provider.pages = {"/me": Page(200, {"cents": 7})}
    rig.connect()
    rig.restart()
    rig.store_key()
    assert set(rig.state.accounts.in_keyring) == set(accounts.values())
    assert str(rig.state.accounts.by_id[accounts["relay"]].record.reading.total) == "0.07"


def test_a_stored_key_alone_gets_its_relay_recognised(rig, provider):
    provider.pages = NEW_API
    rig.store_key()
    assert str(rig.state.accounts.by_id["key-1"].record.reading.total) == "5.00"


@pytest.mark.parametrize("answer", [NEW_API[TOKEN], Page(500, "{}")])
def test_new_api_is_never_asked_more_than_it_allows_and_no_key_goes_unread(rig, provider, answer):
    provider.pages = NEW_API | {TOKEN: answer}
    rig.connect(*(rig.route(name, f"key-{name}") for name in ("relay", "b", "c")))
    refused = 0
    for moment in range(240):
        rig.now += timedelta(seconds=15)
        refused += not rig.read_live()
        if moment % 7 == 0:
            rig.test(path=TOKEN, field="data.total_available", currency="USD")
        if moment == 100:
            rig.restart()
        if moment == 150:
            rig.poller.wake()
        rig.poller.expect_top_up("key-relay")
        rig.settle()
    reads = [(at, key) for at, path, key in rig.asked if path == TOKEN]
    in_20_minutes = [sum(start <= at <= start + timedelta(minutes=20) for at, _ in reads) for start, _ in reads]
    assert 10 <= max(in_20_minutes) <= 14 and refused > 200
    assert {key for at, key in reads if at > rig.now - timedelta(minutes=20)} == {"key-relay", "key-b", "key-c"}


def test_restarts_and_a_clock_set_back_win_no_reads_and_cost_no_more_than_one_gap(rig, provider):
    provider.pages = NEW_API
    rig.connect(rig.route())
    for _ in range(10):
        rig.restart()
    rig.now -= timedelta(days=3)
    assert not rig.read_live() and rig.paths().count(TOKEN) == 4
    assert "try again in 2 min" in rig.test(provider="new-api")
    rig.now += timedelta(minutes=2)
    assert rig.read_live()


def test_routine_reads_leave_room_for_the_users_refresh(rig, provider):
    provider.pages = NEW_API
    rig.connect(rig.route())
    for _ in range(60):
        rig.poller.want("key-1")
        rig.settle(seconds=10)
    assert rig.paths().count(TOKEN) == 6 and rig.read_live()


def test_a_trial_changes_no_account_and_names_what_is_wrong(rig, provider):
    assert "open the Harness" in rig.test(provider="deepseek")
    provider.pages = SUB2API | {"/me": Page(200, {"cents": 1240})}
    rig.connect(rig.route())
    described = {"path": "/me", "field": "cents", "currency": "EUR", "scale": "1/100"}
    assert rig.test(**described) == "12.40" and rig.left() == ("sub2api", "4.50")
    assert "Choose one that has: cents" in rig.test(**described | {"field": "left"})
    assert "it has relay" in rig.test("relai", **described)
    assert "lacks: field, currency" in rig.test(path="/me")
    assert "Write only the path" in rig.test(**described | {"path": f"{provider.origin}/me"})
