"""One reply, as each vendor's API would send it."""

import json
import uuid
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

OUTPUT_TOKENS = 20
Json = dict[str, Any]
Response = tuple[str, bytes]
"""The content type and the body."""


def new_id(kind: str) -> str:
    return f"{kind}_{uuid.uuid4().hex[:16]}"


@dataclass(frozen=True)
class Call:
    tool: str
    arguments: Json
    namespace: str | None = None
    id: str = field(default_factory=lambda: new_id("call"))


@dataclass(frozen=True)
class Reply:
    """It has either words or calls."""

    model: str
    words: str
    calls: list[Call]
    input_tokens: int

    def usage(self, input_name: str, output_name: str, total_name: str) -> Json:
        total = self.input_tokens + OUTPUT_TOKENS
        return {input_name: self.input_tokens, output_name: OUTPUT_TOKENS, total_name: total}


def stream(events: list[Json], ending: str = "") -> Response:
    names = [f"event: {event['type']}\n" if "type" in event else "" for event in events]
    body = "".join(f"{name}data: {json.dumps(event)}\n\n" for name, event in zip(names, events, strict=True))
    return "text/event-stream", (body + ending).encode()


def anthropic_messages(reply: Reply) -> Response:
    blocks: list[tuple[Json, Json]] = [
        (
            {"type": "tool_use", "id": call.id, "name": call.tool, "input": {}},
            {"type": "input_json_delta", "partial_json": json.dumps(call.arguments)},
        )
        for call in reply.calls
    ] or [({"type": "text", "text": ""}, {"type": "text_delta", "text": reply.words})]
    usage = {"input_tokens": reply.input_tokens, "output_tokens": OUTPUT_TOKENS}
    message = {"type": "message", "id": new_id("msg"), "role": "assistant", "model": reply.model, "content": []}
    events: list[Json] = [{"type": "message_start", "message": {**message, "usage": usage}}]
    for index, (empty, filling) in enumerate(blocks):
        events += [
            {"type": "content_block_start", "index": index, "content_block": empty},
            {"type": "content_block_delta", "index": index, "delta": filling},
            {"type": "content_block_stop", "index": index},
        ]
    ending = {"stop_reason": "tool_use" if reply.calls else "end_turn"}
    return stream([*events, {"type": "message_delta", "delta": ending, "usage": usage}, {"type": "message_stop"}])


def openai_responses(reply: Reply) -> Response:
    items: list[Json] = [
        {"type": "function_call", "call_id": call.id, "name": call.tool, "arguments": json.dumps(call.arguments)}
        | ({"namespace": call.namespace} if call.namespace else {})
        for call in reply.calls
    ] or [{"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": reply.words}]}]
    response = {"id": new_id("resp"), "usage": reply.usage("input_tokens", "output_tokens", "total_tokens")}
    done: list[Json] = [{"type": "response.output_item.done", "item": item} for item in items]
    return stream([*done, {"type": "response.completed", "response": response}])


def openai_chat(reply: Reply) -> Response:
    delta: Json = {"role": "assistant", "content": reply.words}
    for index, call in enumerate(reply.calls):
        function = {"name": call.tool, "arguments": json.dumps(call.arguments)}
        delta.setdefault("tool_calls", []).append(
            {"index": index, "id": call.id, "type": "function", "function": function}
        )
    chunk = {
        "object": "chat.completion.chunk",
        "id": new_id("chat"),
        "model": reply.model,
        "choices": [{"index": 0, "delta": delta, "finish_reason": "tool_calls" if reply.calls else "stop"}],
        "usage": reply.usage("prompt_tokens", "completion_tokens", "total_tokens"),
    }
    return stream([chunk], "data: [DONE]\n\n")


def gemini_content(reply: Reply) -> Json:
    calls: list[Json] = [{"functionCall": {"name": call.tool, "args": call.arguments}} for call in reply.calls]
    content = {"role": "model", "parts": calls or [{"text": reply.words}]}
    return {
        "candidates": [{"content": content, "finishReason": "STOP"}],
        "usageMetadata": reply.usage("promptTokenCount", "candidatesTokenCount", "totalTokenCount"),
    }


PROTOCOLS: dict[str, Callable[[Reply], Response]] = {
    "/messages": anthropic_messages,
    "/responses": openai_responses,
    "/chat/completions": openai_chat,
    ":streamGenerateContent": lambda reply: stream([gemini_content(reply)]),
    ":generateContent": lambda reply: ("application/json", json.dumps(gemini_content(reply)).encode()),
}
"""By how the path ends."""
