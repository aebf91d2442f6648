from decimal import Decimal
from urllib.parse import urljoin

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dsh_gauge.core.base.errors import GaugeError
from dsh_gauge.core.base.language import words_for
from dsh_gauge.core.settings import RouteSettings, Settings, route_values, values
from dsh_gauge.core.settings.file import change_settings, load_settings
from dsh_gauge.core.settings.schema import as_table, key_named, read_value

FILE = """\
# my settings
language = "zh"  # always

[balance]
low = { CNY = 1.5, USD = 0.25, EUR = 0.2 }

[routes."my.relay"]
provider = "zhipu"
"""


def refusal(work):
    with pytest.raises(GaugeError) as caught:
        work()
    assert words_for("zh").error(caught.value)
    return words_for("en").error(caught.value)


@pytest.mark.parametrize(
    ("key", "typed", "value"),
    [
        *[
            ("balance.low.CNY", typed, Decimal("1.5"))
            for typed in ("1,50", "１．５", " ¥1.5 ", "￥ 1.50", "1.5元", "1。5", "RMB 1.5", 1.5)
        ],
        ("balance.low.usd", "$1,000.00", 1000),
        ("balance.low.EUR", "1.000,50 €", Decimal("1000.5")),
        ("balance.critical.EUR", "0,045", Decimal("0.045")),
        ("balance.critical.EUR", 1e-05, Decimal("0.00001")),
        *[
            ("resume.reset_hours", typed, (5, 10, 24))
            for typed in ("5，10，24", "0 5 10", "[10, 5, 24]", "05:00、10:00、24:00", [5, 10, 24])
        ],
        ("notifications", "OFF", False),
        ("balance.snapshots", "On_Change", "on-change"),
        ("balance.plan_low_percent", "１５ %", 15),
        ("proxy", " 127.0.0.1:7890 ", "http://127.0.0.1:7890"),
        ("proxy", "ann:p#a/s@s@127.0.0.1:7890", "http://ann:p%23a%2Fs%40s@127.0.0.1:7890"),
        ("proxy", "https://ann:p%23@proxy:1", "https://ann:p%23@proxy:1"),
        ("resume.patterns", "[\"a,b\", '\\d+x']", ("a,b", r"\d+x")),
        ("resume.patterns", "[Qq]uota\r\n\r\n额度", ("[Qq]uota", "额度")),
        ("resume.patterns", "[]", ()),
        ("routes.x.provider", "New_API", "new-api"),
        *[("routes.x.path", typed, "/v1/me?unit=usd") for typed in ("v1/me?unit=usd", " ／v1/me?unit=usd ")],
        ("routes.x.path", "/余额", "/%E4%BD%99%E9%A2%9D"),
        *[("routes.x.y.Field", typed, "rows.0.left") for typed in ("rows.0.left", "$.rows[0].left", "rows。0。left")],
        *[("routes.x.currency", typed, "CNY") for typed in ("cny", "RMB", "￥", "元")],
        *[("routes.x.scale", typed, Decimal("0.000002")) for typed in ("1/500000", "1 / 5e5", "0,000002", 2e-06)],
    ],
)
def test_values_work_as_people_type_them(key, typed, value):
    assert read_value(key_named(key), typed) == value


@pytest.mark.parametrize(
    ("key", "typed", "said"),
    [
        ("balance.low.CNY", "1,500", "write 1.500 or 1500"),
        ("balance.low.CNY", "$2", "another currency"),
        *[
            ("balance.low.CNY", typed, "not an amount")
            for typed in ("-1", "", "nan", "1e3", "1.2.3", True, float("inf"))
        ],
        *[("resume.reset_hours", typed, "whole hours") for typed in ("25", "5:30", "", [])],
        ("resume.max_attempts", "-1", "whole number"),
        ("language", "fr", "auto, en, zh"),
        ("proxy", "socks5://me:hunter2@localhost:1", "SOCKS is not supported"),
        ("routes.x.provider", "nobody", "zhipu"),
        *[
            ("routes.x.path", typed, "Write only the path")
            for typed in ("https://me:hunter2@example.org/v1", "//example.org/v1", "/\\example.org", "example.org/v1")
        ],
        *[("routes.x.path", typed, "not a path") for typed in ("", "/a b", "/\t/example.org", 5, ["/a"])],
        ("routes.x.path", "/v1/me?api_key=hunter2", "never kept in a file"),
        *[("routes.x.field", typed, "not a field") for typed in ("", "a..b", "a[*].b", True)],
        ("routes.x.currency", "JPY", "CNY, USD, EUR"),
        *[("routes.x.scale", typed, "not a scale") for typed in (0, "-1", "1/0", "1,000", "nan", "1e99", True)],
    ],
)
def test_a_bad_value_is_refused_with_its_key_and_the_reason(key, typed, said):
    sentence = refusal(lambda: read_value(key_named(key), typed))
    assert sentence.startswith(key) and said in sentence and "hunter2" not in sentence


@pytest.mark.parametrize(
    "pasted",
    [
        " sk-abc123\n",
        "sk-abc\r\n123",
        '"sk-abc123"',
        "export DEEPSEEK_API_KEY='sk-abc123'",
        "Authorization: Bearer sk-abc123",
        "Bearer sk-abc123",
        "\ufeffsk-abc123\u200b",
        "ｓｋ－ａｂｃ１２３",
    ],
)
def test_a_key_works_as_pasted(pasted):
    assert values.api_key(pasted) == "sk-abc123"


@given(st.decimals(0, 999, places=2), st.sampled_from(".,"), st.sampled_from(["", "¥", " CNY "]))
def test_any_amount_reads_back(amount, point, mark):
    assert values.amount(mark + f"{amount:f}".replace(".", point), "CNY") == amount


@given(
    st.sampled_from([*sorted(as_table(Settings())), *(f"routes.x.{key}" for key in route_values.READERS)]),
    st.text(max_size=12) | st.text("0123456789.,:[]/¥e-", max_size=12) | st.floats() | st.lists(st.integers()),
)
def test_any_value_is_read_or_refused_with_a_sentence(key, value):
    try:
        assert read_value(key_named(key), value) is not None
    except GaugeError as error:
        assert words_for("en").error(error).startswith(key)


@pytest.mark.parametrize("content", [b"", b"# nothing\n", b"\xef\xbb\xbf", b"\r\n"])
def test_an_empty_file_means_the_defaults_and_can_be_edited(home, content):
    home.config.write_bytes(content)
    assert load_settings(home.config) == Settings()
    assert change_settings(home.config, {"balance.guard": "no", "language": "en"}) == load_settings(home.config)
    assert load_settings(home.config).balance.guard is False


@pytest.mark.parametrize(("mark", "newline"), [("", "\n"), ("\ufeff", "\r\n")])
def test_an_edit_keeps_comments_and_line_ends_and_converts_linked_currencies(home, mark, newline):
    home.config.write_bytes((mark + FILE.replace("\n", newline)).encode())
    change_settings(home.config, {"balance.low.CNY": "3.6"})
    expected = FILE.replace("1.5, USD = 0.25, EUR = 0.2", "3.6, USD = 0.5, EUR = 0.429").replace("\n", newline)
    assert home.config.read_bytes().decode("utf-8-sig") == expected
    assert load_settings(home.config).routes["my.relay"].provider == "zhipu"


def test_unlinked_currencies_stay_and_a_route_can_be_added_and_removed(home):
    changed = change_settings(
        home.config, {"balance.link_currencies": False, "balance.low.USD": 1, "routes.a b.provider": "minimax"}
    )
    assert changed.balance.low == Settings().balance.low | {"USD": 1} and list(changed.routes) == ["a b"]
    assert change_settings(home.config, {"routes.a b.provider": ""}).routes == {}


def test_a_threshold_given_in_one_currency_is_completed(home):
    home.config.write_text("[balance.low]\nusd = 1\n")
    assert load_settings(home.config).balance.low == {"CNY": Decimal("7.2"), "USD": 1, "EUR": Decimal("0.857")}


@pytest.mark.parametrize(
    ("content", "said"),
    [
        (b'language = "en"\nproxy = system\n', "line 2"),
        (b'language = "en"\n[resume]\nmessage = "open', "line 3"),
        ("# ok\n# 中文\n".encode("gbk"), "line 2, is not UTF-8"),
        (
            b"[resume]\nreset_hour = [5]\n",
            "line 2: resume.reset_hour: There is no such setting; did you mean resume.reset_hours",
        ),
        (b"[balance]\nlow = 3\n", "as in balance.low.CNY"),
        (b"[balance.low]\nCNY = 0.25\n", "Low (¥0.25) must be above critical (¥0.25)"),
        (b'# low = 1\n[balance]\ncritical = {CNY = 0.1}\nlow = {CNY = "x"}\n', "line 4: balance.low.CNY"),
        (b'api_key = "sk-abc123"\n', "dsh-gauge key set"),
        (b"routes = 1\n", "no such setting"),
        (b'[routes.a]\nfeild = "x"\n', "line 2: routes.a.feild: There is no such setting; did you mean field"),
        (b'[routes.a]\nurl = "x"\n', "it takes provider, path, field, currency, scale"),
        (b'[routes.a]\napi_key = "x"\n', "never kept in a file"),
        (b'[routes.a]\nprovider = "zhipu"\npath = "/x"\n', "line 3: routes.a.path: This describes a balance"),
        (b"x = " + b"[" * 5000, "nested too deeply"),
        (b"a." * 20_000 + b"a = 1", "nested too deeply"),
        (b"#" * (2 << 20), "larger than 1 MiB"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_broken_file_gets_a_message_and_is_left_as_it_is(home, content, said):
    home.config.write_bytes(content)
    assert said in refusal(lambda: load_settings(home.config))
    assert said in refusal(lambda: change_settings(home.config, {"notifications": False}))
    assert home.config.read_bytes() == content


def test_bad_values_in_the_file_can_be_mended_one_by_one(home):
    home.config.write_text('language = "fr"\nnotifications = "x"\n')
    assert "line 2: notifications" in refusal(lambda: change_settings(home.config, {"language": "en"}))
    assert change_settings(home.config, {"notifications": "off"}).language == "en"


def test_unlinking_keeps_the_amounts_that_were_in_force(home):
    home.config.write_text("[balance]\nlow = {USD = 3}\n")
    assert change_settings(home.config, {"balance.link_currencies": False}).balance.low["CNY"] == Decimal("21.6")


def test_removing_a_route_keeps_the_comment_above_the_next_table(home):
    home.config.write_text('[routes.a]\nprovider = "zhipu"\n\n# my notes\n[balance]\nguard = false\n')
    assert change_settings(home.config, {"routes.a.provider": ""}).routes == {}
    assert "# my notes" in home.config.read_text()


def test_a_key_in_the_wrong_place_is_refused_and_not_repeated():
    for work in (lambda: values.origin("sk-0123456789"), lambda: values.api_key("this is not 0123456789 a key")):
        assert "0123456789" not in refusal(work)


def test_a_balance_is_described_one_key_at_a_time_and_removed_at_once(home):
    route = change_settings(home.config, {"routes.my.relay.path": "v1/me"}).routes["my.relay"]
    assert route.lacking == ("field", "currency")
    for key, value in (("field", "data.left"), ("currency", "$"), ("scale", "1/500000")):
        route = change_settings(home.config, {f"routes.my.relay.{key}": value}).routes["my.relay"]
    assert route == RouteSettings("custom", "/v1/me", "data.left", "USD", Decimal("0.000002")) and not route.lacking
    assert change_settings(home.config, {"routes.my.relay.scale": ""}).routes["my.relay"].scale == 1
    assert change_settings(home.config, {"routes.my.relay.provider": ""}).routes == {}


@pytest.mark.parametrize(
    "content",
    ['routes.a.path = "/x"\nroutes.a.field = "y"\n', 'routes = { a = { Path = "/x", field = "y" } }\n'],
)
def test_a_description_is_removed_however_its_table_is_written(home, content):
    home.config.write_text(content)
    assert change_settings(home.config, {"routes.a.provider": ""}).routes == {}


@given(st.text("/\\:@.?#%\t ah2F", max_size=10) | st.text(max_size=8))
def test_no_path_that_is_accepted_leaves_the_origin(typed):
    try:
        path = route_values.path(typed)
    except GaugeError as error:
        assert error.key in ("path", "path_host") and not error.details
    else:
        assert urljoin("https://relay.example", path).startswith("https://relay.example/")
        assert route_values.path(path) == path
