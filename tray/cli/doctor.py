"""`dsh-gauge doctor`: each check says what it found and, if that is wrong, what to do."""

import subprocess
import sys
from collections.abc import Callable, Iterator
from datetime import UTC, datetime
from typing import Literal, NamedTuple

from dsh_gauge.core import VERSION
from dsh_gauge.core.accounts.prices import Prices
from dsh_gauge.core.base.errors import GaugeError
from dsh_gauge.core.base.home import Home
from dsh_gauge.core.base.language import Words
from dsh_gauge.core.base.text import one_line
from dsh_gauge.core.install import old_plugins, plugin
from dsh_gauge.core.install.switched_off import disabling_files
from dsh_gauge.core.protocol.client import call
from dsh_gauge.core.providers.readings import LASTING_PROBLEMS
from dsh_gauge.core.service.push_setup import report_urls
from dsh_gauge.core.settings.file import load_settings
from dsh_gauge.core.storage.diagnosis import last_reads, profile_notes
from dsh_gauge.core.storage.keys import backend_name
from dsh_gauge.core.storage.setup import load_setup
from dsh_gauge.core.storage.store import Store
from dsh_gauge.core.views.phrases import Phrases
from dsh_gauge.core.views.status import Status

from ..system.autostart import describe_autostart, login_entry
from ..system.awake import can_keep_awake
from ..system.display import require_display
from ..system.harness_homes import advice
from ..system.notifications import require_notifier

Grade = Literal["ok", "note", "fault"]
Found = Iterator[tuple[Grade, str]]

_HAS_TRAY = (
    "from PySide6.QtWidgets import QApplication, QSystemTrayIcon; app = QApplication([]);"
    " raise SystemExit(not QSystemTrayIcon.isSystemTrayAvailable())"
)


class Finding(NamedTuple):
    """`topic` names a word under `[topic]` in the translations."""

    topic: str
    grade: Grade
    text: str


class Doctor:
    def __init__(self, home: Home, words: Words) -> None:
        self._home, self._words = home, words
        self._status: Status | None = None
        self._has_tray = False

    def findings(self) -> Iterator[Finding]:
        setup = load_setup(self._home)
        checks: tuple[tuple[str, Callable[[], Found], Grade], ...] = (
            ("app", self._app, "fault"),
            ("files", self._files, "fault"),
            ("plugin", self._plugin, "fault"),
            ("harness", self._harness, "fault"),
            ("sources", self._sources, "fault"),
            ("routes", self._routes, "fault"),
            ("keyring", self._keyring, "fault" if setup.keys or setup.push else "note"),
            ("tray", self._tray, "note"),
            ("notifications", self._notifications, "note"),
            ("push", self._push, "fault"),
            ("awake", self._awake, "note"),
            ("login", self._login, "note"),
        )
        said = set()
        for topic, check, grade_of_error in checks:
            try:
                found = list(check())
            except GaugeError as error:
                found = [(grade_of_error, self._words.error(error))]
            for grade, text in found:
                if text not in said:
                    said.add(text)
                    yield Finding(topic, grade, text)

    def _app(self) -> Found:
        self._status = status = call(self._home, "status", Status)
        if status.version == VERSION:
            yield "ok", self._words("doctor.running", version=VERSION)
        else:
            yield "fault", self._words.error(GaugeError("version"))
        yield from (("fault", problem) for problem in status.problems)

    def _files(self) -> Found:
        home = self._home
        load_settings(home.config)
        Prices(home.prices)
        with Store.reader(home.database) as store:
            store.tasks()
        yield "ok", str(home.folder)
        for path in [*home.folder.glob("*.damaged-*"), *home.outbox.glob("*.damaged-*")][:5]:
            yield "note", self._words.error(GaugeError("set_aside", path=path))

    def _plugin(self) -> Found:
        if paths := disabling_files(self._home):
            yield from (("fault", self._words("doctor.disabled", path=path)) for path in paths)
        elif plugin.is_installed(self._home):
            yield "ok", self._words("doctor.plugin", path=plugin.plugin_folder(self._home))
        elif not (self._status and self._status.harnesses):
            yield "fault", self._words("doctor.no_plugin")
        if names := sorted({old.name for old in old_plugins.find(self._home)}):
            yield "fault", self._words("doctor.old_plugins", names=", ".join(names))

    def _harness(self) -> Found:
        if self._status and not self._status.harnesses:
            yield "note", self._words("doctor.no_harness", path=self._home.harness)
        yield from (("note", sentence) for sentence in advice(self._home, self._words))
        for harness in self._status.harnesses if self._status else ():
            if harness.plugin in (plugin.plugin_version(), "bundle"):
                yield "ok", self._words("doctor.harness", profile=harness.profile, pid=harness.pid)
            else:
                yield "fault", self._words("doctor.old_harness", profile=harness.profile, pid=harness.pid)

    def _sources(self) -> Found:
        if self._status is None:
            return
        status = call(self._home, "refresh", Status, timeout=30)
        phrases = Phrases(self._words, datetime.now(UTC))
        with Store.reader(self._home.database) as store:
            # Such an account works, and only cannot be watched.
            unwatched = {name for name, read in last_reads(store).items() if read.problem in LASTING_PROBLEMS}
        for account in status.accounts:
            if account.problem:
                is_named = not account.routes or account.routes[0] in account.name
                name = account.name if is_named else f"{account.name} ({', '.join(account.routes)})"
                is_fault = status.harnesses and account.id not in unwatched
                yield "fault" if is_fault else "note", self._labelled(name, account.problem)
            else:
                yield "ok", phrases.account_line(account)
        if not status.accounts:
            yield "note", self._words("window.no_accounts")

    def _routes(self) -> Found:
        """Those that have no account. Their tasks still wait and resume, so it is no fault."""
        with Store.reader(self._home.database) as store:
            profiles = profile_notes(store)
        routes = [route for profile in profiles.values() for route in profile.routes]
        for route in routes:
            if route.problem:
                yield "note", self._labelled(route.name, self._words.problem(route.problem))
        known = sorted({route.name for route in routes})
        for name in load_settings(self._home.config).routes if known else ():
            if name not in known:
                yield "note", self._labelled(name, self._words("doctor.no_such_route", routes=", ".join(known)))

    def _labelled(self, name: str, text: str) -> str:
        return self._words("common.labelled", label=one_line(name, 60), text=text)

    def _keyring(self) -> Found:
        yield "ok", self._words("doctor.keyring", name=backend_name(), count=len(load_setup(self._home).keys))

    def _tray(self) -> Found:
        require_display()
        if (
            sys.platform != "linux"
            or not subprocess.run([sys.executable, "-P", "-c", _HAS_TRAY], capture_output=True).returncode
        ):
            self._has_tray = True
            yield "ok", self._words("doctor.tray")
        else:
            yield "note", self._words("doctor.no_tray")

    def _notifications(self) -> Found:
        if not load_settings(self._home.config).notifications:
            yield "note", self._words("doctor.notifications_off")
            return
        if not (self._has_tray and sys.platform == "win32"):
            require_notifier()
        yield "ok", self._words("doctor.notifications")

    def _push(self) -> Found:
        reports = report_urls(self._home, self._words)
        for report in reports:
            yield "ok" if report.is_fine else "fault", self._labelled(report.name, report.text)
        if not reports:
            yield "note", self._words("push.none")

    def _awake(self) -> Found:
        if not load_settings(self._home.config).keep_awake:
            yield "note", self._words("doctor.awake_off")
        elif can_keep_awake():
            yield "ok", self._words("doctor.awake")
        else:
            yield "note", self._words("doctor.awake_refused")

    def _login(self) -> Found:
        if login_entry(self._home).exists():
            yield "ok", describe_autostart(self._home, self._words)
            return
        offer = self._words("cli.offer_autostart")
        if load_settings(self._home.config).start_with_harness and self._home.start_order.exists():
            yield "ok", self._words.join([self._words("start.with_harness"), offer])
        else:
            yield "note", self._words.join([self._words("start.by_hand"), offer])
