"""A real X display, a private session bus, a real Secret Service, and a panel that reads the tray over D-Bus."""

import asyncio
import itertools
import os
import subprocess
import threading
from pathlib import Path

from dbus_fast import Message, Variant
from dbus_fast.aio import MessageBus
from dbus_fast.constants import PropertyAccess
from dbus_fast.service import ServiceInterface, dbus_property, method, signal

from dsh_gauge.demo.harness import wait_for

# With no service folders, nothing starts unless a test starts it.
BUS_CONFIG = """<busconfig><type>session</type><listen>unix:tmpdir=/tmp</listen>
<policy context="default"><allow send_destination="*"/><allow receive_sender="*"/><allow own="*"/></policy>
</busconfig>"""
ITEM, MENU = "org.kde.StatusNotifierItem", "com.canonical.dbusmenu"


def start_display(*options, size="1280x900x24"):
    """Returns the server and its `DISPLAY`."""
    server = subprocess.Popen(
        ["Xvfb", "-displayfd", "1", "-screen", "0", size, "-nolisten", "tcp", *options],
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        text=True,
    )
    return server, f":{server.stdout.readline().strip()}"


class Desktop:
    """`setenv` is called with what programs need to find each part."""

    def __init__(self, folder, setenv):
        self._setenv, self._processes, self.panel = setenv, [], None
        runtime = Path(folder) / "run"
        runtime.mkdir(mode=0o700)
        (runtime / "bus.xml").write_text(BUS_CONFIG)
        setenv("XDG_RUNTIME_DIR", str(runtime))
        bus = self.run(
            "dbus-daemon", f"--config-file={runtime / 'bus.xml'}", "--nofork", "--print-address", stdout=subprocess.PIPE
        )
        setenv("DBUS_SESSION_BUS_ADDRESS", bus.stdout.readline().decode().strip())

    def run(self, *command, **options):
        self._processes.append(
            subprocess.Popen(command, **({"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL} | options))
        )
        return self._processes[-1]

    def with_display(self, **options):
        server, name = start_display("-noreset", **options)
        self._processes.append(server)
        self._setenv("DISPLAY", name)
        return self

    def with_panel(self, *, tray=True):
        """Without `tray` it is like stock GNOME, which has notifications and a session manager but no tray."""
        self.panel = Panel(tray)
        return self

    def with_keyring(self):
        self.start_keyring()
        return self

    def start_keyring(self):
        daemon = self.run(
            "gnome-keyring-daemon", "--foreground", "--unlock", "--components=secrets", stdin=subprocess.PIPE
        )
        daemon.stdin.write(b"password")
        daemon.stdin.close()
        wait_for(lambda: "/login" in self._secrets("ReadAlias", "string:default"))
        return daemon

    def lock_keyring(self):
        assert "/login" in self._secrets("Lock", "array:objpath:/org/freedesktop/secrets/collection/login")

    def _secrets(self, member, argument):
        target = [
            "--dest=org.freedesktop.secrets",
            "/org/freedesktop/secrets",
            f"org.freedesktop.Secret.Service.{member}",
        ]
        return subprocess.run(
            ["dbus-send", "--session", "--print-reply", *target, argument], capture_output=True, text=True
        ).stdout

    def windows(self):
        found = subprocess.run(
            ["xdotool", "search", "--onlyvisible", "--name", "^dsh-gauge$"], capture_output=True, text=True
        )
        return found.stdout.split()

    def close(self):
        if self.panel:
            self.panel.close()
        for process in reversed(self._processes):
            process.terminate()
            process.wait(20)


class _Watcher(ServiceInterface):
    def __init__(self):
        super().__init__("org.kde.StatusNotifierWatcher")
        self.items = []

    @method()
    def RegisterStatusNotifierItem(self, service: "s"):
        self.items.append(service)

    @dbus_property(PropertyAccess.READ)
    def IsStatusNotifierHostRegistered(self) -> "b":
        return True


class _Notifications(ServiceInterface):
    def __init__(self):
        super().__init__("org.freedesktop.Notifications")
        self.shown, self.abilities = [], ["actions", "body", "body-markup"]

    @method()
    def GetCapabilities(self) -> "as":
        return self.abilities

    @signal()
    def ActionInvoked(self, number) -> "us":
        return [number, "default"]

    @method()
    def Notify(
        self, app: "s", replaces: "u", icon: "s", title: "s", body: "s", actions: "as", hints: "a{sv}", ms: "i"
    ) -> "u":
        self.shown.append((title, body))
        return len(self.shown)


class _SessionManager(ServiceInterface):
    """GNOME's. `inhibitors` has the flags of each request in force: 4 keeps the machine awake, 8 the screen on."""

    def __init__(self):
        super().__init__("org.gnome.SessionManager")
        self.inhibitors, self._cookies = {}, itertools.count(1)

    @method()
    def Inhibit(self, app: "s", window: "u", reason: "s", flags: "u") -> "u":
        cookie = next(self._cookies)
        self.inhibitors[cookie] = flags
        return cookie

    @method()
    def Uninhibit(self, cookie: "u"):
        del self.inhibitors[cookie]


class _Appearance(ServiceInterface):
    """The desktop's choice of light or dark."""

    def __init__(self):
        super().__init__("org.freedesktop.portal.Settings")
        self.scheme = Variant("u", 2)

    @method()
    def ReadAll(self, namespaces: "as") -> "a{sa{sv}}":
        return {"org.freedesktop.appearance": {"color-scheme": self.scheme}}

    @method()
    def Read(self, namespace: "s", key: "s") -> "v":
        return Variant("v", self.scheme if key == "color-scheme" else Variant("u", 0))

    @signal()
    def SettingChanged(self) -> "ssv":
        return ["org.freedesktop.appearance", "color-scheme", self.scheme]


class Panel:
    def __init__(self, tray=True):
        self._appearance, self._session, self._has_tray = _Appearance(), _SessionManager(), tray
        self.inhibitors = self._session.inhibitors
        self.watcher, self._notifications = _Watcher(), _Notifications()
        self.notifications = self._notifications.shown
        self.abilities = self._notifications.abilities
        self._loop = asyncio.new_event_loop()
        threading.Thread(target=lambda: self._loop.run_forever() or self._loop.close(), daemon=True).start()
        self._bus = self._wait(self._connect())

    async def _connect(self):
        bus = await MessageBus(os.environ["DBUS_SESSION_BUS_ADDRESS"]).connect()
        for path, service in (
            ("/org/freedesktop/Notifications", self._notifications),
            ("/org/gnome/SessionManager", self._session),
            *([("/StatusNotifierWatcher", self.watcher)] if self._has_tray else []),
        ):
            bus.export(path, service)
            await bus.request_name(service.name)
        bus.export("/org/freedesktop/portal/desktop", self._appearance)
        await bus.request_name("org.freedesktop.portal.Desktop")
        return bus

    def set_theme(self, theme):
        self._appearance.scheme = Variant("u", {"dark": 1, "light": 2}[theme])
        self._loop.call_soon_threadsafe(self._appearance.SettingChanged)

    def _wait(self, work):
        return asyncio.run_coroutine_threadsafe(work, self._loop).result(20)

    def _call(self, path, interface, member, signature, *body):
        item = wait_for(lambda: self.watcher.items, step=0.002)[-1]
        return self._wait(
            self._bus.call(Message(item, path, interface, member, signature=signature, body=list(body)))
        ).body

    def _property(self, name):
        return self._call("/StatusNotifierItem", "org.freedesktop.DBus.Properties", "Get", "ss", ITEM, name)[0].value

    def tooltip(self):
        return self._property("ToolTip")[2]

    def colour(self):
        """The most common solid colour of the icon."""
        _, _, argb = max(self._property("IconPixmap"))
        pixels = [argb[index + 1 : index + 4].hex() for index in range(0, len(argb), 4) if argb[index] == 255]
        return "#" + max(set(pixels), key=pixels.count, default="")

    def menu(self):
        """Each label with its id and whether it is enabled; a submenu's items as `parent/child`."""

        def walk(node, prefix):
            for number, fields, children in (child.value for child in node):
                if "label" in fields:
                    label = prefix + fields["label"].value
                    yield label, (number, "enabled" not in fields or fields["enabled"].value)
                    yield from walk(children, f"{label}/")

        return dict(walk(self._call(self._property("Menu"), MENU, "GetLayout", "iias", 0, -1, [])[1][2], ""))

    def click(self, label):
        number, enabled = wait_for(lambda: self.menu().get(label))
        assert enabled
        self._call(self._property("Menu"), MENU, "Event", "isvu", number, "clicked", Variant("i", 0), 0)

    def click_notification(self, number):
        """They are numbered from 1."""
        self._loop.call_soon_threadsafe(self._notifications.ActionInvoked, number)

    def click_icon(self):
        self._call("/StatusNotifierItem", ITEM, "Activate", "ii", 0, 0)

    def close(self):
        self._loop.call_soon_threadsafe(self._bus.disconnect)
        self._loop.call_soon_threadsafe(self._loop.stop)


def window_processes(home):
    """The window processes of this home."""
    import psutil

    lines = ((process, process.info["cmdline"] or []) for process in psutil.process_iter(["cmdline"]))
    return [process for process, words in lines if "--foreground" in words and str(home.harness) in words]
