"""What the Harness's own session logs say has happened."""

import json
import re
from collections import Counter

from tests.bench.worker import STEP


class Log:
    """The events of one session. Times are in seconds, like those of the provider's requests."""

    def __init__(self, harness, session):
        self.session = session
        self.events = harness.do("events", session)

    def of(self, kind):
        return [(event["time"] / 1000, event["data"]) for event in self.events if event["type"] == kind]

    @property
    def children(self):
        """A kill can take a subagent's entry in the catalogue with it, so those that were sent a message count too."""
        messaged = re.findall(r"message delivered to agent ([\w-]+)", str(self.of("tool/result")))
        return list(dict.fromkeys([*(data["childId"] for _, data in self.of("subagent/catalog")), *messaged]))

    @property
    def prompts(self):
        """How often the model was given each text that the user typed."""
        typed = (data for _, data in self.of("user/message") if data["source"]["kind"] == "user")
        return Counter(data["content"][0]["text"] for data in typed)

    @property
    def wakes(self):
        """The times of the automatic resume messages."""
        sources = ((at, data["source"]) for at, data in self.of("user/message"))
        return [at for at, source in sources if source["kind"] == "dsh-gauge" and source.get("form") == "notice"]

    @property
    def steps(self):
        """The job and number of each step that has a good result, by the id of its tool call."""
        results = (data["message"] for _, data in self.of("tool/result"))
        good = {result["toolCallId"] for result in results if not result.get("isError")}
        calls = (data for _, data in self.of("tool/call") if data["name"] == "glob" and data["callId"] in good)
        return {data["callId"]: STEP.fullmatch(json.loads(data["arguments"])["pattern"]).groups() for data in calls}

    @property
    def is_in_turn(self):
        return len(self.of("turn/start")) > len(self.of("turn/end"))


def task_logs(harness, session):
    """The log of a root session, and then those of its subagents."""
    root = Log(harness, session)
    return [root, *(Log(harness, child) for child in root.children)]


def times_done(job, logs):
    """How often each step of the job was done. A fork repeats its original's tool calls, and those count once."""
    steps = Counter(step for step in {id: step for log in logs for id, step in log.steps.items()}.values())
    return [steps[job.name, str(number + 1)] for number in range(job.steps)]


def unloadable(stack, sessions, *, with_plugin):
    """The root sessions that a fresh Harness cannot open, or whose subagents it cannot read."""
    stack.harness.stop()
    if not with_plugin:
        stack.gauge.run("plugin", "uninstall")
    stack.harness.start()
    found = []
    for session in sessions:
        try:
            stack.harness.do("queue", session)
            task_logs(stack.harness, session)
        except RuntimeError as error:
            found.append(f"{session}: {error}")
    return found
