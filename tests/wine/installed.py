"""The installed dsh-gauge, as its user meets it."""

import json
import shutil
from pathlib import Path

from dsh_gauge.core.base.home import Home
from dsh_gauge.demo.harness import wait_for
from tests.wine.windows import PATIENCE

ENTRY = r"HKCU\Software\Microsoft\Windows\CurrentVersion\Uninstall\dsh-gauge"


class Installed:
    def __init__(self, windows, folder, home=None):
        self.windows, self.folder = windows, folder
        self.home = home or Home(windows.profile / ".dsh")
        self.program = folder / "bin/dsh-gauge.exe"
        self.command = (self.program, "--home", home.harness) if home else (self.program,)
        self.shortcut = windows.profile / "AppData/Roaming/Microsoft/Windows/Start Menu/Programs/dsh-gauge.lnk"

    def run(self, *arguments, **options):
        return self.windows.run(*self.command, *arguments, **options)

    def status(self):
        return json.loads(self.run("status", "--json"))

    def until(self, condition):
        """Returns what `condition` gives for the status, once that is true."""
        try:
            return wait_for(lambda: condition(self.status()), PATIENCE, 0.5)
        except TimeoutError:
            raise AssertionError(f"{self.run('status')}\n{self.home.log.read_text()}") from None

    def task(self, **wanted):
        return self.until(lambda status: any(wanted.items() <= task.items() for task in status["tasks"]))

    def pid(self):
        """The app's process id in Windows."""
        return json.loads(self.home.endpoint.read_bytes())["pid"]

    def inside(self, function, *arguments):
        """Calls a function of `inside.py`."""
        script = Path(shutil.copy(Path(__file__).with_name("inside.py"), self.windows.drive))
        answer = self.windows.drive / "answer.json"
        self.windows.run(self.folder / "runtime/python.exe", script, answer, function, *arguments)
        return json.loads(answer.read_bytes())

    def files(self):
        return {path.relative_to(self.folder) for path in self.folder.rglob("*")}

    def wait_until_removed(self):
        """The uninstaller goes on in a copy of itself, after the first process has ended."""
        wait_for(lambda: not self.shortcut.exists(), PATIENCE)
        wait_for(lambda: not self.windows.processes("~nsu"), PATIENCE)
        self.windows.run("reg", "query", ENTRY, code=1)
