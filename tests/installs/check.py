"""Installing with uv, pipx and `dsh plugin add`, away from the checkout. `tests/installs/run` brings those tools."""

import os
import re
import subprocess
import sys
from contextlib import closing

import pytest
from playwright.sync_api import expect

from dsh_gauge.demo.harness import wait_for
from tests.support.browser import Tab, address, chromium
from tests.support.bundle import CHECKOUT
from tests.support.stack import Stack

# The oldest systems that the Harness runs on, and some newer ones, with the Qt that each must get.
SYSTEMS = {
    ("x86_64-manylinux_2_28", ""): "6.9.3",
    ("aarch64-manylinux_2_28", ""): None,
    ("aarch64-manylinux_2_31", "qt"): "6.8.0.2",
    ("aarch64-apple-darwin", ""): "6.9.3",
    ("x86_64-apple-darwin", ""): "6.9.3",
}


def run(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, timeout=900, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout + done.stderr


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    folder = tmp_path_factory.mktemp("repository") / "dsh-gauge.git"
    run("git", "clone", "--bare", CHECKOUT, folder)
    return f"git+{folder.as_uri()}"


@pytest.fixture(autouse=True)
def away(isolated, tmp_path, tmp_path_factory, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("UV_CACHE_DIR", str(tmp_path_factory.getbasetemp() / "uv"))
    monkeypatch.setenv("UV_PYTHON", sys._base_executable)


@pytest.mark.parametrize(("system", "extra"), SYSTEMS)
def test_each_system_finds_wheels_and_the_qt_that_it_can_run(system, extra, tmp_path):
    options = ["--dry-run", "--only-binary", ":all:", "--target", tmp_path, "--python-platform", system]
    wanted = ["-r", CHECKOUT / "pyproject.toml", *(["--extra", extra] if extra else [])]
    plan = run("uv", "pip", "install", *options, *wanted, env=os.environ | {"MACOSX_DEPLOYMENT_TARGET": "12.0"})
    qt = re.search(r"pyside6-essentials==(\S+)", plan)
    assert "msgspec==" in plan and (qt and qt[1]) == SYSTEMS[system, extra]


@pytest.mark.parametrize("how", ["uv from a git URL", "pipx from a wheel"])
def test_once_installed_it_plays_the_demo_and_its_page(how, repository, gauge, tmp_path):
    if how.startswith("uv"):
        run("uv", "tool", "install", f"dsh-gauge[demo] @ {repository}")
    else:
        run("git", "clone", repository.removeprefix("git+"), "clone")
        run("uv", "build", "clone", "--out-dir", "dist")
        run("pipx", "install", f"{next(tmp_path.glob('dist/*.whl'))}[demo]")
    gauge.command = [tmp_path / ".local/bin/dsh-gauge"]
    assert "The parser is ported" in gauge.run("demo")
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with chromium() as browser, subprocess.Popen([*gauge.command, "demo", "--page"], **pipes) as demo:
        try:
            tab = Tab(browser)
            tab.show(next(word for line in demo.stdout for word in line.split() if word.startswith("http://")))
            expect(tab.figure).to_contain_text("left")
            print("drain", file=demo.stdin, flush=True)
            tab.composer.fill("More work")
            tab.composer.press("Enter")
            expect(tab.banner).to_contain_text("Resume now")
            print("top-up", file=demo.stdin, flush=True)
            expect(tab.banner).to_have_count(0)
        finally:
            demo.terminate()


def test_with_no_qt_it_runs_headless_and_says_how_to_add_it(repository, gauge, tmp_path):
    (overrides := tmp_path / "no-qt.txt").write_text("PySide6-Essentials; sys_platform == 'never'\n")
    run("uv", "tool", "install", "--overrides", overrides, repository)
    gauge.command = [tmp_path / ".local/bin/dsh-gauge"]
    assert gauge.start("--tray", "qt").status().running
    assert all("[qt]" in said for said in (gauge.output.read_text(), gauge.run("doctor"), gauge.run("window", code=1)))


def test_dsh_plugin_add_takes_the_repositorys_url(repository, gauge, provider):
    with closing(Stack(gauge, provider)) as stack, chromium() as browser:
        harness = stack.harness
        run(harness.program, "plugin", "--profile", "web", "add", repository, env=harness.environment)
        harness.start_with_page()
        wait_for(lambda: f"Get it from {repository}" in harness.log.read_text())
        gauge.run("plugin", "uninstall")
        session = stack.start().session()
        harness.turn(session, "work")
        assert [harness.plugin for harness in gauge.status().harnesses] == ["bundle"]
        tab = Tab(browser)
        tab.show(address(stack, session))
        expect(tab.figure).to_contain_text("¥42.50 left")
        harness.stop()
        run(harness.program, "plugin", "--profile", "web", "remove", "dsh-gauge", env=harness.environment)
        harness.start().turn(session, "without it")
        assert stack.endings(session)[-1] == {"kind": "completed"} and not gauge.status().harnesses
