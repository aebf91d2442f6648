"""Reading `[limits]` and the models of `resume.fallback`, as a file holds them and as a person types them."""

import tomllib
from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dsh_gauge.core.base.errors import GaugeError
from dsh_gauge.core.base.language import words_for
from dsh_gauge.core.settings import Settings
from dsh_gauge.core.settings.file import change_settings, load_settings
from dsh_gauge.core.settings.schema import from_table
from dsh_gauge.core.settings.values import model_name, model_names

OFF = {"CNY": 0, "USD": 0, "EUR": 0}


def read(text):
    return from_table(tomllib.loads(text))


def refusal(work, *arguments):
    with pytest.raises(GaugeError) as caught:
        work(*arguments)
    assert words_for("zh").error(caught.value)
    return words_for("en").error(caught.value)


@pytest.mark.parametrize("typed", ["glm/glm-5", " glm / glm-5 ", "ｇｌｍ／ｇｌｍ－５", "glm/glm-5\u200b"])
def test_a_models_name_is_read_however_it_was_typed(typed):
    assert model_name(typed) == "glm/glm-5"


def test_a_models_name_keeps_its_case_and_its_own_slashes_and_colons():
    assert model_name("Relay/z-ai/GLM-5:free") == "Relay/z-ai/GLM-5:free"


@pytest.mark.parametrize(
    "typed", ["", "glm", "glm/", "/glm-5", "glm/glm 5", "a/b,c/d", "https://example.com/v1", "a/" + "b" * 201, 5, None]
)
def test_what_names_no_model_is_refused_with_an_example(typed):
    assert "ROUTE/MODEL" in refusal(model_name, typed)


@pytest.mark.parametrize(
    "typed",
    [["b/y", "a/x"], "b/y, a/x", "b/y，a/x", "b/y、a/x", "b/y;a/x;", "b/y\r\na/x", '["b/y", "a/x"]', "“b/y”,a/x,b/y"],
)
def test_a_list_of_models_keeps_its_order_and_names_each_once(typed):
    assert model_names(typed) == ("b/y", "a/x")


@pytest.mark.parametrize("typed", ["", " ", "[]", [], [""]])
def test_an_empty_list_turns_the_fallback_off(typed):
    assert model_names(typed) == ()


def test_one_bad_name_refuses_the_list_and_is_named():
    assert '"kimi"' in refusal(model_names, "glm/glm-5, kimi")


def test_a_list_holds_twenty_models_at_most():
    names = [f"relay/model-{number}" for number in range(21)]
    assert model_names(names[:20]) == tuple(names[:20])
    assert "20" in refusal(model_names, names)


@given(st.text() | st.lists(st.from_regex(r"[a-z ]{1,3}/[a-z/: ]{1,4}", fullmatch=True)))
def test_any_list_is_refused_with_a_cause_or_reads_back_as_itself(typed):
    try:
        names = model_names(typed)
    except GaugeError as error:
        assert words_for("en").error(error)
    else:
        assert model_names(list(names)) == names


def test_by_default_only_the_alarm_is_on():
    settings = read("")
    assert (settings.limits.task, settings.limits.day, settings.limits.off_peak_only) == (OFF, OFF, False)
    assert settings.limits.alarm == {"CNY": 20, "USD": 3, "EUR": Decimal("2.5")} and settings.resume.fallback == ()


@pytest.mark.parametrize("name", ["task", "day", "alarm"])
def test_a_limit_in_one_currency_holds_in_the_others_too(name):
    amounts = getattr(read(f"limits.{name} = {{ USD = 10 }}").limits, name)
    assert amounts["USD"] == 10 and 50 < amounts["CNY"] < 100 and 5 < amounts["EUR"] < 15


def test_a_tiny_cap_is_never_rounded_down_to_off():
    assert all(read("limits.task.CNY = 0.001").limits.task.values())


def test_zero_turns_a_limit_off_in_every_currency():
    assert read("limits.alarm.CNY = 0").limits.alarm == OFF


def test_unlinked_currencies_keep_their_own_limits():
    assert read("balance.link_currencies = false\nlimits.day.USD = 10").limits.day == OFF | {"USD": 10}


@pytest.mark.parametrize("amount", ["-1", "nan", "inf", "true", '"five"', '"$5"', '"1,500"', "[5]", "1e30"])
def test_a_bad_amount_is_refused_with_the_name_of_its_setting(amount):
    assert "limits.day.CNY" in refusal(read, f"limits.day.CNY = {amount}")


@pytest.mark.parametrize(
    ("line", "hint"),
    [("task = 5", "limits.task.CNY"), ("tsak.CNY = 5", "limits.task.CNY"), ("off_peak_only = 2", "off_peak_only")],
)
def test_a_limit_that_is_written_wrongly_is_refused_with_a_hint(line, hint):
    assert hint in refusal(read, f"[limits]\n{line}")


def test_a_change_is_stored_and_a_refused_one_leaves_the_other_settings_as_they_were(tmp_path):
    path = tmp_path / "config.toml"
    change_settings(path, {"limits.task.CNY": "¥5", "limits.off_peak_only": "on", "resume.fallback": "glm / glm-5"})
    stored = load_settings(path)
    assert (stored.limits.task["CNY"], stored.limits.off_peak_only, stored.resume.fallback) == (5, True, ("glm/glm-5",))
    assert stored.limits.task["USD"] > 0 and stored.limits.day == Settings().limits.day
    assert "resume.fallback" in refusal(change_settings, path, {"limits.day.CNY": 9, "resume.fallback": "glm"})
    assert load_settings(path) == stored


@pytest.mark.parametrize(
    ("typed", "currency"), [("¥5", "CNY"), ("５元", "CNY"), ("$5", "USD"), ("5美元", "USD"), ("5 eur", "EUR")]
)
def test_an_amount_that_names_its_currency_needs_none_in_the_key_and_off_is_zero(tmp_path, typed, currency):
    path = tmp_path / "config.toml"
    assert change_settings(path, {"limits.task": typed}).limits.task[currency] == 5
    assert change_settings(path, {f"limits.task.{currency}": "off"}).limits.task[currency] == 0
