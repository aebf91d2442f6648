"""The calls that our part of the page makes, through the real Harness's HTTP routes."""

import json
import urllib.request
from typing import get_args, get_type_hints
from urllib.parse import urlencode, urlsplit

from dsh_gauge.core.views.page import Deed
from tests.bench.scale.crowd import EMPTY, FUNDED, MODELS, PLAN
from tests.bench.timing import seconds


class PageClient:
    """It signs in with the Harness's address and keeps the cookie, as a browser does."""

    def __init__(self, gauge):
        address = gauge.call("address")
        self._opener = urllib.request.build_opener(
            urllib.request.ProxyHandler({}), urllib.request.HTTPCookieProcessor()
        )
        self._opener.open(address, timeout=60).close()
        [manifest] = gauge.home.folder.glob("plugin/*/package.json")
        self._origin = f"http://{urlsplit(address).netloc}"
        self._base = f"{self._origin}/api/{json.loads(manifest.read_text())['name']}/"
        self._files = [path.name for path in (manifest.parent / "page").iterdir() if path.suffix in (".mjs", ".css")]
        self._views = None

    def load_files(self):
        for name in self._files:
            with self._request(name) as reply:
                reply.read()

    def watch(self, task):
        """Returns once the first view has come. It holds the figure, the banner and the settings."""
        self._views = self._request("views?" + urlencode({task.session: FUNDED}))
        self.view_in_which(lambda view: task.session in view["banners"] and view["section"]["groups"])

    def view_in_which(self, is_wanted):
        events = (line.removeprefix(b"data: ") for line in self._views if line.startswith(b"data: "))
        return next(view for view in map(json.loads, events) if is_wanted(view))

    def stop_watching(self):
        self._views.close()

    def send(self, action, target, value=""):
        with self._request("deeds", json.dumps({"action": action, "target": target, "value": value}).encode()) as reply:
            refusal = json.load(reply)["refusal"]
        assert not refusal, refusal

    def _request(self, path, body=None):
        headers = {"Origin": self._origin, "Content-Type": "application/json"}
        return self._opener.open(urllib.request.Request(self._base + path, body, headers), timeout=60)


def page_calls(crowd, page):
    yield "Page: its scripts and styles", seconds(page.load_files)
    with crowd.extra("parked", PLAN) as shown:
        yield "Page: its first view, with the settings", seconds(lambda: page.watch(shown))

        def follow():
            crowd.gauge.call("forget", shown.session)
            page.view_in_which(lambda view: not view["banners"])

        crowd.settle()
        yield "Page: its view, after one task changes", seconds(follow)
        yield from clicks(crowd, page)
        page.stop_watching()


def clicks(crowd, page):
    on_tasks = {
        "resume": ("Resume now", "parked", PLAN, ""),
        "resume_on": ("Continue on", "parked", EMPTY, f"{FUNDED}/{MODELS[FUNDED]}"),
        "hold": ("Hold", "parked", PLAN, ""),
        "forget": ("Cancel task", "parked", PLAN, ""),
        "dismiss": ("Dismiss", "failed", FUNDED, ""),
    }
    others = (
        ("top_up", "Top up", EMPTY, ""),
        ("refresh", "Refresh", FUNDED, ""),
        ("set", "saving a setting", "limits.task.CNY", "60"),
        ("set", "saving a setting", "limits.task.CNY", "50"),
    )
    assert {*on_tasks, *(action for action, *_ in others)} == set(get_args(get_type_hints(Deed)["action"]))

    def click(action, target, value):
        crowd.settle()
        return seconds(lambda: page.send(action, target, value))

    for action, (label, state, route, value) in on_tasks.items():
        with crowd.extra(state, route) as task:
            yield f"Page: {label}", click(action, task.session, value)
    for action, label, target, value in others:
        yield f"Page: {label}", click(action, target, value)
