"""The icon, tooltip, menu and notifications, as functions of the status."""

import re
import string

import pytest
from msgspec.structs import replace

from dsh_gauge.core.base.home import PACKAGE
from dsh_gauge.core.base.language import catalogue
from dsh_gauge.core.base.text import closing_words
from dsh_gauge.core.providers.readings import Window
from dsh_gauge.core.views.account_status import Estimate
from dsh_gauge.core.views.menu import Action, build_menu
from dsh_gauge.tray.icon.drawing import draw_icon
from dsh_gauge.tray.icon.look import SIZES, Look, look, tooltip
from dsh_gauge.tray.icon.presenter import Presenter
from tests.support.facts import account_view, at, phrases, session_view, status, task_view

EMPTY = account_view("critical", "0.18")
PLAN = account_view(
    "critical",
    id="b",
    name="GLM",
    currency=None,
    total=None,
    wallets=(),
    in_use=False,
    windows=(Window(300, 0, at(4320)), Window(10080, 70, at(90_000))),
)


def test_the_menu_leads_with_the_fix():
    menu = build_menu(status(EMPTY, PLAN, tasks=[task_view("a"), task_view("b", title="")]), phrases())
    assert [item.label for item in menu] == [
        "Out of money · 2 tasks waiting", "Top up DeepSeek…", "",
        "DeepSeek  ¥0.18 · just now", "GLM  5 h: 0% left, resets 08:12 · week: 70% left", "",
        "Port the parser · Waiting · goes on after top-up", "b · Waiting · goes on after top-up", "",
        "Resume now (2)", "Pause all", "Resume automatically", "",
        "Refresh", "Settings…", "Quit",
    ]  # fmt: skip
    assert menu[1].action == Action("top_up", "a") and menu[11].checked
    assert [item.action for item in menu[6].children] == [
        Action(name, "a") for name in ("open", "resume", "hold", "forget")
    ]


def test_a_failure_or_a_question_is_never_all_good():
    for state, text, tally in (
        ("failed", "A task failed", "1 failed"),
        ("needs_you", "A task needs you", "1 needs you"),
    ):
        morning = status(account_view(), sessions=[session_view(state=state), session_view("t", "finished")])
        first, fix, *_ = build_menu(morning, phrases())
        assert (first.label, fix.action) == (text, Action("open", "s"))
        assert look(morning).badge == "attention" and tally in tooltip(morning, phrases())


def test_a_problem_of_the_apps_own_is_never_all_good():
    assert (
        phrases().headline(status(account_view(), problems=("prices.toml is broken",))).text
        == "dsh-gauge needs attention"
    )


def test_a_finished_task_leaves_the_menu_once_the_user_has_looked():
    done = [session_view(state="finished", detail="All tests pass.")]
    line = "Port the parser · Finished · All tests pass."
    assert line in [item.label for item in build_menu(status(sessions=done, looked_at=at(-1)), phrases())]
    assert line not in [item.label for item in build_menu(status(sessions=done, looked_at=at(1)), phrases())]


def test_resume_now_is_always_there_and_disabled_when_nothing_waits():
    menu = build_menu(status(account_view(), tasks=[task_view(state="held", wait="held_fork")]), phrases("zh"))
    assert [item.action for item in menu if item.label == "立即续跑"] == [None]


def test_pause_all_can_be_undone_from_the_menu():
    menu = build_menu(status(account_view(), tasks=[task_view(state="held", wait="held_user")]), phrases())
    assert [item.action for item in menu if item.label == "Resume held (1)"] == [Action("resume_held")]


def test_all_good_says_how_much_was_done():
    sessions = [session_view("a", "finished"), session_view("b", "finished"), session_view("c")]
    assert phrases().headline(status(account_view(), sessions=sessions)).text == "All good · 2 finished · 1 running"


@pytest.mark.parametrize(
    ("reply", "shown"),
    [
        ("## Summary\nI looked at the **runner**.\n\n- `3` tests still FAIL.\n", "3 tests still FAIL."),
        ("word " * 100 + "It failed.", "…" + ("word " * 100 + "It failed.")[-199:]),
    ],
)
def test_a_finished_task_shows_how_its_reply_ended(reply, shown):
    assert closing_words(reply) == shown


def test_with_200_tasks_and_long_titles_the_menu_stays_short():
    tasks = [task_view(str(number), title="<b>x</b>\n" * 600) for number in range(200)]
    labels = [item.label for item in build_menu(status(EMPTY, tasks=tasks), phrases())]
    assert len(labels) <= 22 and "and 192 more…" in labels
    assert all(len(label) <= 80 and "\n" not in label for label in labels)


def test_the_tooltip_says_what_is_left_for_how_long_and_what_is_parked():
    low = account_view("low", "1.20", estimate=Estimate(0, 0, 0, 7, 480, 20))
    assert (
        tooltip(status(low, tasks=[task_view()] * 2), phrases())
        == "DeepSeek ¥1.20 · about 8 min left · 2 tasks waiting"
    )
    assert tooltip(status(account_view(stale=True)), phrases(now=at(300))) == "DeepSeek ¥42.50 · 5 min ago"
    assert tooltip(status(account_view("unknown")), phrases("zh")) == "DeepSeek 未知"


def test_the_tooltip_names_every_account_in_use_that_is_out():
    both = status(account_view(id="c", name="Moonshot"), EMPTY, replace(PLAN, in_use=True), tasks=[task_view()])
    assert tooltip(both, phrases()) == "DeepSeek ¥0.18 · GLM 0% left · 1 task waiting"
    assert tooltip(status(EMPTY, PLAN), phrases()) == "DeepSeek ¥0.18"
    many = tooltip(status(*(replace(EMPTY, id=str(number)) for number in range(20)), tasks=[task_view()]), phrases())
    assert len(many) <= 120 and many.endswith("… · 1 task waiting")


def test_the_icon_follows_the_worst_account_in_use():
    assert look(status(account_view(), PLAN)) == Look("ok", 6)
    assert look(status(account_view(), account_view("low", stale=True, fill=0.2), tasks=[task_view()])) == Look(
        "low", 2, True, "paused"
    )
    assert look(status()) == Look("unknown")


@pytest.mark.parametrize("size", SIZES)
def test_every_look_differs_without_its_colour(size):
    looks = [
        Look("ok", 8),
        Look("ok", 3),
        Look("low", 2),
        Look("critical"),
        Look("unknown"),
        Look("ok", 8, faded=True),
        Look("critical", badge="paused"),
        Look("critical", badge="attention"),
    ]
    assert len({draw_icon(one, size).getchannel("A").tobytes() for one in looks}) == len(looks)


def test_the_tray_is_redrawn_only_on_change():
    calls = []

    class Recorder:
        def set_icon(self, _):
            calls.append("icon")

        def set_tooltip(self, _):
            calls.append("tooltip")

        def set_menu(self, _):
            calls.append("menu")

        def post(self, work, delay):
            pass

    presenter = Presenter(Recorder(), status(account_view()))
    presenter.show(status(account_view()))
    presenter.show(status(account_view(total="42.40")))
    assert calls == ["icon", "tooltip", "menu", "tooltip", "menu"]


def sentences(language):
    return {f"{name}.{key}": text for name, section in catalogue(language).items() for key, text in section.items()}


def test_both_languages_have_every_sentence_with_the_same_placeholders():
    def placeholders(entry):
        text = entry["other"] if isinstance(entry, dict) else entry
        return {name.split(".")[0] for _, name, _, _ in string.Formatter().parse(text) if name}

    english, chinese = ({key: placeholders(entry) for key, entry in sentences(code).items()} for code in ("en", "zh"))
    assert english == chinese


def test_every_sentence_that_the_source_names_exists():
    source = "".join(
        path.read_text("utf-8")
        for part in ("core", "tray", "demo")
        for path in (PACKAGE / part).resolve().rglob("*.py")
    )
    named = set(re.findall(r'(?:words|say|self)(?:\(\))?\(\s*"(\w+\.\w+)"', source))
    named |= {f"error.{key}" for key in re.findall(r'(?:GaugeError|refuse)\(\s*"(\w+)"', source)}
    named |= {f"problem.{key}" for key in re.findall(r'(?:Unreadable|Problem)\("(\w+)"', source)}
    assert len(named) > 150 and named - sentences("en").keys() == set()
