"""A fresh Windows account under wine, its screen, and the real Windows Harness in it."""

import os
import shutil
import subprocess
import time
from pathlib import Path, PureWindowsPath
from tempfile import TemporaryFile

import psutil

from dsh_gauge.core.base.home import PACKAGE
from dsh_gauge.demo.harness import Harness, wait_for

PATIENCE = 180
TRAY_ICON, MENU_ITEM_HEIGHT = (1268, 888), 17
# Wine has none of these fonts, and Qt and NSIS ask for them by name.
FONTS = ("SimSun", "宋体", "Microsoft YaHei UI", "Segoe UI", "Tahoma", "MS Shell Dlg", "MS Shell Dlg 2")


class Windows:
    """`root` is the Debian that has wine. Every path that a method takes or gives is a path outside it."""

    def __init__(self, root, user, locale, code_page):
        self.root, self.code_page = root, code_page
        shutil.rmtree(account := root / "home" / user, ignore_errors=True)
        account.mkdir()
        self.drive = account / ".wine/drive_c"
        self.profile = self.drive / "users" / user
        self._environment = {
            "PATH": "/usr/sbin:/usr/bin",
            "HOME": f"/home/{user}",
            "USER": user,
            "LANG": locale,
            "DISPLAY": os.environ["DISPLAY"],
            "WINEDEBUG": "-all",
            "WINEDLLOVERRIDES": "mscoree,mshtml,winemenubuilder.exe=",
        }
        self.run("winecfg", "-v", "win10")
        for font in FONTS:
            self.set_value(r"HKCU\Software\Wine\Fonts\Replacements", font, "WenQuanYi Micro Hei")
        self.shut_down()
        self.start("cmd", stdin=subprocess.PIPE)  # This keeps wine's services up between commands.

    def name(self, path):
        """What Windows calls a path."""
        if path.is_relative_to(self.drive):
            return str(PureWindowsPath("C:/", path.relative_to(self.drive)))
        return str(PureWindowsPath("Z:/", path.relative_to(self.root)))

    def start(self, *command, variables=None, **options):
        words = [self.name(word) if isinstance(word, Path) else word for word in command]
        quiet = {"stdin": subprocess.DEVNULL, "stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        return subprocess.Popen(
            ["chroot", self.root, "/usr/lib/wine/wine64", *words],
            env=self._environment | (variables or {}),
            **quiet | options,
        )

    def run(self, *command, given="", code=0, variables=None):
        """Returns the output as PowerShell would read it. It goes to a file, as wine's services keep a pipe open."""
        with TemporaryFile() as output:
            process = self.start(*command, variables=variables, stdin=subprocess.PIPE, stdout=output, stderr=output)
            process.communicate(given.encode(), PATIENCE)
            output.seek(0)
            text = output.read().decode(self.code_page).replace("\r\n", "\n")
        assert process.returncode == code, f"{command} ended with {process.returncode}:\n{text}"
        return text

    def set_value(self, key, name, value, kind="REG_SZ"):
        self.run("reg", "add", key, "/v", name, "/t", kind, "/d", value, "/f")

    def values(self, key):
        """The type and the data of each value under a key, by name."""
        rows = (line.split("    ", 3) for line in self.run("reg", "query", key).splitlines())
        return {row[1]: (row[2], row[3]) for row in rows if len(row) == 4}

    def processes(self, *words):
        """Those whose command line has all of these words. They are Linux processes too."""
        return [
            process
            for process in psutil.process_iter(["cmdline"])
            if all(word in " ".join(process.info["cmdline"] or ()) for word in words)
        ]

    def shut_down(self):
        for option in ("-k", "-w"):
            subprocess.run(["chroot", self.root, "/usr/lib/wine/wineserver64", option], env=self._environment)


class Screen:
    def __init__(self, folder):
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir()
        self._folder = folder

    def find(self, title):
        command = ["xdotool", "search", "--onlyvisible", "--name", title]
        return next(iter(subprocess.run(command, capture_output=True, text=True).stdout.split()), None)

    def wait(self, title):
        return wait_for(lambda: self.find(title), PATIENCE, 0.2)

    def do(self, *arguments):
        subprocess.run(["xdotool", *map(str, arguments)], check=True)

    def press(self, window, *keys):
        self.do("windowactivate", "--sync", window, "key", "--delay", 300, *keys)

    def click_tray_icon(self, button=1):
        self.do("mousemove", *TRAY_ICON, "click", button)

    def open_tray_menu(self, name):
        self.click_tray_icon(3)
        self.shoot(name)

    def click_menu_item(self, from_bottom):
        self.do("mousemove_relative", "--", -60, -12 - from_bottom * MENU_ITEM_HEIGHT, "sleep", 0.5, "click", 1)

    def shoot(self, name, window="root"):
        time.sleep(2)  # Nothing tells when wine has finished painting.
        subprocess.run(["import", "-frame", "-window", window, self._folder / f"{name}.png"], check=True)


class WindowsHarness(Harness):
    """The demo's launcher, with each path as Windows names it."""

    def __init__(self, windows, home, origin):
        [program] = (windows.root / "opt/harness").rglob("*-win-x64.exe")
        (on_drive_c := windows.drive / program.name).hardlink_to(program)
        for tool in program.parent.glob("*-rg.exe"):
            (windows.drive / tool.name).hardlink_to(tool)
        super().__init__(home, origin, program=str(on_drive_c))
        self._windows = windows

    def start(self):
        windows, address = self._windows, self._scratch / "driver.url"
        driver = Path(shutil.copy(PACKAGE / "demo/driver.mjs", self._scratch))
        *_, overlay = self._command("web", [{"insert": [{"id": "driver", "name": windows.name(driver)}]}])
        passed_on = ("DSH_TELEMETRY_DISABLED", "DEEPSEEK_API_KEY", "DEEPSEEK_BASE_URL")
        variables = {name: self.environment[name] for name in passed_on}
        variables["DSH_GAUGE_DRIVER_FILE"] = windows.name(address)
        # Node needs Windows handles for its output, so cmd starts it. It finds its own modules only from drive C.
        self.process = windows.start(
            *("cmd", "/c", "cd", "/d", self.workspace, "&&", Path(self.program)),
            *("--profile", "web", "--patch", Path(overlay), "--no-open", "--port", "0"),
            *("<nul", f">{windows.name(self.log)}", "2>&1"),
            variables=variables,
        )
        wait_for(lambda: address.exists() or self.process.poll() is not None, PATIENCE)
        assert address.exists(), self.log.read_text(errors="replace")
        self._url = address.read_text()
        return self

    def create(self, session):
        self.do("create", session, cwd=self._windows.name(self.workspace))
        return session
