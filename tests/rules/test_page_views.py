"""The figure, the banner and the settings section, as functions of the status."""

from decimal import Decimal
from typing import get_args

import msgspec
import pytest

from dsh_gauge.core.base.language import words_for
from dsh_gauge.core.base.money import ZERO
from dsh_gauge.core.providers.readings import Window
from dsh_gauge.core.settings import Settings
from dsh_gauge.core.settings.file import change_settings
from dsh_gauge.core.tasks.blockers import Kind
from dsh_gauge.core.views.page import Deed, banner, figure
from dsh_gauge.core.views.page_section import is_in_form, section
from dsh_gauge.core.views.sessions import MOMENTS
from dsh_gauge.core.views.status import LimitsStatus, Offer, SessionStatus
from tests.support.facts import T0, account_view, at, phrases, session_view, status, task_view

EMPTY = account_view("critical", "0.18")
PLAN = account_view(currency=None, total=None, wallets=(), windows=(Window(300, 70, at(600)),))


def banner_of(account=EMPTY, language="en", session_state="waiting", **fields):
    session = SessionStatus("s", "", session_state, "", ZERO, "CNY", T0, T0)
    return banner(session, task_view(account="a", **fields), status(account), phrases(language))


def labels(view):
    return [button.label for button in view.buttons]


@pytest.mark.parametrize(
    ("account", "cost", "text"),
    [
        (account_view(), "0.31", "¥42.50 left · this task ¥0.31"),
        (account_view(), "0.0004", "¥42.50 left"),
        (PLAN, "0", "70% left"),
        (account_view("unknown"), "0.31", "DeepSeek cannot be read · this task ¥0.31"),
        (None, "0.31", "this task ¥0.31"),
        (None, "0", None),
    ],
)
def test_the_figure_says_only_what_is_known(account, cost, text):
    view = figure(account, Decimal(cost), "CNY", status(), phrases())
    assert (view and view.text) == text


def test_the_banner_leads_with_what_helps_most():
    view = banner_of(offers=(Offer("glm/glm-5", "glm/glm-5 (in your plan)"),))
    assert (view.title, view.until, view.reason) == ("Out of money", "Goes on after top-up", "Insufficient Balance")
    assert labels(view) == ["Top up", "Resume now", "Continue on…", "Hold", "Cancel task"]
    assert [button.label for button in view.buttons if button.is_primary] == ["Top up"]
    assert view.buttons[2].choices[0].deed == Deed("resume_on", "s", "glm/glm-5")
    outage = banner_of(account_view(), kind="outage", wait="retry", why="next try 07:01")
    assert outage.until == "Next try 07:01" and labels(outage)[0] == "Resume now" and outage.buttons[0].is_primary


def test_a_failed_resume_is_not_shown_as_a_wait_for_money():
    view = banner_of(account_view(), session_state="failed", state="held", wait="held_failed", reason="Invalid API key")
    assert (view.title, view.tone, view.reason) == ("Failed", "error", "Invalid API key")


@pytest.mark.parametrize(
    ("state", "title", "tone"), [("failed", "Failed", "error"), ("needs_you", "Needs you", "warning")]
)
def test_a_task_that_ended_and_needs_the_user_can_be_dismissed(state, title, tone):
    view = banner(session_view(state=state, detail="Why it ended", is_over=True), None, status(), phrases())
    assert (view.title, view.tone, view.reason) == (title, tone, "Why it ended")
    assert [(button.label, button.deed) for button in view.buttons] == [("Dismiss", Deed("dismiss", "s"))]


def test_a_task_that_runs_asks_a_question_finished_or_was_dismissed_has_no_banner():
    sessions = [session_view(state=state) for state in ("running", "needs_you", "finished")]
    sessions.append(session_view(state="failed", needs_user=False))
    assert [banner(session, None, status(), phrases()) for session in sessions] == [None] * 4


def test_a_scripts_task_can_only_be_cancelled():
    assert labels(banner_of(account_view(), kind="quota", state="held", command="dsh headless")) == ["Cancel task"]


def test_top_up_opens_only_a_web_page_and_an_echoed_key_is_left_out():
    view = banner_of(account_view("critical", top_up_url="javascript:alert(1)"), reason="No money on sk-0123456789abc")
    assert "Top up" not in labels(view) and view.reason == "No money on …"


@pytest.mark.parametrize("language", ["en", "zh"])
def test_every_kind_of_wait_and_every_moment_has_its_words(language):
    titles = {banner_of(language=language, kind=kind).title for kind in get_args(Kind)}
    assert len(titles) == len(get_args(Kind))
    assert all(words_for(language)(f"wait.{code}", at="07:00") for code in MOMENTS)


@pytest.mark.parametrize("language", ["en", "zh"])
def test_every_field_can_be_saved_as_it_is_shown(home, language):
    settings = change_settings(home.config, {"limits.day.USD": "0.125", "resume.fallback": "a/b, c/d"})
    view = section(status(limits=LimitsStatus("USD")), settings, phrases(language))
    fields = {field.key: field for group in view.groups for field in group.fields}
    assert (fields["limits.day.USD"].value, fields["limits.day.USD"].unit) == ("0.125", "$")
    shown = {key: str(field.value) for key, field in fields.items()}
    assert all(map(is_in_form, shown))
    again = section(status(limits=LimitsStatus("USD")), change_settings(home.config, shown), phrases(language))
    assert again == view


def test_the_section_holds_no_secret_and_cannot_redirect_a_key():
    view = section(status(EMPTY), Settings(proxy="http://me:hunter2@proxy:1"), phrases())
    assert b"hunter2" not in msgspec.json.encode(view)
    assert not any(map(is_in_form, ["proxy", "routes.glm.path", "resume.message", "limits"]))


def test_a_task_that_the_user_holds_no_longer_asks_for_money_once_there_is_some():
    view = banner_of(account_view(), state="held", wait="held_user", why="held by you")
    assert (view.title, view.until, view.reason) == ("Held", "Held by you", "")
    assert (view.buttons[0].label, view.buttons[0].is_primary) == ("Resume now", True)


def test_the_banner_says_when_the_last_try_failed():
    assert banner_of(account_view(), since=at(-600)).reason == "Insufficient Balance · last tried 07:00"
