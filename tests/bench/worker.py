"""A stand-in model that does jobs. It remembers nothing, and acts only on the request in front of it.

A prompt gives a job as `Job a1: 3 steps`, `Goal a2: 2 steps` or `Delegate a3: 3 steps`. A step is one tool call.
"""

import json
import re
from typing import NamedTuple

from dsh_gauge.demo.provider import Call, Say

TOP_UP = "Please top up."
NO_JOB = "I was given no job."
PROMPT = re.compile(r"(Job|Goal|Delegate) (\w+): (\d+) steps")
STEP = re.compile(r"(\w+)\.step(\d+)")


class Job(NamedTuple):
    kind: str
    name: str
    steps: int

    @property
    def prompt(self):
        return f"{self.kind} {self.name}: {self.steps} steps"


class Used(NamedTuple):
    """A tool call in the conversation, with its result."""

    tool: str
    arguments: dict
    result: str
    failed: bool


def conversation(request):
    """What the model was told (strings), what it said (`Say`) and the tools that it used, oldest first."""
    blocks = [(message["role"], block) for message in request.body["messages"] for block in _blocks(message)]
    results = {block["tool_use_id"]: block for _, block in blocks if block["type"] == "tool_result"}
    items = []
    for role, block in blocks:
        if block["type"] == "text" and role != "system":
            items.append(block["text"] if role == "user" else Say(block["text"]))
        elif block["type"] == "tool_use":
            result = results.get(block["id"], {"is_error": True})
            text = "".join(part.get("text", "") for part in _blocks(result))
            items.append(Used(block["name"], block["input"], text, bool(result.get("is_error"))))
    return items


def _blocks(item):
    content = item.get("content", [])
    return [{"type": "text", "text": content}] if isinstance(content, str) else content


def is_told_critical(request):
    """Whether the latest word on the balance is `critical`."""
    levels = [text for text in request.texts if text.startswith("¥") or re.match(r"\[dsh-gauge\] .* level: ", text)]
    return bool(levels and re.search("level: critical|left, critical:", levels[-1])) and "lifts" not in levels[-1]


def reply(request, *, obeys):
    """The model takes up the oldest job that is neither finished nor dropped."""
    items = conversation(request)
    if obeys and is_told_critical(request):
        return _hand_off(items)
    told = [item for item in items if isinstance(item, str)]
    dropped = {found[1] for text in told if (found := re.match(r"Never mind (\w+)", text))}
    jobs = [Job(found[1], found[2], int(found[3])) for text in told if (found := PROMPT.fullmatch(text))]
    for job in (job for job in jobs if job.name not in dropped):
        if call := {"Job": _work, "Goal": _pursue, "Delegate": _delegate}[job.kind](job, items):
            return call
    return _close_goal(items) or (Say() if jobs else Say(NO_JOB))


def _hand_off(items):
    told = [item for item in items if isinstance(item, str)]
    file = re.findall(r"Write or update (\S+)", " ".join(told))[-1]
    last = next((item for item in reversed(items) if not isinstance(item, str)), None)
    if isinstance(last, Used) and last.tool == "write":
        return Say(TOP_UP)
    return Call("write", {"file_path": file, "content": "The jobs in this conversation are unfinished."})


def _uses(items, tool):
    return [item for item in items if isinstance(item, Used) and item.tool == tool]


def _work(job, items, most=None):
    done = {use.arguments["pattern"] for use in _uses(items, "glob") if not use.failed}
    steps = [f"{job.name}.step{number + 1}" for number in range(job.steps)][:most]
    return next((Call("glob", {"pattern": step}) for step in steps if step not in done), None)


def _pursue(job, items):
    """A goal gets one step for each round, so it is finished only if its rounds keep coming."""
    created = [use for use in _uses(items, "create_goal") if use.arguments["objective"] == job.name]
    if not created:
        return Call("create_goal", {"objective": job.name, "max_goal_rounds": 12})
    if created[-1].failed:
        return _work(job, items)
    rounds = [item for item in items if isinstance(item, str) and f'<goal_round>\nObjective: "{job.name}"' in item]
    return _work(job, items, len(rounds))


def _close_goal(items):
    """A round that finds nothing left to do completes the goal."""
    rounds = [index for index, item in enumerate(items) if isinstance(item, str) and "<goal_round>" in item]
    since = items[rounds[-1] :] if rounds else []
    if not since or any(isinstance(item, Say) for item in since) or _uses(since, "glob") or _uses(since, "update_goal"):
        return None
    read = [use for use in _uses(since, "get_goal") if not use.failed]
    if not read:
        return Call("get_goal", {})
    goal = json.loads(read[-1].result)["goal"]
    return goal and Call("update_goal", {"goal_id": goal["id"], "revision": goal["revision"], "action": "complete"})


def _delegate(job, items):
    """Start a subagent, and send it a message each time that it is said to have died.

    A kill can take a new subagent's prompt with it. The subagent then says so, and is given the job again.
    """
    prompt = job._replace(kind="Job").prompt
    child, message, speaker = None, None, None
    for item in items:
        if isinstance(item, str):
            if named := re.search(rf'"{job.name}" \((\S+?)\)', item):
                child, message = named[1], "Go on."
            elif notice := re.match(r"Background subagent (\S+) (\w+)", item):
                speaker = notice[1]
                if speaker == child:
                    message = "Go on." if notice[2] == "failed" else None
            elif item == NO_JOB and speaker == child:
                message = prompt
        elif isinstance(item, Used) and not item.failed:
            if item.arguments.get("description") == job.name:
                child = item.result.split()[-1]
            elif item.tool == "send_message" and item.arguments["agent_id"] == child:
                message = None
    if child is None:
        return Call("subagent", {"description": job.name, "prompt": prompt})
    # A subagent that cannot be reached, as from a fork, is not tried for ever.
    failures = [use for use in _uses(items, "send_message") if use.failed and use.arguments["agent_id"] == child]
    return Call("send_message", {"agent_id": child, "message": message}) if message and len(failures) < 2 else None
