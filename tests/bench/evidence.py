"""One timeline of a run that failed, for whoever has to find the cause."""

import json
from datetime import UTC, datetime

from tests.bench.logs import task_logs

_SHOWN = ("turn/", "user/message", "assistant/", "tool/", "agent/inbox", "goal/", "llm/retry")


def keep_evidence(path, stack, sessions, notes):
    """`notes` are pairs of a time and a text."""
    lines = [(at, f"** {text}") for at, text in notes]
    for request in stack.provider.requests:
        lines.append((request.at, f"{request.session[:10]} >> {'refused' if request.refused else 'paid'}"))
    for log in (log for session in sessions for log in task_logs(stack.harness, session)):
        for event in log.events:
            if event["type"].startswith(_SHOWN):
                lines.append((event["time"] / 1000, f"{log.session[:10]} {event['type']} {_gist(event['data'])}"))
    lines.sort(key=lambda line: line[0])
    timeline = [f"{datetime.fromtimestamp(at, UTC):%H:%M:%S.%f}"[:-3] + f" {text}" for at, text in lines]
    rest = [str(stack.gauge.status().tasks), stack.gauge.log()[-3000:]] if stack.gauge.process else []
    path.parent.mkdir(parents=True, exist_ok=True)
    warnings = [line for line in stack.harness.log.read_text().splitlines() if "dsh-gauge" in line]
    path.write_text("\n".join([*timeline, *rest, *warnings]))


def _gist(data):
    content = data.get("message", data).get("content")
    if not content:
        return json.dumps(data, ensure_ascii=False)[:260]
    return " ".join(block.get("text") or block.get("arguments", "") for block in content)[:420].replace("\n", " ")
