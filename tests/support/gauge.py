"""dsh-gauge as a user runs it: in processes of its own."""

import os
import signal
import subprocess
import sys
from contextlib import suppress

from dsh_gauge.core.base.errors import GaugeError
from dsh_gauge.core.protocol import read_endpoint
from dsh_gauge.core.protocol.client import call
from dsh_gauge.core.storage.store import Store
from dsh_gauge.core.views.status import Status
from dsh_gauge.demo.harness import wait_for

COMMAND = (sys.executable, "-P", "-m", "dsh_gauge.tray")
_PRIVATE = ("DSH_", "XDG_", "LC_", "LANG", "QT_", "DBUS_", "DISPLAY", "WAYLAND_", "BROWSER", "PYTHONDONTWRITE")


def isolated_environment(folder):
    kept = {k: v for k, v in os.environ.items() if not k.startswith(_PRIVATE) and not k.upper().endswith("_PROXY")}
    return kept | {
        "HOME": str(folder),
        "DSH_HOME": str(folder / "dsh"),
        "LANG": "C.UTF-8",
        "TZ": "UTC",
        "DBUS_SESSION_BUS_ADDRESS": "disabled:",
    }


class Gauge:
    def __init__(self, home, command=COMMAND):
        self.home, self.command = home, command
        self.process = None
        self.output = home.harness.parent / "app.out"

    def start(self, *arguments, **options):
        with self.output.open("ab") as output:
            self.process = subprocess.Popen(
                [*self.command, *(arguments or ["--headless"])], stdout=output, stderr=output, **options
            )
        wait_for(lambda: self._is_up() or self.process.poll() is not None, step=0.005)
        assert self.process.poll() is None, self.output.read_text()
        return self

    def _is_up(self):
        with suppress(GaugeError):
            return read_endpoint(self.home.endpoint).pid == self.process.pid and self.status()

    def stay_down(self):
        """Keep the plugin from starting the app again, so that the test decides when it is back."""
        self.home.start_order.unlink(missing_ok=True)

    def stop(self, *, kill=False):
        self.stay_down()
        if self.process:
            self.process.send_signal(signal.SIGCONT)
            (self.process.kill if kill else self.process.terminate)()
            self.process.wait(20)
            self.process = None

    def restart(self):
        self.stop()
        return self.start()

    def run(self, *arguments, input=None, code=0):
        done = subprocess.run([*self.command, *arguments], input=input, capture_output=True, text=True, timeout=120)
        assert done.returncode == code, done.stdout + done.stderr
        assert "Traceback" not in done.stderr
        return done.stderr if code == 1 and done.stderr else done.stdout

    def call(self, method, name=None):
        return call(self.home, method, object, timeout=30, name=name)

    def status(self):
        return call(self.home, "status", Status, timeout=20)

    def refresh(self):
        return call(self.home, "refresh", Status, timeout=30)

    def task(self, session, **wanted):
        """Wait until the session has a task with these fields."""

        def found():
            tasks = (task for task in self.status().tasks if task.session == session)
            return next((task for task in tasks if all(getattr(task, k) == v for k, v in wanted.items())), None)

        try:
            return wait_for(found)
        except TimeoutError:
            raise AssertionError(f"no task with {wanted} among {self.status().tasks}\n{self.log()}") from None

    def session(self, session, state):
        """Wait until the session is shown in this state."""
        try:
            return wait_for(
                lambda: next((s for s in self.status().sessions if (s.session, s.state) == (session, state)), None)
            )
        except TimeoutError:
            raise AssertionError(f"{session} is not {state} among {self.status().sessions}\n{self.log()}") from None

    def gone(self, session):
        try:
            wait_for(lambda: all(task.session != session for task in self.status().tasks))
        except TimeoutError:
            raise AssertionError(f"still there: {self.status().tasks}\n{self.log()}") from None

    def stored_tasks(self):
        with Store.reader(self.home.database) as store:
            return store.tasks()

    def events(self, session):
        with Store.reader(self.home.database) as store:
            return [
                kind
                for (kind,) in store.db.execute("SELECT kind FROM events WHERE session = ? ORDER BY rowid", (session,))
            ]

    def told(self, session, *kinds):
        """Wait until the history has exactly these events for the session."""
        with suppress(TimeoutError):
            wait_for(lambda: self.events(session) == list(kinds), 10)
        assert self.events(session) == list(kinds)

    def log(self):
        return "".join(path.read_text() for path in (self.home.log, self.output) if path.is_file())
