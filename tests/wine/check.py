"""The installer's life under wine, as two users live it. `tests/wine/run` sets it up."""

import csv
import io
import json
import os
import shutil
import ssl
import subprocess
import sys
import time
from contextlib import ExitStack, closing
from decimal import Decimal
from pathlib import Path
from tempfile import TemporaryDirectory

from dsh_gauge.core import VERSION
from dsh_gauge.core.base.home import Home
from dsh_gauge.core.base.language import words_for
from dsh_gauge.core.storage.setup import change_setup
from dsh_gauge.demo.harness import KEY, wait_for
from dsh_gauge.demo.provider import Call, Say, StandIn, refusal
from tests.support.desktop import Desktop
from tests.support.phone import SECRET, Phone
from tests.wine.installed import ENTRY, Installed
from tests.wine.windows import PATIENCE, Screen, Windows, WindowsHarness
from tests.wine.wizards import click_through_installer, click_through_uninstaller

ENVIRONMENT, RUN_KEY = r"HKCU\Environment", r"HKCU\Software\Microsoft\Windows\CurrentVersion\Run"
# This is far longer than a string in NSIS may be.
LONG_PATH = ";".join(rf"%USERPROFILE%\工具\tool-{number}" for number in range(150))
SESSION, TITLE, PROMPT = "session-1", "移植解析器", "请移植解析器"
WINDOW = "^dsh-gauge$"
# These are places in the tray's menu, counted from the bottom.
QUIT, SETTINGS = 0, 1
ZH, EN = words_for("zh"), words_for("en")


def serve_tls(root, *servers):
    """Makes a certificate for `localhost` the only one that wine trusts, and has these servers show it."""
    certificate, key = root / "etc/ssl/certs/ca-certificates.crt", root / "tmp/localhost.key"
    certificate.parent.mkdir(parents=True, exist_ok=True)
    request = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=localhost -addext subjectAltName=DNS:localhost"
    subprocess.run([*request.split(), "-out", certificate, "-keyout", key], check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)
    for server in servers:
        server._server.socket = context.wrap_socket(server._server.socket, server_side=True)


class ChineseUser:
    """Each step builds on the ones before it, and its docstring is what the check prints."""

    def __init__(self, root, installer, screen, stack):
        self.installer, self.screen = installer, screen
        self.provider, self.secure_provider = (stack.enter_context(closing(StandIn())) for _ in range(2))
        self.provider.title = TITLE
        self.phone = stack.enter_context(closing(Phone()))
        serve_tls(root, self.secure_provider, self.phone)
        self.windows = windows = Windows(root, "张三", "zh_CN.UTF-8", "cp936")
        stack.callback(windows.shut_down)
        self.gauge = Installed(windows, windows.profile / "AppData/Local/Programs/dsh-gauge")
        self.other = Installed(windows, self.gauge.folder, Home(windows.profile / "另一个 home"))
        self.path_with_ours = ("REG_EXPAND_SZ", f"{LONG_PATH};{windows.name(self.gauge.program.parent)}")

    def steps(self):
        return (
            *(self.installs, self.runs_commands, self.uses_keyring_and_tls, self.pushes),
            *(self.gets_through_the_night, self.pipes_output, self.shares_files_and_pipe, self.meets_a_frozen_app),
            *(self.presses_ctrl_c, self.sees_start_up_error, self.survives_a_crash, self.upgrades),
            *(self.upgrades_while_the_harness_starts_the_app, self.uninstalls),
        )

    def installs(self):
        """The installer adds the shortcut, the PATH entry and its own entry, and starts the app and its window."""
        windows, gauge = self.windows, self.gauge
        windows.set_value(ENVIRONMENT, "Path", LONG_PATH, "REG_EXPAND_SZ")
        pages = ("welcome", "folder")
        click_through_installer(gauge, self.screen, self.installer, "installer-zh", pages, ZH, gauge.shortcut.exists)
        self.fresh_files = gauge.files()
        assert windows.values(ENVIRONMENT)["Path"] == self.path_with_ours
        assert list(gauge.program.parent.iterdir()) == [gauge.program]
        assert windows.values(ENTRY)["DisplayVersion"] == ("REG_SZ", VERSION)
        assert "LESSER" in (gauge.folder / "licenses/pyside6_essentials/LGPL-3.txt").read_text()
        window = self.screen.wait(WINDOW)
        self.screen.shoot("first-start")
        assert gauge.status()["running"] and gauge.home.patch.exists()
        self.screen.press(window, "ctrl+w")

    def runs_commands(self):
        """The command ignores the user's own Python, and `demo` says why it cannot run."""
        assert VERSION in self.gauge.run("--version", variables={"PYTHONHOME": r"C:\nowhere"})
        assert ZH("error.no_demo_in_installer") in self.gauge.run("demo", code=1)

    def uses_keyring_and_tls(self):
        """An app on a second home reads a balance over TLS with a key from the keyring, and refuses a wrong name."""
        other, wrong_name = self.other, self.secure_provider.origin.replace("http:", "https:")
        for origin in (wrong_name, wrong_name.replace("127.0.0.1", "localhost")):
            other.run("key", "set", "--origin", origin, given=KEY)
        self.windows.start(other.program, "--headless", variables={"DSH_HOME": self.windows.name(other.home.harness)})
        other.until(lambda status: "42.50" in [account["total"] for account in status["accounts"]])
        assert ZH("problem.certificate") in other.run("refresh")
        assert {authorization for _, authorization in self.secure_provider.reads} == {f"Bearer {KEY}"}

    def pushes(self):
        """A push arrives over TLS, from a child that has no console window."""
        gauge, phone = self.gauge, self.phone
        gauge.run("push", "add", given=f"jsons://{phone.host.replace('127.0.0.1', 'localhost')}/{SECRET}")
        phone.answers.clear()
        test = self.windows.start(*gauge.command, "push", "test")
        wait_for(lambda: phone.tries, PATIENCE)
        assert set(gauge.inside("children", str(gauge.pid()))) == {"pythonw.exe"}
        phone.answers.set()
        assert test.wait(PATIENCE) == 0 and phone.titles == [ZH("push.test_title")]

    def gets_through_the_night(self):
        """A task in the real Harness waits out an outage and an empty account, and the tray and window show it."""
        gauge, provider, screen = self.gauge, self.provider, self.screen

        def spend_the_rest(_):
            provider.balance = Decimal(0)
            return Call("glob", {"pattern": "*.txt"})

        replies = iter([spend_the_rest, lambda _: Say("完成")])
        provider.script = lambda request: next(replies)(request)
        self.harness = harness = WindowsHarness(self.windows, gauge.home.harness, provider.origin).start()
        (harness.workspace / "解析器.txt").touch()
        gauge.until(lambda status: status["harnesses"] and status["accounts"] and status["accounts"][0]["total"])
        provider.outage = refusal(503, "Service unavailable")
        harness.do("prompt", harness.create(SESSION), text=PROMPT)
        gauge.task(session=SESSION, kind="outage")
        provider.outage = None
        gauge.task(session=SESSION, kind="balance", wait="top_up")

        screen.click_tray_icon()
        window = screen.wait(WINDOW)
        for number, page in reversed(list(enumerate(("overview", "settings", "history"), 1))):
            screen.press(window, f"ctrl+{number}")
            screen.shoot(f"window-{page}", window)
        screen.press(window, "ctrl+w")
        wait_for(lambda: not screen.find(WINDOW))
        screen.open_tray_menu("tray-menu")
        provider.balance = Decimal("-0.01")
        gauge.run("refresh")  # The menu changes while it is open, and must still take the click.
        screen.click_menu_item(SETTINGS)
        screen.press(screen.wait(WINDOW), "ctrl+w")
        wait_for(lambda: not screen.find(WINDOW))

        provider.balance = Decimal(20)
        gauge.until(lambda status: not status["tasks"])
        harness.do("idle", SESSION)
        _, last = (request for request in provider.requests if not request.refused)
        assert last.texts.count(PROMPT) == 1 and "解析器.txt" in "".join(last.new_texts)
        endings = [
            event["data"]["reason"]["kind"] for event in harness.do("events", SESSION) if event["type"] == "turn/end"
        ]
        assert endings == ["completed"]
        wait_for(lambda: len(self.phone.pushes) > 1, PATIENCE)

    def pipes_output(self):
        """Text, JSON and CSV are whole under code page 936, and `doctor` finds no fault."""
        gauge = self.gauge
        status, doctor = gauge.run("status"), gauge.run("doctor")
        assert "￥20.00" in status and "?" not in status + doctor, status + doctor
        for topic in ("keyring", "tray", "awake", "push", "harness"):
            assert f"√ {ZH(f'topic.{topic}')}" in doctor, doctor
        history = gauge.run("history", "--json")
        titles = {event["title"] for event in json.loads(history)["events"]}
        rows = csv.DictReader(io.StringIO(gauge.run("history", "--csv")))
        assert history.isascii() and titles & {TITLE, PROMPT}
        assert {row["title"] for row in rows if row["type"] == "event"} == titles

    def shares_files_and_pipe(self):
        """A save waits for a reader, and eight clients at once are all answered."""
        assert self.gauge.inside("save_while_read", self.windows.profile / "busy.txt") == "new"
        assert self.gauge.inside("ask_at_once", "8", "200") == 200

    def meets_a_frozen_app(self):
        """With the app frozen, commands give up and say so, and a window still opens and closes."""
        [app], screen = self.app_processes(), self.screen
        app.suspend()
        for _ in range(2):  # The first takes the pipe's free end, and the second finds none.
            assert ZH("error.not_answering") in self.gauge.run("status", code=1)
        window = self.windows.start(*self.gauge.command, "window", "--foreground")
        screen.shoot("window-frozen-app", screen.wait(WINDOW))
        screen.press(screen.wait(WINDOW), "ctrl+w")
        assert window.wait(PATIENCE) == 0
        app.resume()
        self.gauge.until(lambda status: status["harnesses"])

    def app_processes(self):
        found = self.windows.processes("pythonw.exe", "dsh_gauge.tray")
        return [process for process in found if "--foreground" not in process.info["cmdline"]]

    def presses_ctrl_c(self):
        """Ctrl+C ends an app whose tray is idle."""
        change_setup(home := Home(self.windows.profile / "console"), welcomed=True)
        assert self.gauge.inside("press_ctrl_c", self.gauge.program, home.harness) == 0
        assert not home.endpoint.exists()

    def sees_start_up_error(self):
        """An app with no console shows why it cannot start."""
        (home := self.windows.profile / "blocked").mkdir()
        (home / "gauge").write_text("A file is in the folder's place.")
        self.windows.run("start", self.gauge.folder / "runtime/pythonw.exe", "-m", "dsh_gauge.tray", "--home", home)
        box = self.screen.wait(WINDOW)
        self.screen.shoot("start-up-error", box)
        assert self.windows.name(home / "gauge") in "".join(self.gauge.inside("dialog_texts"))
        self.screen.press(box, "Return")
        wait_for(lambda: not self.windows.processes("blocked"))

    def survives_a_crash(self):
        """The Harness starts a killed app again, with no key in its environment and with all that it needs."""
        gauge, pushes = self.gauge, len(self.phone.pushes)
        [app] = self.app_processes()
        app.kill()
        wait_for(lambda: self.windows.processes("--by-harness"), PATIENCE)
        status = gauge.until(lambda status: status["running"] and status["harnesses"] and status)
        variables = gauge.inside("variables", str(gauge.pid()))
        assert "USERPROFILE" in variables and KEY not in json.dumps(variables)
        assert status["language"] == "zh" and not status["problems"]
        gauge.run("push", "test")
        assert len(self.phone.pushes) > pushes

    def upgrades(self):
        """An upgrade stops the app, a frozen one, the window and a script, leaves no stale file, and restarts both."""
        windows, gauge, screen = self.windows, self.gauge, self.screen
        self.provider.balance, self.provider.script = Decimal(0), lambda _: Say("测试已添加")
        self.harness.do("prompt", SESSION, text="再加上测试")
        gauge.task(session=SESSION, wait="top_up")
        script = windows.start(*gauge.command, "wait")
        gauge.run("window")
        screen.wait(WINDOW)
        # The older version had a file that the newer one lacks, and the user has put one of their own beside it.
        (gauge.folder / "runtime/old.dll").touch()
        listing = gauge.folder / "dsh-gauge-files.txt"
        listing.write_bytes("runtime\\old.dll\r\n".encode("utf-16-le") + listing.read_bytes())
        (gauge.folder / "笔记.txt").touch()
        assert script.poll() is None
        old_apps = set(self.app_processes())
        gauge.inside("freeze", str(self.other.pid()))

        def has_restarted():
            return len(set(self.app_processes()) - old_apps) == 2

        click_through_installer(gauge, screen, self.installer, "upgrade-zh", ["welcome"], ZH, has_restarted)
        assert script.poll() is not None and not screen.find(WINDOW)
        assert gauge.files() == self.fresh_files | {Path("笔记.txt")}
        assert windows.values(ENVIRONMENT)["Path"] == self.path_with_ours
        self.other.until(lambda status: status["running"])
        assert windows.processes("pythonw.exe", "另一个 home", "--headless")
        gauge.until(lambda status: status["harnesses"])
        self.provider.balance = Decimal(20)
        gauge.until(lambda status: not status["tasks"])
        self.harness.do("idle", SESSION)
        last = self.provider.requests[-1]
        assert not last.refused and last.texts.count("再加上测试") == 1

    def upgrades_while_the_harness_starts_the_app(self):
        """A silent upgrade succeeds while the Harness tries to start a crashed app, which then comes back."""
        gauge = self.gauge
        [app] = self.windows.processes("pythonw.exe", self.windows.name(gauge.home.harness))
        app.kill()
        self.windows.run(self.installer, "/S")
        assert gauge.files() == self.fresh_files | {Path("笔记.txt")}
        gauge.until(lambda status: status["running"] and status["harnesses"])
        self.other.until(lambda status: status["running"])

    def uninstalls(self):
        """The uninstaller clears both homes, the keyring and PATH, and keeps the data and the user's own file."""
        windows, gauge, screen = self.windows, self.gauge, self.screen
        gauge.run("autostart", "on")
        assert "pythonw.exe" in windows.values(RUN_KEY)["dsh-gauge"][1]
        assert "dsh-gauge" in windows.run("reg", "query", r"HKCU\Software\Wine\Credential Manager", "/s")
        click_through_uninstaller(gauge, screen, "uninstaller-zh")
        assert gauge.files() == {Path("笔记.txt")} and not windows.processes("dsh_gauge")
        assert windows.values(ENVIRONMENT)["Path"] == ("REG_EXPAND_SZ", LONG_PATH)
        assert "dsh-gauge" not in windows.values(RUN_KEY)
        assert "dsh-gauge" not in windows.run("reg", "query", r"HKCU\Software\Wine\Credential Manager", "/s")
        for home in (gauge.home, self.other.home):
            assert home.database.exists() and not home.patch.exists() and not home.start_order.exists()
            assert "Traceback" not in home.log.read_text(), home.log.read_text()
        self.harness.turn(SESSION, "还在吗")
        assert "还在吗" in self.provider.requests[-1].new_texts


class EnglishUser:
    def __init__(self, root, installer, screen, stack):
        self.installer, self.screen = installer, screen
        self.windows = Windows(root, "Test User", "C.UTF-8", "cp437")
        stack.callback(self.windows.shut_down)

    def steps(self):
        return self.installs_and_quits, self.works_silently

    def installs_and_quits(self):
        """In English too it installs, starts from the Start menu, quits from the tray, and leaves nothing behind."""
        windows, screen = self.windows, self.screen
        gauge = Installed(windows, windows.profile / "AppData/Local/Programs/dsh-gauge")
        pages = ("welcome", "folder")
        click_through_installer(gauge, screen, self.installer, "installer-en", pages, EN, gauge.shortcut.exists)
        screen.wait(WINDOW)
        screen.open_tray_menu("tray-menu-en")
        screen.click_menu_item(QUIT)
        wait_for(lambda: not windows.processes("dsh_gauge"))
        assert EN("cli.stored") in windows.run("cmd", "/c", "dsh-gauge", "status")
        windows.run("start", gauge.shortcut)
        gauge.until(lambda status: status["running"])
        click_through_uninstaller(gauge, screen, "uninstaller-en")
        assert not gauge.folder.exists() and "Path" not in windows.values(ENVIRONMENT)

    def works_silently(self):
        """Silently: the chosen folder's files are spared, a file in use fails an upgrade, and a purge is whole."""
        windows = self.windows
        (theirs := windows.drive / "Tools/bin/dsh-gauge.exe").parent.mkdir(parents=True)
        theirs.write_text("The user's own.")
        windows.run(self.installer, "/S", r"/D=C:\Tools")
        gauge = Installed(windows, windows.drive / "Tools/dsh-gauge")
        assert not gauge.status()["running"] and gauge.home.database.exists()
        files, held = gauge.files(), gauge.folder / "licenses/README.txt"
        holder = windows.start("cmd", "/c", "cmd", f">>{windows.name(held)}", stdin=subprocess.PIPE)
        wait_for(lambda: "Microsoft Windows" in held.read_text(), PATIENCE)
        windows.run(self.installer, "/S", code=2)
        holder.communicate(b"exit\n", PATIENCE)
        windows.run(self.installer, "/S")
        assert gauge.files() == files
        windows.run(gauge.folder / "uninstall.exe", "/S", "/PURGE")
        gauge.wait_until_removed()
        assert theirs.read_text() == "The user's own."
        assert not gauge.folder.exists() and not gauge.home.folder.exists()


def main(root, built, screenshots):
    installer, screen = Path(shutil.copy(built, root / "tmp")), Screen(screenshots)
    with TemporaryDirectory() as folder, closing(Desktop(folder, os.environ.__setitem__)) as desktop:
        desktop.with_display().run("openbox")
        wait_for(lambda: not subprocess.run(["xdotool", "get_desktop"], capture_output=True).returncode)
        desktop.run("trayer", "--edge", "bottom", "--align", "right", "--widthtype", "pixel", "--width", "24")
        for user in (ChineseUser, EnglishUser):
            with ExitStack() as stack:
                for step in user(root, installer, screen, stack).steps():
                    began = time.monotonic()
                    try:
                        step()
                    except BaseException:
                        screen.shoot("failure")
                        raise
                    print(f"ok {time.monotonic() - began:4.0f} s  {step.__doc__}", flush=True)
    print(f"The screenshots are in {screenshots}.")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
