import json
from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dsh_gauge.core.accounts.levels import plan_level
from dsh_gauge.core.providers import PROVIDERS, provider_at
from dsh_gauge.core.providers.deepseek import parse_signed_in
from dsh_gauge.core.providers.readings import Funds, Unreadable, Window, plan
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


def read(name, body, status=200, origin="http://127.0.0.1:1"):
    return PROVIDERS[name].read(status, body if isinstance(body, bytes) else json.dumps(body).encode(), origin)


def problem(name, body, status=200):
    with pytest.raises(Unreadable) as caught:
        read(name, body, status)
    return caught.value.problem.code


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
    ],
)
def test_each_wallet_gives_its_total_exactly(name, origin, currency):
    reading = read(name, SAMPLES[name], origin=origin)
    assert (reading.currency, str(reading.total), reading.can_pay) == (currency, "12.40", True)
    assert provider_at(origin).id == name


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
        (500, b"{}", "http"),
    ],
    ids=lambda value: str(value)[:12],
)
def test_a_bad_reply_is_a_named_problem(name, status, body, code):
    assert problem(name, body, status) == code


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
        ("kimi-code", {"usage": {"limit": "0", "used": "0"}}, "malformed"),
        ("kimi-code", {"usage": {"limit": "100"}}, "malformed"),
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
        assert error.problem.code in ("malformed", "no_wallets", "no_windows", "provider", "currency")
    else:
        assert reading.total.is_finite() if isinstance(reading, Funds) else 0 <= reading.tightest.percent_left <= 100


@pytest.mark.parametrize(
    ("left", "level"), [(10.5, "ok"), (10, "low"), (0.1, "low"), (0, "critical"), (-3, "critical")]
)
def test_a_plan_is_judged_by_its_tightest_window(left, level):
    assert plan_level(plan([Window(300, 90, SOON), Window(10080, left, LATER)]), BalanceSettings()) == level


def test_a_plan_is_usable_at_the_latest_reset_of_its_used_up_windows():
    assert plan([Window(300, 0, SOON), Window(10080, 5, LATER)]).usable_at == SOON
    assert plan([Window(300, 0, SOON), Window(10080, 0, LATER)]).usable_at == LATER
