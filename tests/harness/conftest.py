import os
from contextlib import suppress
from decimal import Decimal
from unittest import mock

import pytest

from dsh_gauge.core.base.errors import GaugeError
from dsh_gauge.core.base.home import Home
from dsh_gauge.demo.provider import USAGE, Say, StandIn
from tests.support.gauge import Gauge, isolated_environment
from tests.support.stack import Stack


@pytest.fixture
def own(gauge, provider):
    """A stack of this test's own, not yet started, for tests that stop and restart things."""
    stack = Stack(gauge, provider)
    yield stack
    stack.close()


@pytest.fixture(scope="module")
def routes():
    """More routes for the module's running stack."""
    return {}


@pytest.fixture(scope="module")
def shared(tmp_path_factory, routes):
    with mock.patch.dict(os.environ, isolated_environment(tmp_path_factory.mktemp("stack")), clear=True):
        home = Home.from_environment()
        home.create()
        stack = Stack(Gauge(home), StandIn())
        stack.harness = stack.new_harness(routes=routes)
        try:
            stack.start()
        except BaseException:
            stack.close()
            raise
    yield stack
    stack.close()
    stack.provider.close()


@pytest.fixture
def stack(shared, monkeypatch):
    """The module's running stack, with a full wallet, default settings and no tasks."""
    monkeypatch.setenv("DSH_HOME", str(shared.gauge.home.harness))
    shared.gauge.call("hold")
    for task in shared.gauge.status().tasks:
        with suppress(GaugeError):  # It may have just finished.
            shared.gauge.call("forget", task.session)
    for session in shared.gauge.status().sessions:
        if session.needs_user:
            shared.gauge.call("forget", session.session)
    shared.gauge.home.config.write_text("")
    for stand_in in (shared.provider, shared.other):
        stand_in.pages, stand_in.read_delay, stand_in.step_cost = {}, 0, Decimal(0)
        stand_in.outage, stand_in.usage, stand_in.balance = None, dict(USAGE), Decimal("42.50")
        stand_in.prices = {}
        stand_in.requests.clear()
        stand_in.side_requests.clear()
    shared.replies.clear()
    shared.subagent_script = lambda _: Say()
    for path in shared.harness.workspace.glob("GOAL*.md"):
        path.unlink()
    shared.set_balance("42.50")
    yield shared
    assert "Traceback" not in shared.gauge.log(), shared.gauge.log()
    assert "dsh-gauge:" not in shared.harness.log.read_text()
