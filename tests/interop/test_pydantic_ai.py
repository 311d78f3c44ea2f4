"""Real pydantic-ai writes a history, loads ours back after each stage, and goes on with the run."""

import json
import os
import subprocess
from pathlib import Path

import pytest
from pydantic_ai import Agent, ModelRetry
from pydantic_ai.messages import (
    ModelMessagesTypeAdapter,
    ModelResponse,
    RetryPromptPart,
    SystemPromptPart,
    TextPart,
    ThinkingPart,
    ToolCallPart,
    ToolReturnPart,
    UserPromptPart,
)
from pydantic_ai.models.function import FunctionModel

BINARY = Path(os.environ["MEMCONDENSE"]).resolve()
SYSTEM = "Work in small steps."
GOAL = "Find out why the nightly import is slow."
RULE = "Never restart the ledger."
CALLS = 12


class Harness:
    """An agent whose model follows a script, and remembers what it was last sent."""

    def __init__(self):
        self.script, self.sent = [], []
        self.agent = Agent(FunctionModel(self.answer), system_prompt=SYSTEM, instructions="Answer briefly.")

        @self.agent.tool_plain
        def read_log(path: str) -> str:
            if not path:
                raise ModelRetry("Name a file.")
            return "".join(f"{path} line {number}: é😀 waited on the ledger\n" for number in range(700))

        @self.agent.tool_plain
        def count_rows() -> dict[str, list[int]]:
            return {"rows": list(range(500))}

    def answer(self, messages, _info):
        self.sent = list(messages)
        return ModelResponse(parts=self.script.pop(0))

    def run(self, prompt, script, history=None):
        self.script = script
        return self.agent.run_sync(prompt, message_history=history)


def step(number):
    return [
        ThinkingPart("Look first.", signature=f"signed-{number}", provider_name="function"),
        TextPart(f"We decided that the loader must flush `batch_{number}` first, because it holds the ledger lock."),
        ToolCallPart("read_log", {"path": f"logs/{number}.txt"}),
    ]


def parts(messages, kind):
    return [part for message in messages for part in message.parts if isinstance(part, kind)]


@pytest.fixture(scope="module")
def history():
    harness = Harness()
    opening = [[ToolCallPart("read_log", {"path": ""}), ToolCallPart("count_rows", {})], [TextPart("Ready.")]]
    first = harness.run(GOAL, opening)
    script = [*map(step, range(CALLS)), [TextPart("The ledger is the cause.")]]
    return harness.run(RULE, script, first.all_messages()).all_messages_json()


def shrink_and_continue(history, tmp_path, *flags):
    """Our report, and what the model is sent when the run goes on from our result."""
    out = tmp_path / "out.json"
    command = [BINARY, "transcript", "-", "--out", out, "--json", *flags]
    done = subprocess.run(command, input=history, env={"HOME": str(tmp_path)}, capture_output=True, check=True)
    loaded = ModelMessagesTypeAdapter.validate_json(out.read_bytes())
    answers = parts(loaded, ToolReturnPart) + [part for part in parts(loaded, RetryPromptPart) if part.tool_name]
    assert sorted(part.tool_call_id for part in answers) == sorted(p.tool_call_id for p in parts(loaded, ToolCallPart))
    harness = Harness()
    result = harness.run("Go on.", [[ToolCallPart("count_rows", {})], [TextPart("Fixed.")]], loaded)
    assert result.output == "Fixed."
    assert [part.content for part in parts(harness.sent, SystemPromptPart)] == [SYSTEM]
    report = json.loads(done.stdout)
    assert report["format"] == "pydantic-ai" and report["new_tokens"] < report["old_tokens"]
    return report, harness.sent


def logs(messages):
    returns = parts(messages, ToolReturnPart)
    return [part.content for part in returns if part.tool_name == "read_log" and part.outcome == "success"]


def test_trimmed(history, tmp_path):
    report, sent = shrink_and_continue(history, tmp_path, "--trim")
    cut = ["tool result middle pruned" in log for log in logs(sent)]
    assert 0 < report["trimmed"] < CALLS and cut == [number < report["trimmed"] for number in range(CALLS)]


def test_emptied(history, tmp_path):
    report, sent = shrink_and_continue(history, tmp_path)
    gone = ["Run the tool again" in log for log in logs(sent)]
    assert 0 < report["emptied"] < CALLS and gone == [number < report["emptied"] for number in range(CALLS)]
    assert {"rows": list(range(500))} in [part.content for part in parts(sent[:4], ToolReturnPart)]
    assert len(parts(sent, ThinkingPart)) == CALLS


def test_emptied_without_stale_thinking(history, tmp_path):
    _, sent = shrink_and_continue(history, tmp_path, "--strip-thinking")
    assert [part.signature for part in parts(sent, ThinkingPart)] == ["signed-0"]


def test_summarised(history, tmp_path):
    report, sent = shrink_and_continue(history, tmp_path, "--budget", "30000 tokens")
    summary = parts(sent, UserPromptPart)[0].content
    assert summary.startswith(GOAL) and RULE in summary and "must flush" in summary and "logs/0.txt" in summary
    tail = ModelMessagesTypeAdapter.validate_json(history)[report["first_kept_entry"] :]
    assert report["new_tokens"] <= 30_000 and logs(sent) == logs(tail) != []
