"""How each host is pointed at the scripted model, and asked something without a terminal."""

import json
import re
from abc import ABC, abstractmethod
from collections.abc import Iterable
from pathlib import Path
from typing import ClassVar

import pytest
from box import Box, Outcome, write
from model import KEY, Step, Turn
from packages import Packages
from protocols import Call

Script = Iterable[Step] | Turn
WINDOW = 200_000


class Host(ABC):
    name: ClassVar[str]
    """As memcondense calls it."""
    memory: Path

    def __init__(self, box: Box, packages: Packages) -> None:
        self.box, self.packages = box, packages
        box.add_to_path(packages.node)
        self.configure()

    @abstractmethod
    def configure(self) -> None:
        """Sets `memory`, names the model, and turns updates and telemetry off."""

    @abstractmethod
    def ask(self, prompt: str, *flags: str, script: Script = ()) -> Outcome: ...

    @abstractmethod
    def recalling(self, query: str) -> list[Step]:
        """What a model does to call the `recall` tool of our MCP server."""


class CodingHost(Host):
    """One that has hooks and plugins, and whose conversations we shrink."""

    instructions: ClassVar[str]
    own_instructions: ClassVar[tuple[str, ...]]
    """Words of what it tells the model besides that file."""
    logs: ClassVar[str]
    """Where its conversations are, from the home folder."""
    window: ClassVar[int] = WINDOW
    largest_output: ClassVar[int] = 24_000
    """In bytes. The host passes this much from a tool on uncut."""

    @abstractmethod
    def resume(self, session: str | None, prompt: str, script: Script = ()) -> Outcome:
        """Goes on with that conversation, or with the last."""

    @abstractmethod
    def reading(self, file: Path) -> Call: ...

    @abstractmethod
    def install_plugin(self, repository: Path) -> None: ...

    @abstractmethod
    def allow_compaction(self, allowed: bool) -> None: ...


class ClaudeCode(CodingHost):
    name = "claude-code"
    instructions = "CLAUDE.md"
    own_instructions = ("Primary working directory",)
    logs = ".claude/projects/*/*.jsonl"
    RECALL = ("mcp__memcondense__recall", "mcp__plugin_memcondense_memcondense__recall")

    def configure(self) -> None:
        (self.program,) = self.packages.npm("claude").parent.glob("claude-code-linux-*/claude")
        project = re.sub("[^0-9A-Za-z]", "-", str(self.box.project))
        self.memory = self.box.home / ".claude/projects" / project / "memory/MEMORY.md"
        self.box.environment |= {
            "ANTHROPIC_BASE_URL": self.box.model.url,
            "ANTHROPIC_API_KEY": KEY,
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "DISABLE_AUTOUPDATER": "1",
        }
        self.recall_tool = self.RECALL[0]
        self.allow_compaction(True)

    def ask(self, prompt: str, *flags: str, script: Script = ()) -> Outcome:
        grants = ["--permission-mode", "manual", "--allowedTools", f"Bash,Read,Edit,{self.recall_tool}"]
        window = ["--autocompact", self.compacts_within]
        return self.box.run(self.program, "-p", prompt, *grants, *window, *flags, script=script)

    def recalling(self, query: str) -> list[Step]:
        return [
            [Call("ToolSearch", {"query": f"select:{self.recall_tool}"})],
            [Call(self.recall_tool, {"query": query})],
        ]

    def resume(self, session: str | None, prompt: str, script: Script = ()) -> Outcome:
        return self.ask(prompt, *(["--resume", session] if session else ["--continue"]), script=script)

    def reading(self, file: Path) -> Call:
        return Call("Bash", {"command": f"cat {file.name}"})

    def install_plugin(self, repository: Path) -> None:
        self.box.run(self.program, "plugin", "marketplace", "add", repository)
        self.box.run(self.program, "plugin", "install", "memcondense@memcondense")
        self.recall_tool = self.RECALL[1]

    def allow_compaction(self, allowed: bool) -> None:
        self.compacts_within = f"{self.window // 1000}k" if allowed else "1000k"

    def compact(self, summary: str) -> None:
        self.resume(None, "/compact", script=[f"<summary>{summary}</summary>"])


class Codex(CodingHost):
    name = "codex"
    instructions = "AGENTS.md"
    own_instructions = ("Answer in plain words.", "<permissions instructions>", "<skills_instructions>", "<cwd>")
    logs = ".codex/sessions/**/rollout-*.jsonl"
    largest_output = 9_600

    def configure(self) -> None:
        self.program = self.packages.npm("codex") / "bin/codex.js"
        # It has no memory file of its own that a pass may rewrite, so the agent reads the project's.
        self.memory = self.box.project / "MEMORY.md"
        self.box.environment["SCRIPTED_KEY"] = KEY
        self.trusts_hooks = True
        self.allow_compaction(True)
        settings = f"""\
model = "scripted"
model_provider = "scripted"
developer_instructions = "{self.own_instructions[0]}"
sandbox_mode = "read-only"
web_search = "disabled"
check_for_update_on_startup = false
analytics = {{ enabled = false }}
feedback = {{ enabled = false }}
features = {{ apps = false, remote_plugin = false, daemon_auto_start = false, daemon_updates = false }}

[model_providers.scripted]
name = "Scripted"
base_url = "{self.box.model.url}/v1"
wire_api = "responses"
env_key = "SCRIPTED_KEY"
"""
        write(self.box.home / ".codex/config.toml", settings)

    def ask(self, prompt: str, *flags: str, script: Script = ()) -> Outcome:
        # Stands in for the user's approval of each hook, which only the interactive program asks for.
        trust = ["--dangerously-bypass-hook-trust"] if self.trusts_hooks else []
        window = ["-c", f"model_context_window={self.compacts_within}"]
        return self.box.run(self.program, "exec", *trust, *window, *flags, prompt, script=script)

    def recalling(self, query: str) -> list[Step]:
        return [[Call("recall", {"query": query}, namespace="mcp__memcondense")]]

    def resume(self, session: str | None, prompt: str, script: Script = ()) -> Outcome:
        return self.ask(prompt, "resume", session or "--last", script=script)

    def reading(self, file: Path) -> Call:
        return Call("exec_command", {"cmd": f"cat {file.name}"})

    def install_plugin(self, repository: Path) -> None:
        self.box.run(self.program, "plugin", "marketplace", "add", repository)
        self.box.run(self.program, "plugin", "add", "memcondense@memcondense")

    def allow_compaction(self, allowed: bool) -> None:
        self.compacts_within = self.window if allowed else self.window * 5 // 4

    def compact(self, summary: str) -> None:
        self.ask("Go on.", "-c", "model_auto_compact_token_limit=1000", "resume", "--last", script=[summary])


class Gemini(CodingHost):
    name = "gemini"
    instructions = "GEMINI.md"
    own_instructions = ("<session_context>",)
    logs = ".gemini/tmp/*/chats/session-*.jsonl"
    # It hides old tool output by itself once a history has 256 KiB, so tools cannot fill the model's real window.
    # We take a smaller one, and move the point at which it compacts to match: half of the window.
    window = 70_000
    REAL_WINDOW = 1_048_576
    largest_output = 16_000

    def configure(self) -> None:
        self.program = self.packages.npm("gemini") / "bundle/gemini.js"
        self.memory = self.box.home / ".gemini/tmp" / self.box.project.name / "memory/MEMORY.md"
        self.box.environment |= {
            "GOOGLE_GEMINI_BASE_URL": self.box.model.url,
            "GEMINI_API_KEY": KEY,
            "GEMINI_CLI_TRUST_WORKSPACE": "true",
        }
        settings = {
            "security": {"auth": {"selectedType": "gemini-api-key"}},
            "model": {"name": "gemini-2.5-pro"},
            "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
            "privacy": {"usageStatisticsEnabled": False},
        }
        self.settings = write(self.box.home / ".gemini/settings.json", settings)

    def ask(self, prompt: str, *flags: str, script: Script = ()) -> Outcome:
        grant = "--allowed-tools=mcp_memcondense_recall"
        return self.box.run(self.program, grant, "--prompt", prompt, *flags, script=script)

    def recalling(self, query: str) -> list[Step]:
        return [[Call("mcp_memcondense_recall", {"query": query})]]

    def resume(self, session: str | None, prompt: str, script: Script = ()) -> Outcome:
        return self.ask(prompt, "--resume", session or "latest", script=script)

    def reading(self, file: Path) -> Call:
        return Call("read_file", {"file_path": file.name})

    def install_plugin(self, repository: Path) -> None:
        self.box.run(self.program, "extensions", "install", repository, "--consent")

    def allow_compaction(self, allowed: bool) -> None:
        settings = json.loads(self.settings.read_text())
        settings["model"]["compressionThreshold"] = self.window / 2 / self.REAL_WINDOW if allowed else 1
        write(self.settings, settings)


class OpenClaw(Host):
    name = "openclaw"

    def configure(self) -> None:
        self.memory = self.box.home / ".openclaw/workspace/MEMORY.md"
        self.box.environment["OPENCLAW_NO_AUTO_UPDATE"] = "1"
        provider = {
            "api": "openai-completions",
            "baseUrl": f"{self.box.model.url}/v1",
            "apiKey": KEY,
            "models": [{"id": "model", "name": "Scripted", "contextWindow": WINDOW, "maxTokens": 4096}],
        }
        settings = {
            "models": {"mode": "replace", "providers": {"scripted": provider}},
            "agents": {"defaults": {"model": {"primary": "scripted/model"}, "skipBootstrap": True}},
            "memory": {"search": {"provider": "none"}},
            "update": {"checkOnStart": False},
        }
        write(self.box.home / ".openclaw/openclaw.json", settings)

    def ask(self, prompt: str, *flags: str, script: Script = ()) -> Outcome:
        program = self.packages.npm("openclaw") / "openclaw.mjs"
        return self.box.run(program, "agent", "--local", "--agent", "main", "-m", prompt, *flags, script=script)

    def recalling(self, query: str) -> list[Step]:
        return [[Call("tool_call", {"id": "memcondense__recall", "args": {"query": query}})]]


class Hermes(Host):
    name = "hermes"

    def configure(self) -> None:
        self.memory = self.box.home / ".hermes/memories/MEMORY.md"
        settings = f"""\
model:
  provider: custom
  default: scripted
  base_url: {self.box.model.url}/v1
  api_key: {KEY}
  context_length: {WINDOW}
auxiliary:
  title_generation:
    enabled: false
security:
  allow_lazy_installs: false
  tirith_enabled: false
"""
        write(self.box.home / ".hermes/config.yaml", settings)

    def ask(self, prompt: str, *flags: str, script: Script = ()) -> Outcome:
        return self.box.run(self.packages.hermes, "chat", "--quiet", "--query", prompt, *flags, script=script)

    def recalling(self, query: str) -> list[Step]:
        return [[Call("mcp__memcondense__recall", {"query": query})]]


def on(*hosts: type[Host], fixture: str = "host") -> pytest.MarkDecorator:
    return pytest.mark.parametrize(fixture, hosts, indirect=True, ids=[host.name for host in hosts])
