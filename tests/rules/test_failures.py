"""One short case for each kind of wording. The cases are written and labelled by a model for this project."""

from datetime import datetime, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dsh_gauge.core.base.errors import GaugeError
from dsh_gauge.core.base.language import words_for
from dsh_gauge.core.failures.failure import Failure
from dsh_gauge.core.failures.patterns import check_patterns
from dsh_gauge.core.failures.rules import RULES
from dsh_gauge.core.failures.verdict import gist, read_failure

NOW = datetime.fromisoformat("2027-01-02T14:00:00+01:00")
CASES = [
    ("balance", "no_money", "402: Not enough credits on this account"),
    ("balance", "no_money", "403: 账户已欠费"),
    ("balance", "no_money", '{"message":"\\u4f59\\u989d\\u4e0d\\u8db3"}'),
    ("balance", "no_money", "user quota is not enough for this call"),
    ("balance", "billing", '429: {"type":"insufficient_quota","param":null}'),
    ("balance", "top_up", "Please recharge to go on"),
    ("balance", "status", "402: nope"),
    ("quota", "long_window", "You have hit the daily token limit"),
    ("quota", "long_window", "本周用量已达上限"),
    ("quota", "long_window", "Too many requests on RequestsPerDay"),
    ("quota", "plan_used_up", "403: Session limit reached"),
    ("quota", "plan_window", "This would exceed your account's rate limit"),
    ("quota", "credits_refill", "Your monthly credits are used up"),
    ("quota", "quota", "Project quota exceeded"),
    ("quota", "long_wait", "Rate limited. Try again in 3 hours"),
    ("quota", "stated_wait", "Insufficient balance for extra usage. Resets in 2h"),
    ("rate", "in_flight", "Concurrency is capped by your low balance; top up to raise it"),
    ("rate", "short_window", "Quota exceeded: tokens per minute"),
    ("rate", "busy", "服务繁忙"),
    ("rate", "token_throttle", "Quota exceeded, try again later"),
    ("rate", "token_throttle", "Exceeded quota, check billing details: https://example.com/docs/rate-limits"),
    ("rate", "stated_wait", "Hold on. Please wait 20 seconds"),
    ("rate", "status", "429 whatever"),
    ("rate", "token_throttle", "Allocated quota exceeded, see https://example.com/errors#token-limit"),
    ("quota", "long_window", "当前无法使用，请下周重试"),
    ("quota", "long_wait", '429: {"message":"cooling down","reset_seconds":90000}'),
    ("outage", "transient", "520 whatever"),
    ("outage", "transient", "503: Service temporarily unavailable"),
    ("outage", "page", "403 <html><title>Sign in: your Wi-Fi quota is used up</title></html>"),
    ("outage", "page", "DeepSeek Messages request failed (403)"),
    ("rate", "stated_wait", "502 Bad gateway. Retry in 30 seconds"),
    ("other", "status", "404 <html><title>Not Found</title></html>"),
    ("other", "request_size", "413 <html><title>Request Entity Too Large</title></html>"),
    ("other", "local", "write failed: disk quota exceeded"),
    ("other", "request_size", "429: Prompt is too long for the tokens per minute limit"),
    ("other", "no_allowance", "Quota exceeded, limit: 0. Retry in 5s"),
    ("other", "plan_ended", "您的套餐已过期"),
    ("other", "account_blocked", "429: This account is suspended"),
    ("other", "bad_key", "Invalid API key; check your quota page"),
    ("other", "content", "输入包含敏感内容"),
    ("outage", "transient", "connect ECONNREFUSED"),
    ("other", "none", "insufficient tool messages"),
]


@pytest.mark.parametrize(("kind", "rule", "message"), CASES)
def test_wording_decides_the_kind(kind, rule, message):
    verdict = read_failure(Failure(message, "PI_AI_ERROR"), NOW)
    assert (verdict.kind, verdict.rule) == (kind, rule)
    assert words_for("zh")(f"rule.{rule}")


def test_every_rule_has_a_case():
    assert {rule.name for rule in RULES} <= {rule for _, rule, _ in CASES}


def test_the_harnesss_code_and_delay_count_only_where_the_words_say_nothing():
    assert read_failure(Failure("?", "ACCOUNT_QUOTA"), NOW).kind == "balance"
    assert read_failure(Failure("disk quota exceeded", "QUOTA"), NOW).kind == "other"
    assert read_failure(Failure("?", "RATE_LIMIT", 429, 1500), NOW).reset_at == NOW + timedelta(seconds=1.5)


@pytest.mark.parametrize(
    ("text", "reset"),
    [
        ("resets at 2027-01-03T04:00:00Z", "2027-01-03T04:00:00+00:00"),
        ("will reset at 2027-01-03 04:00:00", "2027-01-03T04:00:00+08:00"),
        ("将在 2027年1月3日 04:00 重置", "2027-01-03T04:00:00+08:00"),
        ("reset at 2027-01-03 04:00:00 +0800 CST", "2027-01-03T04:00:00+08:00"),
        ("reset at 2027/01/03 04:00 UTC-5", "2027-01-03T04:00:00-05:00"),
        ("reset at 01-05 09:18:00 UTC", "2027-01-05T09:18:00+00:00"),
        ("reset at 12-31 23:00:00 UTC", "2026-12-31T23:00:00+00:00"),
        ("try again at Jan 9th, 2027 3:05 PM", "2027-01-09T15:05:00+01:00"),
        ("retry after Sat, 02 Jan 2027 15:00:00 GMT", "2027-01-02T15:00:00+00:00"),
        ("resets 3pm (America/New_York)", "2027-01-02T15:00:00-05:00"),
        ("resets at 12am", "2027-01-03T00:00:00+01:00"),
        ("resets at 13:59", "2027-01-02T13:59:00+01:00"),
        ("将于明天 8点 恢复", "2027-01-03T08:00:00+08:00"),
        ('"resets_at":1798902000', "2027-01-02T15:00:00+00:00"),
        ('"X-RateLimit-Reset":"1798902000000"', "2027-01-02T15:00:00+00:00"),
        ("retry in 250ms", "2027-01-02T14:00:00.250+01:00"),
        ("resets in 1 day, 2 hours and 3 minutes", "2027-01-03T16:03:00+01:00"),
        ("try again in 1h2m3.5s", "2027-01-02T15:02:03.500+01:00"),
        ("try again in an hour", "2027-01-02T15:00:00+01:00"),
        ("请在 ２小时30分钟后重试", "2027-01-02T16:30:00+01:00"),
        ('"retry_after": 90', "2027-01-02T14:01:30+01:00"),
        ("for 5 hours, timeStamp:19:33:29 id 2027010214000000", None),
        ("resets at 2027-13-45 25:61:00", None),
        ("resets in 9999 days", None),
    ],
)
def test_a_stated_reset_is_found_in_any_form(text, reset):
    found = read_failure(Failure(f"Weekly limit reached; {text}"), NOW).reset_at
    assert found == (reset and datetime.fromisoformat(reset))


@given(
    st.integers(0, 30),
    st.integers(0, 23),
    st.integers(0, 59),
    st.sampled_from(["{}d{}h{}m", "{} days {} hours {} minutes", "{}天{}小时{}分钟"]),
)
def test_any_duration_is_added_to_the_time_of_the_failure(days, hours, minutes, form):
    verdict = read_failure(Failure(f"Weekly limit reached. Resets in {form.format(days, hours, minutes)}"), NOW)
    assert verdict.reset_at == NOW + timedelta(days=days, hours=hours, minutes=minutes)


pieces = st.sampled_from(
    [
        *" -:./+",
        "reset at ",
        "retry in ",
        "24",
        "2027",
        "99",
        "0",
        "Feb ",
        "pm",
        "UTC",
        "h",
        "后",
        "点",
        "明天",
        "Mars/Base",
        "Etc/",
        "quota exceeded ",
        "\\ud83d",
        '"message":"',
    ]
)


@given(st.lists(pieces | st.text(max_size=3), max_size=25).map("".join), st.none() | st.floats())
def test_any_text_gets_a_verdict(text, delay):
    failure = Failure(text, "RATE_LIMIT", None, delay)
    verdict = read_failure(failure, NOW)
    assert verdict.reset_at is None or (verdict.kind in ("quota", "rate") and abs(verdict.reset_at - NOW).days < 500)
    assert len(gist(failure)) <= len(text)


def test_the_users_pattern_comes_first_and_cannot_hang():
    assert read_failure(Failure("Invalid API key E77"), NOW, [r"e\d\d"]).kind == "quota"
    assert read_failure(Failure("a" * 7000 + "!"), NOW, [r"(a|aa)+$", r"(.*a){25}b"]).kind == "other"


@pytest.mark.parametrize(
    ("pattern", "key"),
    [("(", "pattern"), ("x*", "pattern_empty"), ("((a{999}){999}){999}", "pattern_size"), ("(" * 499, "pattern")],
)
def test_a_bad_pattern_is_refused(pattern, key):
    with pytest.raises(GaugeError, match=f"^{key}$"):
        check_patterns([pattern])
