"""Fresh copies of the hosts, from their makers' packages."""

import json
import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

NODE = "24.16.0"
NPM = {
    "claude": ("@anthropic-ai/claude-code", "2.1.358"),
    "codex": ("@openai/codex", "0.177.3"),
    "gemini": ("@google/gemini-cli", "0.72.0"),
    "openclaw": ("openclaw", "2026.9.6"),
}
HERMES = "hermes-agent[mcp]==0.19.0"
PYTEST = "pytest==9.2.0"


@dataclass(frozen=True)
class Packages:
    folder: Path

    @property
    def node(self) -> Path:
        return self.folder / "node/bin/node"

    @property
    def hermes(self) -> Path:
        return self.folder / "pk/hermes/v/bin/hermes"

    @property
    def python(self) -> Path:
        """The one that has pytest."""
        return self.folder / "pytest/bin/python"

    def npm(self, host: str) -> Path:
        return self.folder / "pk" / host / "node_modules" / NPM[host][0]

    def install(self) -> None:
        """Fetches what is missing or of another version. No host's code runs: this is outside the box."""
        if not self.node.exists():
            self._run("micromamba", "create", "-qy", "-p", self.folder / "node", "-c", "conda-forge", f"nodejs={NODE}")
        for host, (package, version) in NPM.items():
            prefix, manifest = self.folder / "pk" / host, self.npm(host) / "package.json"
            # npm writes its lock file last, so an interrupted installation has none.
            if not (prefix / "package-lock.json").exists() or json.loads(manifest.read_text())["version"] != version:
                print(f"Installing {package} {version}", flush=True)
                self._run(
                    "npm", "install", "--ignore-scripts", "--no-audit", "--prefix", prefix, f"{package}@{version}"
                )
        for programs, requirement in [(self.hermes.parent, HERMES), (self.python.parent, PYTEST)]:
            if not (programs / "pip").exists():
                print(f"Installing {requirement}", flush=True)
                self._run(sys.executable, "-m", "venv", programs.parent)
            self._run(programs / "pip", "install", "-q", "--disable-pip-version-check", requirement)

    def _run(self, *command: str | Path) -> None:
        path = f"{self.node.parent}{os.pathsep}{os.environ['PATH']}"
        subprocess.run(command, env=os.environ | {"PATH": path}, check=True)
