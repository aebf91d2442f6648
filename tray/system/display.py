"""Whether Qt can start. Where it cannot, it aborts the process, so this finds out without it."""

import ctypes
import os
import sys
from importlib.util import find_spec
from pathlib import Path

from dsh_gauge.core.base.errors import GaugeError

DEBIAN_PACKAGES = (
    "libegl1 libgl1 libdbus-1-3 libfontconfig1 libglib2.0-0 libxcb-cursor0 libxkbcommon-x11-0 libxcb-icccm4"
    " libxcb-keysyms1 libxcb-shape0 libxcb-image0 libxcb-render-util0"
)


def require_display() -> None:
    """Raises `GaugeError` with what is missing. It may settle `QT_QPA_PLATFORM` on the one that works."""
    spec = find_spec("PySide6")
    if spec is None or spec.origin is None:
        raise GaugeError("no_qt")
    if sys.platform in ("win32", "darwin"):
        return
    plugins = Path(spec.origin).parent / "Qt/plugins/platforms"
    wanted = os.environ.get("QT_QPA_PLATFORM", "").split(";")[0].split(":")[0]
    if wanted in ("offscreen", "minimal"):
        _load(plugins / f"libq{wanted}.so")
        return
    wayland = Path(os.environ.get("XDG_RUNTIME_DIR", "/"), os.environ.get("WAYLAND_DISPLAY", "")).is_socket()
    if wayland and wanted != "xcb":
        try:
            # Before Qt 6.10 the plugin has the longer name.
            _load(next(plugins.glob("libqwayland-generic.so"), plugins / "libqwayland.so"))
            os.environ["QT_QPA_PLATFORM"] = "wayland"
            return
        except GaugeError:
            if not os.environ.get("DISPLAY"):
                raise
    if not os.environ.get("DISPLAY"):
        raise GaugeError("no_display")
    _load(plugins / "libqxcb.so")
    _require_x_server()
    os.environ["QT_QPA_PLATFORM"] = "xcb"


def _load(path: Path | str) -> ctypes.CDLL:
    try:
        return ctypes.CDLL(str(path))
    except OSError as error:
        raise GaugeError("no_library", library=str(error).split(":")[0], packages=DEBIAN_PACKAGES) from None


def _require_x_server() -> None:
    xcb = _load("libxcb.so.1")
    xcb.xcb_connect.restype = ctypes.c_void_p
    # It stays open: an X server may reset when its last client leaves, just as Qt is connecting.
    if xcb.xcb_connection_has_error(ctypes.c_void_p(xcb.xcb_connect(None, None))):
        raise GaugeError("no_display")
