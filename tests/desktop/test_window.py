"""The window, driven by keyboard and mouse against the running app."""

import base64
import socket
from decimal import Decimal

import pytest
from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QAccessible, QShortcut
from PySide6.QtWidgets import QAbstractButton, QComboBox, QLabel, QLineEdit, QPlainTextEdit, QTableView, QWidget

from dsh_gauge.core.settings import Settings
from dsh_gauge.core.settings.file import load_settings
from dsh_gauge.core.settings.schema import as_table
from dsh_gauge.core.storage.keys import read_secret
from dsh_gauge.core.tasks.facts import Place
from dsh_gauge.demo.harness import KEY
from dsh_gauge.demo.provider import Page
from dsh_gauge.tray.window.main_window import PAGES, MainWindow
from tests.support.user import User
from tests.support.wire import deepseek_harness, park


@pytest.fixture
def user(qtbot, app, monkeypatch):
    monkeypatch.setenv("DISPLAY", ":4711")  # A window is on a desktop, whichever display the tests gave it.
    window = MainWindow(app.home)
    qtbot.addWidget(window)
    with qtbot.waitExposed(window):
        window.show()
    user = User(qtbot, window)
    user.until(lambda: window.status)
    return user


def test_the_first_start_says_what_was_done_and_offers_the_next_steps(user, app, provider, tmp_path):
    user.sees("The Harness plugin was installed. No Harness is connected.")
    user.sees("No account yet. Start the Harness")
    user.press("Start at login")
    assert (tmp_path / ".config/autostart/dsh-gauge.desktop").exists()
    user.press("Add an API key…")
    user.until(lambda: getattr(user.window.focusWidget(), "accessibleName", str)() == "API key")
    assert user.input("API key").echoMode() == QLineEdit.EchoMode.Password
    deepseek_harness(app, provider)
    user.open("overview").sees("was installed. Harness connected: web")


def test_an_old_plugin_is_offered_for_import(user, app):
    (profile := app.home.harness / "profiles/web").mkdir(parents=True)
    (profile / "cordis.patch.yml").write_text(
        "- id: quota-autoresume\n  config: {resetHours: [6, 18], maxAttempts: x}\n"
    )
    app.call("reload")
    user.press("Import")
    user.sees("Imported settings: resume.reset_hours")
    assert "Skipped: resume.max_attempts" in user.text() and load_settings(app.home.config).resume.reset_hours == (
        6,
        18,
    )
    user.until(lambda: "Found quota-autoresume" not in user.text())


def test_the_overview_is_live_and_its_buttons_act_on_the_chosen_task(user, app, provider):
    harness = deepseek_harness(app, provider)
    user.sees("¥42.50 recharge + ¥0.00 bonus")
    provider.balance = Decimal(0)
    user.press("Refresh")
    user.sees("Top up DeepSeek…")
    park(app, "a", "b")
    user.sees("Out of money · 2 tasks waiting")
    assert user.cells()[0][:3] == ["Port the parser", "Waiting", "Out of money · goes on after top-up"]
    user.press("Hold")
    user.sees("1 task waiting")
    user.press("Resume")
    user.until(lambda: harness.wakes)
    user.press("Cancel task")
    user.sees("You called it off")
    assert [task.session for task in app.status().tasks] == sorted({"a", "b"} - {harness.wakes[0]})
    assert [row[1] for row in user.cells()] == ["Waiting", "Stopped"]


def test_it_survives_a_restart_of_the_app(user, app, provider):
    deepseek_harness(app, provider)
    user.sees("All good")
    app.stop(kill=True)
    user.sees("dsh-gauge is not running")
    assert "¥42.50" in user.text()
    provider.balance = Decimal(1)
    deepseek_harness(app.start(), provider)
    user.sees("DeepSeek is running low")


def test_200_hostile_tasks_show_as_plain_short_text_without_a_widget_each(user, app):
    widgets = len(user.window.findChildren(QWidget))
    hostile = "<img src=x> R&D\n" + "w" * 5000
    park(app, *map(str, range(200)), error=f"Insufficient Balance {hostile}", place=Place("web", title=hostile))
    user.until(lambda: user.visible(QTableView) and len(user.cells()) == 200)
    assert user.cells()[0][0].startswith("<img src=x> R&D www") and len(user.cells()[0][0]) == 200
    assert "&lt;img" in user.visible(QTableView)[0].model().index(0, 0).data(Qt.ItemDataRole.ToolTipRole)
    assert {label.textFormat() for label in user.visible(QLabel)} == {Qt.TextFormat.PlainText}
    assert max(len(label.text()) for label in user.visible(QLabel)) < 400
    assert len(user.window.findChildren(QWidget)) == widgets and user.window.width() == 820


def test_every_setting_has_a_field_and_typed_values_are_saved(user, app):
    app.home.config.write_text("# mine\n")
    user.open("settings").press("Advanced")
    assert user.window.pages["settings"].fields.keys() == as_table(Settings()).keys()
    user.type("Low at CNY", "¥３，６０")
    assert [user.input(f"Low at {code}").text() for code in ("USD", "EUR")] == ["0.5", "0.429"]
    user.type("Plan reset hours", "7，19")
    assert "Next reset: 07:00" in user.text() or "Next reset: 19:00" in user.text()
    user.type("Quota patterns", "E77\n")
    user.type("Paste an error to see how it would be treated", "fault e77")
    user.sees("one of your own patterns")
    user.press("Resume waiting tasks automatically")
    user.press("Add a route")
    user.until(lambda: "Remove" in user.text().split("Relays")[1])
    user.qtbot.wait(10)
    user.type("Route name", "my-relay")
    user.choose("Provider", "GLM")
    user.press("Save")
    user.sees("Saved.")
    saved = load_settings(app.home.config)
    assert saved.balance.low == {"CNY": Decimal("3.6"), "USD": Decimal("0.5"), "EUR": Decimal("0.429")}
    assert (saved.resume.reset_hours, saved.resume.patterns, saved.routes["my-relay"].provider) == (
        (7, 19),
        ("E77",),
        "zhipu",
    )
    assert app.home.config.read_text().startswith("# mine") and "guard" not in app.home.config.read_text()
    assert not app.status().auto_resume


@pytest.mark.parametrize(
    ("name", "key", "typed", "said"),
    [
        ("Low at USD", "balance.low.USD", "1,500", "ambiguous"),
        ("Low at CNY", "balance.low.CNY", "0.1", "must be above critical"),
        ("Proxy", "proxy", "yes", "system, direct"),
    ],
)
def test_an_error_stands_beside_its_field_and_nothing_is_saved(user, app, name, key, typed, said):
    user.open("settings").press("Advanced")
    user.type(name, typed)
    user.press("Save")
    error = user.window.pages["settings"].fields[key].error
    assert error.isVisible() and said in error.text() and user.input(name).text() == typed
    assert not app.home.config.exists()


def test_the_language_changes_at_once_and_edits_made_elsewhere_show(user, app):
    user.open("settings").choose("Language", "简体中文")
    user.press("Save")
    user.sees("告急阈值")
    app.run("config", "set", "resume.enabled", "off")
    user.until(lambda: not user.window.pages["settings"].fields["resume.enabled"].get())
    user.open("overview").sees("正在等待 Harness")


def test_with_a_bad_value_in_the_file_the_good_ones_show_and_save_mends_it(user, app):
    app.home.config.write_text('notifications = "x"\n[balance]\nlow = {CNY = 30}\n')
    user.open("settings").sees("line 1: notifications")
    assert user.input("Low at CNY").text() == "30"
    user.press("Save")
    user.sees("Saved.")
    assert load_settings(app.home.config).balance.low["CNY"] == 30


def test_typed_settings_survive_a_change_of_language_and_closing_asks_first(user, app):
    user.open("settings").type("Low at CNY", "9")
    app.run("config", "set", "language", "zh")
    user.until(lambda: user.window.status.language == "zh")
    assert user.input("Low at CNY").text() == "9"
    QTimer.singleShot(0, lambda: user.press("Go back"))
    next(key for key in user.window.findChildren(QShortcut) if key.key().toString() == "Ctrl+W").activated.emit()
    assert user.window.isVisible()
    app.run("uninstall")
    user.until(lambda: not user.window.isVisible())


def test_a_key_is_tested_and_goes_to_the_keyring(desktop, user, app, provider):
    desktop.with_keyring()
    user.open("settings").type("Sent only to", provider.origin)
    user.type("API key", f" {KEY}\n")
    user.press("Test")
    user.sees("The key works: ¥42.50 left.")
    user.press("Save")
    user.sees("is in the system keyring")
    assert user.input("API key").text() == ""
    provider.pages["/user/balance"] = Page(401, {})
    user.press("Test")
    user.sees("refused the key")
    assert set(provider.reads) == {("/user/balance", f"Bearer {KEY}")}
    desktop.lock_keyring()
    user.press("Test")
    user.sees("keyring is locked")


def test_the_window_does_not_wait_for_the_network(user, provider):
    provider.read_delay = 60
    user.open("settings").type("Sent only to", provider.origin)
    user.type("API key", KEY)
    user.press("Test")
    user.until(lambda: provider.reads)
    assert "Reading…" in user.text()
    user.open("overview").sees("Waiting for the Harness")


def test_history_shows_readings_marks_events_and_spend(user, app, provider):
    provider.balance = Decimal(0)
    harness = deepseek_harness(app, provider)
    park(app, "s")
    provider.balance = Decimal(20)
    app.refresh()
    user.until(lambda: harness.wakes)
    harness.reply(model="deepseek-v4-pro", title="Port", usage={"output": 100_000})
    harness.finish(woken=1)
    app.refresh()
    page = user.open("history").window.pages["history"]
    user.until(lambda: len(page.chart.marks) == 3 and page.tables[2].model().rowCount())
    assert {mark.kind for mark in page.chart.marks} == {"stop", "top_up", "resumed"} and page.chart.series.points[-1][
        1
    ] == 20
    assert [row[1] for row in user.cells()] == ["Resumed", "Topped up", "Waiting: out of money"]
    assert page.tables[2].model().index(0, 1).data() in ("≈ ¥1.35", "≈ ¥2.70")
    assert not page.chart.grab().isNull()


@pytest.mark.parametrize("page", PAGES)
def test_every_control_has_a_name_and_is_reached_with_tab(user, app, provider, page):
    deepseek_harness(app, provider)
    park(app, "s", error="Weekly limit reached")
    user.until(lambda: user.window.status.tasks)
    user.open(page)
    if page == "settings":
        user.press("Advanced")
    kinds = (QAbstractButton, QLineEdit, QPlainTextEdit, QComboBox, QTableView)
    controls = {widget for kind in kinds for widget in user.visible(kind) if widget.isEnabled()}
    reached = set()
    for _ in range(len(controls) + 10):
        user.window.focusNextChild()
        reached.add(user.window.focusWidget())
    assert controls and controls <= reached
    for control in controls:
        assert control.accessibleName() or QAccessible.queryAccessibleInterface(control).text(QAccessible.Text.Name)


def test_a_proxys_password_goes_to_the_keyring_and_from_there_to_the_proxy(desktop, gauge, provider, request):
    desktop.with_keyring()
    user = request.getfixturevalue("user")
    gauge.run("key", "set", "--origin", provider.origin, input=KEY)
    with socket.create_server(("127.0.0.1", 0)) as proxy:
        host = f"127.0.0.1:{proxy.getsockname()[1]}"
        user.open("settings").press("Advanced")
        user.type("Proxy", f"ann:hunter2@{host}")
        user.press("Save")
        user.sees("Saved.")
        assert user.input("Proxy").text() == f"http://ann@{host}"
        gauge.restart()
        proxy.settimeout(30)
        heard = b""
        while base64.b64encode(b"ann:hunter2") not in heard:
            with proxy.accept()[0] as connection:
                heard = connection.recv(4096)
    assert not any(b"hunter2" in path.read_bytes() for path in gauge.home.harness.rglob("*") if path.is_file())
    gauge.run("config", "set", "proxy", "bo:swordfish@127.0.0.1:9")
    assert "swordfish" in read_secret(gauge.home, "proxy") and "swordfish" not in gauge.home.config.read_text()
    gauge.run("uninstall")
    assert read_secret(gauge.home, "proxy") is None


def test_with_no_keyring_a_proxys_password_is_refused_and_one_in_the_file_stays_there_alone(user, app):
    user.open("settings").press("Advanced")
    user.type("Proxy", "http://ann:hunter2@127.0.0.1:9")
    user.press("Save")
    user.sees("no system keyring for the proxy's password")
    assert not app.home.config.exists()
    assert "hunter2" not in app.run("config", "set", "proxy", "http://ann:hunter2@127.0.0.1:9")
    files = [path for path in app.home.harness.rglob("*") if path.is_file() and b"hunter2" in path.read_bytes()]
    assert files == [app.home.config]


def test_quit_closes_the_window(user, app):
    app.run("quit")
    user.until(lambda: not user.window.isVisible())
