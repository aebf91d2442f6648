"""A Harness that lacks some of what the plugin uses, as a newer release may."""

import re
from pathlib import Path

import pytest

from dsh_gauge.core.base.home import PACKAGE
from dsh_gauge.core.service.abilities import NEEDS
from dsh_gauge.demo.harness import wait_for
from dsh_gauge.demo.provider import Call, Say
from tests.support.stories import GOAL, WEEKLY, subagent

METHODS = [name for names in NEEDS.values() for name in names]
SERVICES = sorted({name.partition(".")[0] for name in METHODS})


def start_without(own, tmp_path, names):
    own.gauge.run("plugin", "uninstall")
    (hidden := tmp_path / "hidden").write_text(" ".join(names))
    config = {"plugin": (PACKAGE / "plugin/index.mjs").resolve().as_uri(), "hidden": str(hidden)}
    row = {"id": "hiding", "name": str(Path(__file__).with_name("hiding.mjs")), "config": config}
    own.harness = own.new_harness({"insert": [row]})
    own.gauge.start()
    own.harness.start()
    return hidden


def finishes_a_turn(own):
    session = own.session(subagent("Lexer"), Call(), Say())
    own.harness.turn(session, "work")
    own.heard_from_subagent(session)
    return all(ending == {"kind": "completed"} for ending in own.endings(session))


def test_a_whole_harness_lacks_nothing(own):
    own.start().harness.turn(own.session(GOAL), "work")
    own.harness.run_headless("work")
    assert own.gauge.refresh().problems == ()


def test_with_each_service_or_method_taken_away_in_turn_a_turn_still_finishes(own, tmp_path):
    hidden = start_without(own, tmp_path, [])
    for name in (*METHODS, *SERVICES):
        hidden.write_text(name)
        assert finishes_a_turn(own), name


@pytest.mark.parametrize("names", [METHODS, SERVICES], ids=["methods", "services"])
def test_with_all_of_them_gone_the_harness_starts_and_the_user_is_told_what_is_off(own, tmp_path, names):
    start_without(own, tmp_path, names)
    assert finishes_a_turn(own)
    wait_for(lambda: own.gauge.status().problems)
    said = own.gauge.run("doctor", code=1)
    assert all(feature in said for feature in ("Pausing in place is off", "Waking parked tasks is off"))
    assert re.match("This Harness lacks: Pausing in place, Waking", own.gauge.run("status"))


def test_without_the_means_to_wake_a_pause_still_works(own, tmp_path):
    start_without(own, tmp_path, ["sessionController.resolveAgent", "sessionQuery"])
    [problem] = wait_for(lambda: own.gauge.status().problems)
    assert (
        problem.startswith("Waking parked tasks is off") and "sessionController.resolveAgent, sessionQuery" in problem
    )
    session = own.prompt(own.session(WEEKLY))
    own.gauge.task(session, paused=True)
    own.gauge.run("resume")
    own.finished(session)
    assert own.endings(session) == [{"kind": "completed"}]
