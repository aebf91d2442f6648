"""`dsh-gauge doctor --report`: what a bug report needs, and nothing that is the user's own.

It is built from codes, counts and names that dsh-gauge or the Harness chose. No sentence goes in, since one may hold
a path, an amount or a provider's words. It is in English in every language, because maintainers read it.
"""

import platform
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress

from dsh_gauge.core import VERSION
from dsh_gauge.core.base.errors import GaugeError
from dsh_gauge.core.base.home import Home
from dsh_gauge.core.base.language import Words
from dsh_gauge.core.install.plugin import plugin_version
from dsh_gauge.core.protocol.client import call
from dsh_gauge.core.providers import PROVIDERS
from dsh_gauge.core.settings import Settings
from dsh_gauge.core.settings.file import load_settings
from dsh_gauge.core.settings.schema import as_table
from dsh_gauge.core.storage import diagnosis
from dsh_gauge.core.storage.store import Store
from dsh_gauge.core.views.status import Status

from .doctor import Doctor

# The Harness's own names. Any other profile or route was named by the user.
_PUBLIC_NAMES = ("web", "headless", "sdk", "acp", "desktop", "deepseek-official", "deepseek-account")


def bug_report(home: Home, words: Words) -> str:
    lines = [
        f"dsh-gauge {VERSION}, plugin {plugin_version()}",
        f"Python {platform.python_version()} on {platform.system()} {platform.release()} {platform.machine()}",
    ]
    sections = {
        "Checks": _checks(home, words),
        "App": _app(home),
        "Settings that differ from the defaults": _settings(home),
        "Routes": _routes(home),
        "Last replies": _replies(home),
    }
    for title, section in sections.items():
        try:
            found = list(section)
        except GaugeError as error:
            found = [f"error: {error.key}"]
        lines += ["", f"{title}:", *(f"  {line}" for line in found or ["none"])]
    return "\n".join(lines)


def _checks(home: Home, words: Words) -> Iterator[str]:
    grades: dict[str, list[str]] = {}
    for finding in Doctor(home, words).findings():
        grades.setdefault(finding.topic, []).append(finding.grade)
    for topic, found in grades.items():
        yield f"{topic}: {', '.join(found)}"


def _app(home: Home) -> Iterator[str]:
    status = call(home, "status", Status)
    yield f"version {status.version}, language {status.language}, {len(status.problems)} problems"
    for harness in status.harnesses:
        yield f"connected: profile {_public(harness.profile)}, plugin {harness.plugin}"
    for account in status.accounts:
        kind = "wallet" if account.wallets else "plan" if account.windows else "no reading"
        yield f"account {_label(account.id)}: {kind}, {account.level}{', stale' if account.stale else ''}"
    for (kind, state), count in Counter((task.kind, task.state) for task in status.tasks).items():
        yield f"tasks ({kind}, {state}): {count}"


def _settings(home: Home) -> Iterator[str]:
    defaults = as_table(Settings())
    for name, value in as_table(load_settings(home.config)).items():
        if name in defaults and value != defaults[name]:
            yield f"{name}: {str(value).lower() if isinstance(value, bool) else 'changed'}"


def _routes(home: Home) -> Iterator[str]:
    named = {}
    with suppress(GaugeError):  # The settings' own section tells of a bad file.
        named = load_settings(home.config).routes
    with Store.reader(home.database) as store:
        profiles = diagnosis.profile_notes(store)
    for name, profile in profiles.items():
        yield f"profile {_public(name)}, Harness {profile.harness_version or 'unknown'}"
        for route in profile.routes:
            outcome = f"not read ({route.problem.code})" if route.problem else f"account {_label(route.account or '')}"
            setting = f", set to {named[route.name].provider}" if route.name in named else ""
            yield f"  route {_public(route.name)}: {outcome}{setting}"


def _replies(home: Home) -> Iterator[str]:
    with Store.reader(home.database) as store:
        reads = diagnosis.last_reads(store)
    for account, read in reads.items():
        yield f"account {_label(account)} ({read.provider}): {read.problem or 'read'}"
        # A described balance has no path here, since that path is the user's.
        paths = PROVIDERS[read.provider].paths if read.provider in PROVIDERS else ()
        for index, shape in enumerate(read.shapes):
            yield f"  {paths[index] if index < len(paths) else f'request {index + 1}'} -> {shape}"


def _public(name: str) -> str:
    return name if name in _PUBLIC_NAMES else "(named by the user)"


def _label(account: str) -> str:
    """Enough of the salted hash to tell the accounts in one report apart."""
    return f"#{account[:4]}"
