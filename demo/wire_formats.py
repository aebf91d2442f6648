"""The stand-in's replies, and how each is streamed in Anthropic's format and in OpenAI's."""

import json
import time
from dataclasses import dataclass, field
from typing import Any

Event = dict[str, Any]


@dataclass
class Say:
    """A reply that ends the turn."""

    text: str = "Done."
    thinking: str = ""
    # Why it ends, in Anthropic's format. `max_tokens` is a reply that is cut off.
    stop_reason: str = "end_turn"


@dataclass
class Call:
    """A reply that calls a tool, so another step follows."""

    tool: str = "glob"
    arguments: dict[str, Any] = field(default_factory=lambda: {"pattern": "*.none"})
    thinking: str = ""


def anthropic_stream(model: str, reply: Say | Call, usage: dict[str, int]) -> list[str]:
    """DeepSeek speaks this format too."""
    name = f"demo_{time.time_ns()}"
    blocks: list[tuple[Event, list[Event]]] = []
    if reply.thinking:
        signed = {"type": "signature_delta", "signature": "demo-signature"}
        thought = {"type": "thinking_delta", "thinking": reply.thinking}
        blocks.append(({"type": "thinking", "thinking": ""}, [thought, signed]))
    if isinstance(reply, Say):
        blocks.append(({"type": "text", "text": ""}, [{"type": "text_delta", "text": reply.text}]))
    else:
        arguments = {"type": "input_json_delta", "partial_json": json.dumps(reply.arguments)}
        blocks.append(({"type": "tool_use", "id": name, "name": reply.tool, "input": {}}, [arguments]))
    message = {"id": name, "type": "message", "role": "assistant", "model": model, "content": [], "usage": usage}
    events: list[Event] = [{"type": "message_start", "message": message}]
    for index, (block, deltas) in enumerate(blocks):
        events.append({"type": "content_block_start", "index": index, "content_block": block})
        events += [{"type": "content_block_delta", "index": index, "delta": delta} for delta in deltas]
        events.append({"type": "content_block_stop", "index": index})
    stop = {"stop_reason": reply.stop_reason if isinstance(reply, Say) else "tool_use"}
    events.append({"type": "message_delta", "delta": stop, "usage": {"output_tokens": usage["output_tokens"]}})
    events.append({"type": "message_stop"})
    return [f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in events]


def openai_stream(model: str, reply: Say | Call, usage: dict[str, int]) -> list[str]:
    name = f"demo_{time.time_ns()}"
    deltas: list[Event] = [{"role": "assistant"}]
    if reply.thinking:
        deltas.append({"reasoning_content": reply.thinking})
    if isinstance(reply, Say):
        deltas.append({"content": reply.text})
    else:
        function = {"name": reply.tool, "arguments": json.dumps(reply.arguments)}
        deltas.append({"tool_calls": [{"index": 0, "id": name, "type": "function", "function": function}]})
    cached = usage["cache_read_input_tokens"]
    counts = {
        "prompt_tokens": usage["input_tokens"] + cached,
        "completion_tokens": usage["output_tokens"],
        "prompt_tokens_details": {"cached_tokens": cached},
    }
    finish = {"index": 0, "delta": {}, "finish_reason": "stop" if isinstance(reply, Say) else "tool_calls"}
    chunks: list[Event] = [{"choices": [{"index": 0, "delta": delta}]} for delta in deltas]
    chunks.append({"choices": [finish], "usage": counts})
    head = {"id": name, "object": "chat.completion.chunk", "model": model}
    return [*(f"data: {json.dumps(head | chunk)}\n\n" for chunk in chunks), "data: [DONE]\n\n"]
