import json
import re
from datetime import UTC, datetime
from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dsh_gauge.core.accounts.levels import plan_level
from dsh_gauge.core.base.language import words_for
from dsh_gauge.core.providers import PROVIDERS, provider_at
from dsh_gauge.core.providers.deepseek import parse_signed_in
from dsh_gauge.core.providers.described import describe
from dsh_gauge.core.providers.readings import Funds, Unreadable, Window, plan
from dsh_gauge.core.providers.recognition import PROBES
from dsh_gauge.core.providers.reply import Reply
from dsh_gauge.core.providers.shapes import shape_of
from dsh_gauge.core.settings import BalanceSettings

SOON, LATER = datetime(2027, 1, 2, 11, tzinfo=UTC), datetime(2027, 1, 8, 3, tzinfo=UTC)
SOON_MS, LATER_MS = SOON.timestamp() * 1000, LATER.timestamp() * 1000
MINIMAX_ROW = {
    "model_name": "general",
    "current_interval_remaining_percent": "25",
    "end_time": SOON_MS,
    "current_weekly_remaining_percent": 60,
    "weekly_end_time": LATER_MS,
    "current_interval_total_count": 0,
}
SAMPLES = {
    "deepseek": {
        "is_available": True,
        "balance_infos": [
            {"currency": "USD", "total_balance": "-0.00"},
            {"currency": "CNY", "total_balance": "12.40", "granted_balance": "2.00", "topped_up_balance": "10.00"},
        ],
    },
    "moonshot": {"code": 0, "data": {"available_balance": 12.4, "voucher_balance": 2, "cash_balance": 10.4}},
    "openrouter": {"data": {"total_credits": 70, "total_usage": 57.6}},
    "minimax-api": {"available_amount": "12.40", "cash_balance": "10.40", "base_resp": {"status_code": 0}},
    "stepfun": {"type": "prepaid", "balance": 12.4, "total_cash_balance": 500, "total_voucher_balance": 15},
    "vercel": {"balance": "12.40", "total_used": "3.00"},
    "new-api": {"code": True, "data": {"total_available": 6_200_000, "total_used": 40, "unlimited_quota": False}},
    "sub2api": {"mode": "unrestricted", "isValid": True, "balance": 12.4, "remaining": 12.4, "unit": "USD"},
    "custom": {"data": {"wallets": [{"cents": "1240", "active": True}]}},
    "zhipu": {
        "success": True,
        "data": {
            "limits": [
                {"type": "TIME_LIMIT", "percentage": 100},
                {"type": "CREDIT_LIMIT", "unit": 6, "number": 1, "percentage": 40, "nextResetTime": LATER_MS},
                {"type": "TOKENS_LIMIT", "unit": 3, "number": 5, "percentage": 75, "nextResetTime": SOON_MS},
            ]
        },
    },
    "kimi-code": {
        "usage": {"limit": "100", "used": "40", "resetTime": "2027-01-08T03:00:00.123456789Z"},
        "limits": [
            {
                "window": {"duration": 300, "timeUnit": "TIME_UNIT_MINUTE"},
                "detail": {"limit": "200", "remaining": "50", "resetTime": "2027-01-02T11:00:00Z"},
            }
        ],
    },
    "minimax": {
        "base_resp": {"status_code": 0},
        "data": {"model_remains": [{"model_name": "video", "current_interval_remaining_percent": 0}, MINIMAX_ROW]},
    },
    "opencode-go": {
        "usage": {
            "rolling": {"status": "ok", "percent": 75, "resetsAt": "2027-01-02T11:00:00.120Z"},
            "weekly": {"percent": 40, "resetsAt": "2027-01-08T03:00:00.870Z"},
        }
    },
}


# The usual reply to the second request, for the adapters that make one.
SECOND = {"openrouter": {"data": {"limit_remaining": None}}, "new-api": {"data": {"quota_per_unit": 500_000}}}
EMPTY = {
    "deepseek": {"is_available": False, "balance_infos": [{"currency": "CNY", "total_balance": "-0.02"}]},
    "moonshot": {"code": 0, "data": {"available_balance": 0, "cash_balance": -1}},
    "openrouter": {"data": {"total_credits": 70, "total_usage": 70.01}},
    "minimax-api": {"available_amount": "0.00", "base_resp": {"status_code": 0}},
    "stepfun": {"type": "prepaid", "balance": 0, "total_cash_balance": 500},
    "vercel": {"balance": "0", "total_used": "15.00"},
    "new-api": {"code": True, "data": {"total_available": -120, "unlimited_quota": False}},
    "sub2api": {"mode": "unrestricted", "balance": 0, "unit": "USD"},
    "custom": {"data": {"wallets": [{"cents": 0}]}},
    "zhipu": {"data": {"limits": [{"type": "CREDIT_LIMIT", "usage": 2000, "currentValue": 2003, "percentage": 100}]}},
    "kimi-code": {"usage": {"limit": "100", "used": "100"}},
    "minimax": {"model_remains": [{"model_name": "general", "current_interval_status": 2}]},
    "opencode-go": {"usage": {"rolling": {"status": "rate-limited", "percent": 99}}},
}
ADAPTERS = PROVIDERS | {"custom": describe("/me", "data.wallets.0.cents", "EUR", Decimal("0.01"))}


def encoded(body):
    return body if isinstance(body, bytes) else json.dumps(body).encode()


def read(name, body, status=200, origin="http://127.0.0.1:1", second=None, second_status=200):
    later = [Reply(second_status, encoded(second or SECOND[name]), origin)] if name in SECOND else []
    return ADAPTERS[name].read(status, encoded(body), origin, *later)


def refusal(name, body, status=200, **options):
    with pytest.raises(Unreadable) as caught:
        read(name, body, status, **options)
    assert words_for("zh").problem(caught.value.problem)
    return caught.value.problem


def problem(name, body, status=200, **options):
    return refusal(name, body, status, **options).code


def sentence(name, body, status=200, **options):
    return words_for("en").problem(refusal(name, body, status, **options))


def amount(reading):
    return reading.currency, str(reading.total), reading.is_key_limit


@pytest.mark.parametrize("name", ["zhipu", "kimi-code", "minimax", "opencode-go"])
def test_each_plan_gives_what_is_left_and_the_reset_of_each_window(name):
    assert read(name, SAMPLES[name]).windows == (Window(300, 25, SOON), Window(10080, 60, LATER))


@pytest.mark.parametrize(
    ("name", "origin", "currency"),
    [
        ("deepseek", "https://api.deepseek.com", "CNY"),
        ("moonshot", "https://api.moonshot.cn", "CNY"),
        ("moonshot", "https://api.moonshot.ai", "USD"),
        ("openrouter", "https://openrouter.ai", "USD"),
        ("openrouter", "https://us.openrouter.ai", "USD"),
        ("minimax-api", "https://api.minimax.io", "USD"),
        ("minimax-api", "https://api.minimaxi.com", "CNY"),
        ("minimax-api", "https://api.minimax.cn", "CNY"),
        ("stepfun", "https://api.stepfun.com", "CNY"),
        ("stepfun", "https://api.stepfun.ai", "USD"),
        ("vercel", "https://ai-gateway.vercel.sh", "USD"),
    ],
)
def test_each_wallet_gives_its_total_exactly(name, origin, currency):
    reading = read(name, SAMPLES[name], origin=origin)
    assert (reading.currency, str(reading.total), reading.can_pay) == (currency, "12.40", True)
    assert provider_at(origin, "sk-api-").id == name


@pytest.mark.parametrize(("name", "currency"), [("new-api", "USD"), ("sub2api", "USD"), ("custom", "EUR")])
def test_each_relay_gives_its_total_exactly_and_is_topped_up_on_its_own_site(name, currency):
    assert amount(read(name, SAMPLES[name]))[:2] == (currency, "12.40")
    assert ADAPTERS[name].top_up_page("https://relay.example") == "https://relay.example"


@pytest.mark.parametrize("name", PROVIDERS)
def test_each_adapter_reads_an_empty_account_as_empty(name):
    reading = read(name, EMPTY[name])
    assert not reading.can_pay if isinstance(reading, Funds) else reading.tightest.percent_left == 0


@pytest.mark.parametrize("name", PROVIDERS)
def test_no_adapter_blames_a_key_that_may_not_read(name):
    said = sentence(name, {"error": {"message": "Forbidden"}}, 403)
    assert "may well run models" in said and "replace" not in said


@pytest.mark.parametrize("name", PROVIDERS)
@pytest.mark.parametrize(
    "error",
    [{"error": {"message": "Busy sk-0123456789"}}, {"error": "Busy"}, {"success": False, "message": "Busy"}],
    ids=str,
)
def test_an_error_inside_a_200_is_no_reading_even_with_zeros_beside_it(name, error):
    said = sentence(name, EMPTY[name] | error)
    assert "Busy" in said and "If models fail too" in said and "0123456789" not in said


def test_a_look_alike_host_is_nobodys():
    assert provider_at("https://api.deepseek.com.example.org") is None


def test_the_signed_in_account_adds_recharge_and_bonus():
    body = {
        "value": [{"currency": "USD", "balance": "0E-16"}, {"currency": "CNY", "balance": "1.0000000000"}],
        "bonusWallets": [{"currency": "CNY", "balance": "0.2"}],
    }
    wallet = parse_signed_in(json.dumps(body).encode()).wallets[0]
    assert list(map(str, (wallet.currency, wallet.recharge, wallet.bonus, wallet.total))) == [
        "CNY",
        "1.00",
        "0.20",
        "1.20",
    ]


@pytest.mark.parametrize("name", PROVIDERS)
@pytest.mark.parametrize(
    ("status", "body", "code"),
    [
        (200, b" <!doctype html>", "html"),
        (200, b"\n", "empty"),
        (200, b'{"data": ', "malformed"),
        (200, b"[]", "malformed"),
        (200, b"\xff\xfe", "malformed"),
        (200, b'{"x":' + b"[" * 5000, "malformed"),
        (200, b"0" * 140_000, "too_large"),
        (401, b"{}", "key_refused"),
        (403, b"<html>", "blocked"),
        (302, b"", "redirect"),
        (404, b"{}", "not_found"),
        (429, b"{}", "throttled"),
        (500, b"{}", "http"),
    ],
    ids=lambda value: str(value)[:12],
)
def test_a_bad_reply_is_a_named_problem(name, status, body, code):
    expected = "no_numbers" if (name, body) == ("custom", b"[]") else code
    assert problem(name, body, status, second=body, second_status=status) == expected


@pytest.mark.parametrize(
    ("name", "body", "code"),
    [
        ("deepseek", {"is_available": False, "balance_infos": []}, "no_wallets"),
        ("deepseek", {"balance_infos": [{"currency": "CNY", "total_balance": "NaN"}]}, "malformed"),
        ("deepseek", {"balance_infos": [{"currency": "CNY", "total_balance": "1e999999999"}]}, "malformed"),
        ("deepseek", {"balance_infos": [{"currency": "JPY", "total_balance": "900"}]}, "currency"),
        ("zhipu", {"success": False, "code": 1001, "msg": "no plan"}, "provider"),
        ("zhipu", {"data": {"limits": [{"type": "CREDIT_LIMIT", "percentage": -5}]}}, "malformed"),
        ("zhipu", {"data": {"limits": [{"type": "SOMETHING_NEW", "percentage": 5}]}}, "no_windows"),
        ("kimi-code", {"usage": {"limit": "0", "used": "0"}}, "no_windows"),
        ("kimi-code", {"usage": {"limit": "100"}}, "no_windows"),
        ("zhipu", {"code": 1001, "msg": "no token"}, "provider"),
        ("minimax-api", {"base_resp": {"status_code": 1004}, "available_amount": ""}, "provider"),
        ("minimax-api", {"base_resp": {"status_code": 0}}, "malformed"),
        ("stepfun", {"type": "postpaid", "balance": 0}, "postpaid"),
        ("vercel", {"total_used": "3"}, "malformed"),
        ("new-api", {"code": True, "data": {"total_available": -900, "unlimited_quota": True}}, "unlimited"),
        ("new-api", {"code": False, "message": "no", "data": {"total_available": 0}}, "provider"),
        ("sub2api", {"mode": "unrestricted", "remaining": -1, "subscription": {"daily_limit_usd": 0}}, "unlimited"),
        ("sub2api", {"isValid": True, "remaining": -1, "unit": "USD"}, "unlimited"),
        ("sub2api", {"mode": "unrestricted", "isValid": True, "unit": "USD"}, "no_windows"),
        ("sub2api", {"mode": "unrestricted", "balance": 9000, "unit": "tokens"}, "currency"),
        ("sub2api", {"mode": "quota_limited", "isValid": False, "status": "disabled"}, "provider"),
        ("custom", {"data": {"wallets": [{"cents": None}]}}, "no_numbers"),
        ("custom", {"data": {"wallets": [{"cents": False}]}, "id": 7}, "no_field"),
        ("custom", {"data": {"wallets": [{"cents": "1e99"}]}}, "malformed"),
        ("minimax", {"base_resp": {"status_code": 1004, "status_msg": "login"}}, "provider"),
        ("minimax", {"model_remains": [{"model_name": "general", "current_interval_total_count": 0}]}, "no_windows"),
        ("opencode-go", {"usage": {"rolling": {"percent": "nan"}}}, "malformed"),
        ("moonshot", {"code": 5}, "provider"),
        ("openrouter", {"data": {"total_credits": 70}}, "malformed"),
    ],
)
def test_a_reply_that_does_not_fit_is_never_a_zero(name, body, code):
    assert problem(name, body) == code


json_values = st.recursive(
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats(allow_nan=False, allow_infinity=False)
    | st.text(max_size=6)
    | st.sampled_from(["NaN", "1e400", "-inf", "sNaN", "0001-01-01T00:00:00+23:00"]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.text(max_size=3), inner, max_size=2),
    max_leaves=4,
)


def mutate(data, value):
    if not value or not isinstance(value, dict | list) or not data.draw(st.integers(0, 6)):
        return data.draw(json_values)
    key = data.draw(st.sampled_from(list(value) if isinstance(value, dict) else range(len(value))))
    changed = value.copy()
    changed[key] = mutate(data, value[key])
    return changed


@given(st.sampled_from(sorted(SAMPLES)), st.data())
def test_any_change_to_a_reply_gives_a_sane_reading_or_a_named_problem(name, data):
    try:
        reading = read(name, mutate(data, SAMPLES[name]))
    except Unreadable as error:
        assert words_for("en").problem(error.problem)
    else:
        assert reading.total.is_finite() if isinstance(reading, Funds) else 0 <= reading.tightest.percent_left <= 100


@pytest.mark.parametrize(
    ("left", "level"), [(10.5, "ok"), (10, "low"), (0.1, "low"), (0, "critical"), (-3, "critical")]
)
def test_a_plan_is_judged_by_its_tightest_window(left, level):
    assert plan_level(plan([Window(300, 90, SOON), Window(10080, left, LATER)]), BalanceSettings()) == level


def test_a_used_up_plan_that_still_serves_holds_nothing_back():
    assert plan_level(plan([Window(300, 0, SOON)], still_serves=True), BalanceSettings()) == "ok"


def test_a_plan_is_usable_at_the_latest_reset_of_its_used_up_windows():
    assert plan([Window(300, 0, SOON), Window(10080, 5, LATER)]).usable_at == SOON
    assert plan([Window(300, 0, SOON), Window(10080, 0, LATER)]).usable_at == LATER


def key_limit(left):
    return {"data": {"limit_remaining": left}}


ZERO_CREDITS = {"data": {"total_credits": 0, "total_usage": 3.2}}


@pytest.mark.parametrize(("body", "status"), [(ZERO_CREDITS, 200), ({"error": {"code": 403}}, 403), ({}, 401)])
def test_openrouter_credits_that_are_hidden_are_unknown_and_the_keys_limit_stands_in(body, status):
    assert "Give the key a credit limit" in sentence("openrouter", body, status)
    assert amount(read("openrouter", body, status, second=key_limit(5))) == ("USD", "5.00", True)


def test_openrouter_gives_the_smaller_of_the_credits_and_the_keys_limit():
    credit = SAMPLES["openrouter"]
    assert amount(read("openrouter", credit, second=key_limit(0.01))) == ("USD", "0.01", True)
    assert amount(read("openrouter", credit, second=key_limit(100))) == ("USD", "12.40", False)
    assert not read("openrouter", credit, second=key_limit(0)).can_pay
    assert read("openrouter", credit, second=b"Not found", second_status=404).can_pay


def test_a_passing_failure_of_one_openrouter_request_does_not_look_like_a_top_up():
    assert problem("openrouter", SAMPLES["openrouter"], second=b"{}", second_status=502) == "http"
    assert problem("openrouter", b"{}", 502, second=key_limit(100)) == "http"


def test_only_openrouters_free_models_need_no_money():
    models = ("deepseek/deepseek-r1:free", "openrouter/free", "deepseek/deepseek-r1", "acme/freestyle")
    assert [PROVIDERS["openrouter"].is_free(model) for model in models] == [True, True, False, False]
    assert not PROVIDERS["deepseek"].is_free(models[0])


def test_kimis_used_up_month_counts_and_each_window_is_the_tighter_of_its_two_shapes():
    ratios = {
        "limit_5h": {"used_ratio": 0},
        "limit_7d": {"used_ratio": 0.5},
        "limit_month_total": {"used_ratio": 1, "reset_time": "2027-01-14T00:00:00Z"},
        "limit_month_code": {"used_ratio": 0.3, "reset_time": "2027-01-14T00:00:00Z"},
    }
    reading, month_end = read("kimi-code", SAMPLES["kimi-code"] | {"usages": ratios}), datetime(2027, 1, 14, tzinfo=UTC)
    assert reading.windows == (Window(300, 25, SOON), Window(10080, 50, LATER), Window(43200, 0, month_end))
    assert reading.usable_at == month_end
    assert len(read("kimi-code", {"usages": ratios}).windows) == 3


def test_a_kimi_row_with_no_limit_is_passed_over_and_a_week_may_be_a_row():
    week = {"window": {"duration": 1, "timeUnit": "TIME_UNIT_WEEK"}, "detail": {"limit": 10, "used": 1}}
    reading = read("kimi-code", {"usage": {"limit": "0", "used": "0"}, "limits": [week]})
    assert reading.windows == (Window(10080, 90, None),)


FUNDED = {"balance": {"type": "BOOSTER", "amountLeft": "5149500900"}}
CAP = {"monthlyChargeLimit": {"priceInCents": "500"}, "monthlyUsed": {"priceInCents": "500"}}


@pytest.mark.parametrize("spelling", ["boosterWallet", "booster_wallet"])
@pytest.mark.parametrize(
    ("booster", "serves"),
    [
        (FUNDED, True),
        (FUNDED | CAP, True),
        (FUNDED | CAP | {"monthlyChargeLimitEnabled": True}, False),
        (FUNDED | {"status": "STATUS_DISABLED"}, False),
        ({"balance": {"amount": "100"}}, False),
        ({}, False),
    ],
)
def test_a_used_up_kimi_plan_still_serves_while_its_booster_pays(spelling, booster, serves):
    used_up = {"limit": "100", "used": "100", "resetTime": SOON.isoformat()}
    reading = read("kimi-code", {"usage": used_up, spelling: booster})
    assert (reading.still_serves, reading.usable_at) == (serves, None if serves else SOON)


def test_opencode_tells_a_key_with_no_plan_and_a_plan_that_goes_on_from_the_balance():
    assert "has no plan" in sentence("opencode-go", {"error": {"type": "EntitlementError"}}, 403)
    assert read("opencode-go", EMPTY["opencode-go"] | {"useBalance": True}).still_serves
    assert not read("opencode-go", EMPTY["opencode-go"]).still_serves


def test_zhipus_week_is_a_week_and_a_rounded_percentage_does_not_use_it_up():
    row = {"type": "CREDIT_LIMIT", "unit": 6, "number": 7, "usage": 1000, "currentValue": 996, "percentage": 100}
    assert read("zhipu", {"data": {"limits": [row]}}).windows == (Window(10080, 0.4, None),)
    assert read("zhipu", {"data": {"limits": [row | {"currentValue": 0}]}}).tightest.percent_left == 0


def test_a_minimax_window_with_no_limit_is_left_out_and_the_key_tells_the_plan_from_the_wallet():
    row = MINIMAX_ROW | {"current_weekly_status": 3, "current_weekly_remaining_percent": 0}
    assert read("minimax", {"model_remains": [row]}).windows == (Window(300, 25, SOON),)
    chosen = [provider_at("https://api.minimax.io", key).id for key in ("sk-cp-", "", "sk-api-")]
    assert chosen == ["minimax", "minimax", "minimax-api"]


def test_a_reset_time_that_makes_no_sense_does_not_cost_the_reading():
    row = {"type": "CREDIT_LIMIT", "percentage": 40, "nextResetTime": 12}
    assert read("zhipu", {"data": {"limits": [row]}}).windows == (Window(None, 60, None),)


def test_new_api_is_read_in_the_sites_own_unit_and_currency():
    site = {"quota_per_unit": 1_000_000, "quota_display_type": "CNY", "usd_exchange_rate": 7}
    assert amount(read("new-api", SAMPLES["new-api"], second={"data": site})) == ("CNY", "43.40", True)
    assert problem("new-api", SAMPLES["new-api"], second={"data": {"quota_per_unit": 0}}) == "malformed"


def test_an_older_relay_that_refuses_an_empty_key_reads_as_empty():
    assert not read("new-api", '{"error": {"message": "该令牌额度已用尽"}}'.encode(), 401).can_pay
    assert not read("sub2api", {"code": "INSUFFICIENT_BALANCE"}, 403).can_pay
    assert problem("sub2api", {"code": "SUBSCRIPTION_NOT_FOUND"}, 403) == "no_plan"


def test_sub2api_gives_a_subscription_a_keys_quota_and_its_windows():
    paid = {"daily_usage_usd": 5, "daily_limit_usd": 20, "weekly_usage_usd": 9, "weekly_limit_usd": None}
    assert read("sub2api", {"mode": "unrestricted", "subscription": paid}).windows == (Window(1440, 75, None),)
    limited = {"mode": "quota_limited", "quota": {"limit": 50, "used": 40, "remaining": 10, "unit": "USD"}}
    assert amount(read("sub2api", limited)) == ("USD", "10.00", True)
    hours = [{"window": "5h", "limit": 4, "used": 4, "reset_at": "2027-01-02T19:00:00+08:00"}]
    assert read("sub2api", limited | {"rate_limits": hours}).windows == (Window(None, 20, None), Window(300, 0, SOON))
    tokens = {"mode": "quota_limited", "quota": limited["quota"] | {"unit": "tokens"}}
    assert read("sub2api", tokens).windows == (Window(None, 20, None),)
    assert amount(read("sub2api", {"isValid": True, "remaining": 3, "unit": "USD"})) == ("USD", "3.00", False)


def test_a_described_field_that_is_not_there_is_answered_with_those_that_are():
    assert "Choose one that has: data.left, used." in sentence("custom", {"data": {"left": "1.5", "x": "y"}, "used": 2})


@pytest.mark.parametrize("path", ["/api/usage/token/", "/api/usage/token?a=1", "/v1/../API/usage/%74oken"])
def test_describing_new_apis_path_does_not_escape_its_limit(path):
    assert describe(path, "a", "USD", Decimal(1)).limit == PROVIDERS["new-api"].limit


@pytest.mark.parametrize("name", PROVIDERS)
def test_a_probe_fits_only_its_own_providers_reply(name):
    reply = Reply(200, encoded(SECOND["new-api"] if name == "new-api" else SAMPLES[name]), "https://relay.example")
    fitting = [probe.provider.id for probe in PROBES if probe.fits(reply)]
    assert fitting == ([name] if name in ("new-api", "sub2api") else [])


def test_a_shape_has_names_and_kinds_but_no_value_and_no_name_that_could_be_the_users():
    body = {"data": {"left": "12.40", "limit_5h": 3, "rows": [{"ok": True}, {"ok": False}], "me@x.org": None}}
    shape = shape_of(Reply(200, encoded(body | {"sk-abcdefgh": "Port the parser", "a1b2c3d4": 1}), ""))
    assert shape == (
        "200 {*: number, *: text, data: {*: null, left: number as text, limit_5h: number, rows: [{ok: boolean}]}}"
    )
    others = [shape_of(Reply(502, body, "")) for body in (b"<p>Ann", b" ", b"Ann")]
    assert others == ["502 html", "502 empty", "502 not JSON"]


@given(st.sampled_from(sorted(SAMPLES)), st.data())
def test_no_shape_holds_an_amount(name, data):
    shape = shape_of(Reply(200, encoded(mutate(data, SAMPLES[name])), ""))
    assert not re.search(r"\d", re.sub(r"_\d{1,2}[a-z]", "", shape.removeprefix("200 ")))
