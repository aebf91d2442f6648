"""What the check can do only from inside Windows. Run it as `inside.py ANSWER FUNCTION ARGUMENT...`."""

import ctypes
import json
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil

from dsh_gauge.core.base.files import write_atomic
from dsh_gauge.core.base.home import Home
from dsh_gauge.core.protocol.client import call

CTRL_C_EVENT, WM_GETTEXT, DIALOG_CLASS = 0, 0x0D, "#32770"


def save_while_read(path):
    """Windows refuses to replace the file until the reader has closed it."""
    Path(path).write_text("old")
    reader = Path(path).open()  # noqa: SIM115
    threading.Timer(0.3, reader.close).start()
    write_atomic(Path(path), b"new")
    return Path(path).read_text()


def ask_at_once(clients, calls):
    home = Home.from_environment()
    with ThreadPoolExecutor(int(clients)) as pool:
        return sum(pool.map(lambda _: call(home, "status", dict, timeout=60)["running"], range(int(calls))))


def variables(pid):
    return psutil.Process(int(pid)).environ()


def freeze(pid):
    psutil.Process(int(pid)).suspend()


def children(pid):
    return [child.name() for child in psutil.Process(int(pid)).children(recursive=True)]


def dialog_texts():
    """Every text in the dialogs that are open."""
    user, buffer = ctypes.windll.user32, ctypes.create_unicode_buffer(4096)

    def texts(parent, kind=None):
        window = 0
        while window := user.FindWindowExW(parent, window, kind, None):
            if user.IsWindowVisible(window):
                buffer.value = ""
                user.SendMessageW(window, WM_GETTEXT, len(buffer), buffer)
                yield buffer.value
                yield from texts(window)

    return list(texts(None, DIALOG_CLASS))


def press_ctrl_c(command, harness_home):
    """Starts the app with its tray in a console of its own. Returns its exit code."""
    kernel, home = ctypes.windll.kernel32, Home(Path(harness_home))
    kernel.FreeConsole()
    kernel.AllocConsole()
    kernel.SetConsoleCtrlHandler(None, False)
    app = subprocess.Popen([command, "--home", harness_home], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    while not home.endpoint.exists() and app.poll() is None:
        time.sleep(0.1)
    time.sleep(3)  # By now the tray has nothing left to do, and sleeps.
    kernel.SetConsoleCtrlHandler(None, True)
    kernel.GenerateConsoleCtrlEvent(CTRL_C_EVENT, 0)
    return app.wait(20)


if __name__ == "__main__":
    answer, function, *arguments = sys.argv[1:]
    Path(answer).write_text(json.dumps(globals()[function](*arguments)))
