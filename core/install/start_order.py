"""`start.json`: how the plugin is to start the app. While there is no such file, the plugin starts nothing."""

from collections.abc import Sequence

import msgspec

from ..base.errors import GaugeError
from ..base.files import write_if_changed
from ..base.home import Home
from ..base.language import Words
from ..storage.push_urls import VARIABLE as PUSH_VARIABLE

# The app is given these of the Harness's variables and no others, since a key can have any name.
_USER = "HOME USER LOGNAME PATH TMPDIR TZ LANG LANGUAGE LC_ALL LC_CTYPE LC_MESSAGES BROWSER"
_DESKTOP = (
    "DISPLAY WAYLAND_DISPLAY XAUTHORITY DBUS_SESSION_BUS_ADDRESS DESKTOP_SESSION KDE_SESSION_VERSION"
    " XDG_RUNTIME_DIR XDG_CURRENT_DESKTOP XDG_SESSION_TYPE XDG_CONFIG_HOME XDG_CONFIG_DIRS XDG_DATA_HOME XDG_DATA_DIRS"
    " QT_QPA_PLATFORM QT_SCALE_FACTOR QT_IM_MODULE XMODIFIERS"
)
_NETWORK = (
    "http_proxy https_proxy all_proxy no_proxy HTTP_PROXY HTTPS_PROXY ALL_PROXY NO_PROXY"
    " SSL_CERT_FILE SSL_CERT_DIR REQUESTS_CA_BUNDLE"
)
_WINDOWS = (
    "SystemRoot SystemDrive windir ComSpec PATHEXT TEMP TMP USERNAME USERPROFILE HOMEDRIVE HOMEPATH"
    " APPDATA LOCALAPPDATA ProgramData ProgramFiles ProgramFiles(x86) ProgramW6432"
)
VARIABLES = (*f"{_USER} {_DESKTOP} {_NETWORK} {_WINDOWS}".split(), PUSH_VARIABLE)

# The least time from each start to the next. It begins anew once the app has run for the longest of them.
BACK_OFF_SECONDS = (5, 15, 30, 60, 300)


class StartOrder(msgspec.Struct, frozen=True):
    """`failed` is what the plugin prints if the program is gone."""

    command: tuple[str, ...]
    variables: tuple[str, ...]
    back_off_ms: tuple[int, ...]
    failed: str


def write(home: Home, command: Sequence[str], words: Words) -> None:
    back_off_ms = tuple(seconds * 1000 for seconds in BACK_OFF_SECONDS)
    order = StartOrder(tuple(command), VARIABLES, back_off_ms, words("start.program_gone", path=command[0]))
    write_if_changed(home.start_order, msgspec.json.encode(order))


def read(home: Home) -> StartOrder | None:
    try:
        return msgspec.json.decode(home.start_order.read_bytes(), type=StartOrder)
    except (OSError, ValueError, msgspec.DecodeError):
        return None


def withdraw(home: Home) -> None:
    try:
        home.start_order.unlink(missing_ok=True)
    except OSError as error:
        raise GaugeError("file_write", path=home.start_order, cause=error.strerror) from None
