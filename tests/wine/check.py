"""Drives the Windows build under wine, as a user would. `tests/wine/run` sets it up."""

import json
import os
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path
from types import SimpleNamespace

from dsh_gauge.demo.harness import KEY, wait_for
from dsh_gauge.demo.provider import StandIn
from tests.support.desktop import Desktop
from tests.support.stack import scratch_stack
from tests.support.wire import park

WORK = Path(sys.argv[1]).absolute()
RUN_KEY = r"HKCU\Software\Microsoft\Windows\CurrentVersion\Run"
# The plugin's own connection code, in the role of a Harness that is asked to wake one task.
NODE_CLIENT = """
import { writeFileSync } from "node:fs";
import { pathToFileURL } from "node:url";
const { Link } = await import(pathToFileURL(process.argv[2]));
const link = new Link(process.argv[3], { role: "harness", profile: "web", pid: 1 });
link.onReady(() => link.notify("setup", { routes: [], resumable: true }));
link.serve("tail", () => ({ access: "open" }));
link.serve("wake", (order) => process.exit(writeFileSync(`${process.argv[3]}.order`, JSON.stringify(order))));
link.open();
setTimeout(() => process.exit(1), 120_000);
"""


def windows_path(path):
    return "Z:" + str(path).replace("/", "\\")


def start(*command):
    return subprocess.Popen(
        ["wine", *map(str, command)], stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
    )


def finish(process, text=""):
    output, errors = process.communicate(text, timeout=180)
    assert process.returncode == 0, output + errors
    return output


def gauge(*arguments):
    return start(WORK / "env/python.exe", "-m", "dsh_gauge.tray", *arguments)


def status():
    return json.loads(finish(gauge("status", "--json")))


def passed(name):
    print(f"ok  {name}", flush=True)


def xdotool(*arguments):
    subprocess.run(["xdotool", *map(str, arguments)], check=True)
    time.sleep(1.5)


def check(home, provider):
    finish(gauge("key", "set", "--origin", provider.origin), KEY)
    home.setup.write_text(json.dumps(json.loads(home.setup.read_text()) | {"welcomed": True}))
    home.config.write_text("notifications = false\n")
    app = gauge()
    wait_for(home.endpoint.exists, 120)
    assert json.loads(home.endpoint.read_text())["address"].startswith(r"\\.\pipe")
    wait_for(lambda: [account["total"] for account in status()["accounts"]] == ["42.50"], 60)
    passed("the key is in the Windows keyring, and the command line reads the balance over the named pipe")

    (script := home.folder / "client.mjs").write_text(NODE_CLIENT)
    node = start(
        WORK / "env/node.exe", *map(windows_path, (script, next(home.plugin.glob("*/link.mjs")), home.endpoint))
    )
    park(SimpleNamespace(home=home, process=None), "s", error="Weekly limit reached")
    wait_for(lambda: (now := status())["harnesses"] and now["tasks"], 60)
    xdotool("mousemove", 1268, 12, "click", 3)
    provider.balance = 7
    finish(gauge("refresh"))  # The menu changes while it is open, and must still take the click.
    subprocess.run(["import", "-window", "root", WORK / "menu.png"], check=True)
    xdotool("mousemove", 1100, 61, "sleep", 0.5, "click", 1)
    finish(node)
    assert json.loads(Path(f"{home.endpoint}.order").read_text())["task"]["session"] == "s"
    passed(f"Resume now in pystray's menu reached a Node client on the named pipe (see {WORK / 'menu.png'})")

    finish(gauge("autostart", "on"))
    assert "pythonw.exe" in finish(start("reg", "query", RUN_KEY, "/v", "dsh-gauge"))
    passed("autostart runs pythonw.exe, which has no console")

    finish(gauge("uninstall"))
    finish(app)
    assert "dsh-gauge" not in finish(start("reg", "query", RUN_KEY)) and not home.patch.exists()
    assert "No key" in finish(gauge("key", "delete"))
    passed("uninstall stops the app and removes the plugin, autostart and the key")


with (
    scratch_stack() as stack,
    closing(Desktop(os.environ["HOME"], os.environ.__setitem__)) as desktop,
    closing(StandIn()) as stand_in,
):
    desktop.with_display().run("openbox")
    time.sleep(0.5)
    desktop.run(
        "trayer", "--edge", "top", "--align", "right", "--widthtype", "pixel", "--width", "40", "--height", "24"
    )
    os.environ |= {
        "WINEPREFIX": str(WORK / "prefix"),
        "WINEDEBUG": "-all",
        "WINEDLLOVERRIDES": "mscoree,mshtml=",
        "WINEPATH": windows_path(WORK / "env/Library/bin"),
        "DSH_HOME": windows_path(stack.gauge.home.harness),
    }
    try:
        subprocess.run(["wine", "winecfg", "-v", "win10"], check=True)
        desktop.run("wine", "cmd", stdin=subprocess.PIPE)  # Keeps wine's services up, away from the pipes below.
        time.sleep(3)
        check(stack.gauge.home, stand_in)
    finally:
        subprocess.run(["wineserver", "-k"], check=False)
