"""The only place where a host runs: loopback alone, processes of its own, an empty environment, a scratch home."""

import json
import os
import socket
import subprocess
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from model import Model, Request, Step, Turn

SYSTEM_PATH = "/usr/bin:/bin"
SECONDS_FOR_A_COMMAND = 600


class NotIsolated(Exception):
    pass


def isolated(*command: str | Path) -> list[str | Path]:
    """The command as the first process of new namespaces. When it ends, so does all that it started."""
    as_root = [] if os.geteuid() == 0 else ["--map-root-user"]
    with_loopback = ["sh", "-c", 'PATH=/usr/sbin:/sbin:$PATH ip link set lo up && exec "$@"', "sh"]
    return ["unshare", *as_root, "--net", "--pid", "--mount-proc", "--kill-child", *with_loopback, *command]


def require_isolation() -> None:
    """Asks the kernel, so that no flag or variable can stand in for the namespaces."""
    if [name for _, name in socket.if_nameindex()] != ["lo"] or os.getpid() != 1:
        raise NotIsolated("A host runs only with no network and no other processes: use tests/real_hosts/run.py.")


def write(file: Path, content: str | Mapping[str, Any]) -> Path:
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(content if isinstance(content, str) else json.dumps(content, indent=2))
    return file


@dataclass(frozen=True)
class Outcome:
    printed: str
    requests: list[Request]
    """Those that the model got while the command ran."""

    @property
    def only(self) -> Request:
        assert len(self.requests) == 1, f"the model got {len(self.requests)} requests"
        return self.requests[0]


class Box:
    """A home and a project that nobody has used. `commands.log` and `requests.jsonl` beside them say what happened."""

    def __init__(self, folder: Path, binary: Path) -> None:
        require_isolation()
        self.folder, self.binary = folder, binary
        self.home, self.project, temporary = folder / "home", folder / "project", folder / "tmp"
        for made in (self.home, self.project, temporary):
            made.mkdir()
        self.environment = {
            "HOME": str(self.home),
            "TMPDIR": str(temporary),
            "PATH": SYSTEM_PATH,
            "SHELL": "/bin/bash",
            "LANG": "C.UTF-8",
            "DO_NOT_TRACK": "1",
        }
        self.model = Model(folder / "requests.jsonl")
        self.run("git", "init", "--quiet")

    def add_to_path(self, program: Path) -> None:
        self.environment["PATH"] = f"{program.parent}:{self.environment['PATH']}"

    def run(self, *command: str | Path, script: Iterable[Step] | Turn = ()) -> Outcome:
        """Runs in the project, and must succeed."""
        require_isolation()
        requests = self.model.follow(script)
        done = subprocess.run(
            command,
            cwd=self.project,
            env=self.environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=SECONDS_FOR_A_COMMAND,
            check=False,
        )
        account = f"$ {' '.join(map(str, command))}\n{done.stdout}{done.stderr}exit {done.returncode}\n"
        with (self.folder / "commands.log").open("a") as log:
            print(account, file=log)
        assert done.returncode == 0, account
        return Outcome(done.stdout, requests)

    def memcondense(self, *arguments: str | Path) -> list[dict[str, Any]]:
        return [json.loads(line) for line in self.run(self.binary, *arguments, "--json").printed.splitlines()]
