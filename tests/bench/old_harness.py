"""The plugin on Harness 0.1.5rc1: it says that it does nothing there, and sessions stay loadable.

python -m tests.bench.old_harness downloads that Harness into `build/`.
"""

import json
import subprocess
import sys
from pathlib import Path

from dsh_gauge.demo.harness import wait_for
from dsh_gauge.demo.provider import Page
from tests.support.stack import scratch_stack

FOLDER = Path("build/old-harness").absolute()
# That version speaks to DeepSeek in OpenAI's format, and its wheel starts only without the title generator.
CHUNK = {"choices": [{"index": 0, "delta": {"role": "assistant", "content": "Done."}, "finish_reason": "stop"}]}
REPLY = Page(200, f"data: {json.dumps(CHUNK)}\n\ndata: [DONE]\n\n", {"Content-Type": "text/event-stream"})
NO_TITLES = {"id": "session-title-llm", "disabled": True}

if not FOLDER.exists():
    subprocess.run(
        [sys.executable, "-m", "pip", "install", "-q", "--target", FOLDER, "deepseek-harness-runtime-bin==0.1.5rc1"],
        check=True,
    )
[program] = (path for path in FOLDER.glob("*/runtime/deepseek-harness-*") if path.name.endswith(("x64", "arm64")))

with scratch_stack() as stack:
    gauge = stack.gauge.start()
    stack.provider.script = lambda _: wait_for(lambda: "0.2 or later" in str(gauge.status().problems)) and REPLY
    done = stack.new_harness(NO_TITLES, program=str(program)).run_headless("work")
    assert done.returncode == 0 and "needs DeepSeek Harness 0.2" in done.stderr, done.stderr
    [request] = stack.provider.requests
    assert not any(
        sign in json.dumps([request.body["messages"], request.body["tools"]]) for sign in ("dsh-gauge", "check_balance")
    )
    print("ok  on 0.1.5rc1 the task runs, the model gets nothing from the plugin, and both sides say why")

    [session] = (path.name for path in gauge.home.harness.glob("sessions/*/*"))
    gauge.run("plugin", "uninstall")
    stack.harness = stack.new_harness(NO_TITLES, program=str(program)).start()
    assert stack.endings(session) == [{"kind": "completed"}]
    print("ok  the session loads again once the plugin is removed")
