"""The product as it is shipped: built into a wheel, and run away from the checkout."""

import shutil
import subprocess
import sys
from pathlib import Path

CHECKOUT = Path(__file__).parents[2]


def test_from_a_built_wheel_the_demo_plays_the_whole_story_and_touches_nothing(
    gauge, tmp_path, tmp_path_factory, monkeypatch
):
    build = tmp_path_factory.mktemp("wheel")
    source = shutil.copytree(
        CHECKOUT, build / "source", ignore=shutil.ignore_patterns(".*", "build", "*.egg-info", "tests", "docs")
    )
    options = [
        "--quiet",
        "--no-deps",
        "--no-index",
        "--no-build-isolation",
        "--no-cache-dir",
        "--target",
        build / "site",
    ]
    subprocess.run([sys.executable, "-m", "pip", "install", *options, source], check=True)
    monkeypatch.setenv("PYTHONPATH", str(build / "site"))
    monkeypatch.chdir(tmp_path)
    where = subprocess.check_output(
        [sys.executable, "-c", "from dsh_gauge.core.base.home import PACKAGE; print(PACKAGE)"], text=True
    )
    assert where.strip() == str(build / "site/dsh_gauge")

    gauge.command = [build / "site/bin/dsh-gauge"]
    before = set(tmp_path.rglob("*"))
    story = gauge.run("demo")
    for line in ("level: low", "writes GOAL.md", "1 task waiting", "reads GOAL.md", "The parser is ported"):
        assert line in story
    assert set(tmp_path.rglob("*")) == before
