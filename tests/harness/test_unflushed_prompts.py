"""A typed prompt that is in the session's log, while the log is not yet on disk."""

import shutil

import pytest

from dsh_gauge.demo.harness import wait_for
from tests.support.stories import Slow

# The next typed prompt that is logged turns the file `armed` into `stall`. No flush comes back while that exists.
SLOW_DISK = """
import { existsSync, renameSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
export function apply(ctx) {
  ctx.on("session/event", (_, { type, data }) => {
    if (type === "user/message" && data.source.kind === "user" && existsSync("armed")) renameSync("armed", "stall");
  });
  ctx.on("session/flush", async () => {
    while (existsSync("stall")) await sleep(20);
  });
}
"""
PROMPT = "Now the grammar"


def kept_prompts(stack):
    """Those that the app has stored, from a report that the plugin makes now."""
    stack.gauge.restart()
    stack.connected().gauge.refresh()
    return [entry.message["content"][0]["text"] for task in stack.gauge.stored_tasks() for entry in task.pending]


@pytest.fixture
def session(own, tmp_path):
    """A session that has had one turn, in a Harness with a slow disk."""
    (tmp_path / "slow-disk.mjs").write_text(SLOW_DISK)
    own.harness = own.new_harness({"insert": [{"id": "slow-disk", "name": str(tmp_path / "slow-disk.mjs")}]})
    session = own.start().session()
    own.harness.turn(session, "Port the lexer")
    own.gauge.session(session, "finished")
    return session


def type_and_stall(stack, session):
    (stack.harness.workspace / "armed").touch()
    stack.prompt(session, PROMPT)
    wait_for((stack.harness.workspace / "stall").exists)


def test_a_prompt_that_a_crash_takes_from_the_log_is_read_once_after_the_resume(own, session, tmp_path):
    logs = own.gauge.home.harness / "sessions"
    on_disk = shutil.copytree(logs, tmp_path / "on-disk")
    type_and_stall(own, session)
    assert kept_prompts(own) == [PROMPT]

    own.harness.stop(kill=True)
    shutil.copytree(on_disk, logs, dirs_exist_ok=True)
    (own.harness.workspace / "stall").unlink()
    own.harness.start()
    own.connected().gauge.task(session, wait="held_interrupted")
    own.gauge.run("resume", session)
    own.finished(session)
    assert own.requests(session)[-1].texts.count(PROMPT) == 1


def test_a_prompt_is_no_longer_kept_once_the_log_is_on_disk(own, session):
    own.replies[session] = [reply := Slow()]
    type_and_stall(own, session)
    (own.harness.workspace / "stall").unlink()
    reply.reached()
    wait_for(lambda: kept_prompts(own) == [])
    assert own.gauge.session(session, "running")
    reply.answer()
