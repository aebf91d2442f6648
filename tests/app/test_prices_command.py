"""`dsh-gauge prices`, against a table that is served on loopback."""

import json
import os
import subprocess
import sys
import threading
from datetime import UTC, datetime
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest

TABLE = {"moonshotai": {"models": {"kimi-next": {"cost": {"input": 1.5, "output": 7, "cache_read": 0.125}}}}}


@pytest.fixture
def site(tmp_path):
    (tmp_path / "api.json").write_text(json.dumps(TABLE))
    (tmp_path / "portal.html").write_text("<html>Please sign in</html>")
    with HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


@pytest.fixture
def prices(tmp_path):
    folder = tmp_path / "dsh" / "gauge"
    folder.mkdir(parents=True)
    (folder / "config.toml").write_text('language = "en"\nproxy = "direct"\n')

    def run(*arguments, code=0):
        command = [sys.executable, "-P", "-m", "dsh_gauge.tray", "prices", *arguments]
        environment = os.environ | {"DSH_HOME": str(folder.parent)}
        done = subprocess.run(command, env=environment, capture_output=True, encoding="utf-8", check=False)
        assert done.returncode == code, done.stderr
        return done.stdout + done.stderr

    return run


def test_a_refresh_brings_new_prices_and_a_failed_one_keeps_them(site, prices):
    assert "counted in tokens" in prices("show", "kimi-next", code=1)
    assert "Fetched 1 price" in prices("refresh", "--url", f"{site}/api.json")
    assert "HTTP 404" in prices("refresh", "--url", f"{site}/gone", code=1)
    assert "did not answer with a price table" in prices("refresh", "--url", f"{site}/portal.html", code=1)
    assert "not an address" in prices("refresh", "--url", "api.json", code=1)
    assert "moonshot: cache hit $0.125, cache miss $1.50, output $7.00" in prices("show", "kimi-next")
    listed = prices()
    assert f"moonshotai: 1 model · {datetime.now(UTC).date()} · models.dev" in listed
    assert "deepseek: 3 models · 2026-11-01 · DeepSeek" in listed and "openrouter: " in listed


def test_a_damaged_copy_is_reported_and_the_built_in_prices_stay(prices, tmp_path):
    (tmp_path / "dsh" / "gauge" / "public_prices.json").write_text("{")
    listed = prices()
    assert "is damaged" in listed and "moonshotai: " in listed
