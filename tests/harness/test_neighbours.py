"""Beside other plugins that drop, throw and refuse."""

import pytest

from dsh_gauge.demo.provider import Call
from tests.support.stack import snapshots
from tests.support.stories import STUBBORN, drain, typing

# It acts on a session while a file of that name lies in the workspace.
NEIGHBOUR = """
import { existsSync } from "node:fs";
export function apply(ctx) {
  const failure = { code: "BUDGET", message: "Session budget exceeded" };
  ctx.get("appReady").onReady(() => {
    ctx.on("agent/pre-step", async (_, next) => {
      if (existsSync("throw")) throw new Error(failure.message);
      const decision = await next();
      const messages = decision.messages?.filter(({ source }) => source.form !== "snapshot");
      return existsSync("drop") && messages ? { ...decision, messages } : decision;
    }, { prepend: true });
    ctx.on("llm/stream", (_, next) => {
      return existsSync("refuse") ? [{ type: "finish", reason: { kind: "error", failure } }] : next();
    }, { prepend: true });
  });
}
"""


@pytest.fixture
def beside(own, tmp_path):
    (tmp_path / "neighbour.mjs").write_text(NEIGHBOUR)
    own.harness = own.new_harness({"insert": [{"id": "neighbour", "name": str(tmp_path / "neighbour.mjs")}]})
    return own.start()


def test_a_model_is_warned_before_it_is_stopped_even_if_another_plugin_drops_snapshots(beside):
    (beside.harness.workspace / "drop").touch()
    session = beside.prompt(beside.session(drain(beside, Call()), *STUBBORN))
    beside.gauge.task(session, wait="top_up")
    usual, warned, *rest = beside.requests(session)
    assert not snapshots(usual.texts) and "Write or update GOAL.md" in warned.new_texts[-1] and len(rest) == 3


def test_another_plugins_stop_is_not_taken_for_the_providers_quota_and_loses_no_task(beside):
    for how in ("throw", "refuse"):
        (switch := beside.harness.workspace / how).touch()
        session = beside.session()
        beside.harness.turn(session, "work")
        assert beside.endings(session)[0]["error"]["message"] == "Session budget exceeded"
        assert beside.gauge.session(session, "failed").detail == "Session budget exceeded"
        assert all(task.wait == "held_failed" for task in beside.gauge.refresh().tasks)
        switch.unlink()

    session = beside.session(typing(beside, "then add tests", then=drain(beside, Call())))
    beside.harness.turn(session, "work")
    (switch := beside.harness.workspace / "throw").touch()
    beside.set_balance("10")
    assert beside.gauge.task(session, wait="held_failed").reason == "Session budget exceeded"
    switch.unlink()
    beside.gauge.run("resume", session)
    beside.finished(session)
    assert "then add tests" in beside.requests(session)[-1].new_texts
