import os
import time

import pytest
from hypothesis import HealthCheck, settings

from dsh_gauge.core.base.home import Home
from dsh_gauge.demo.provider import StandIn
from tests.support.gauge import Gauge, isolated_environment

# Seeded and quick by default. HYPOTHESIS_PROFILE=fuzz searches at random, for much longer.
settings.register_profile(
    "quick", derandomize=True, database=None, deadline=None, max_examples=120, suppress_health_check=list(HealthCheck)
)
settings.register_profile("fuzz", settings.get_profile("quick"), derandomize=False, max_examples=5000)
settings.load_profile(os.environ.get("HYPOTHESIS_PROFILE", "quick"))


@pytest.fixture(autouse=True)
def isolated(tmp_path, monkeypatch):
    """No test sees the user's home, display, keyring, proxy or language."""
    environment = isolated_environment(tmp_path)
    for name in os.environ.keys() - environment.keys():
        monkeypatch.delenv(name)
    for name, value in environment.items():
        monkeypatch.setenv(name, value)
    time.tzset()


@pytest.fixture
def home(isolated):
    home = Home.from_environment()
    home.create()
    return home


@pytest.fixture
def provider():
    stand_in = StandIn()
    yield stand_in
    stand_in.close()


@pytest.fixture
def gauge(home):
    """The command line, and the app once it is started."""
    gauge = Gauge(home)
    yield gauge
    gauge.stop()
    assert "Traceback" not in gauge.log(), gauge.log()


@pytest.fixture
def app(gauge):
    return gauge.start()
