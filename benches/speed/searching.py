"""Times a search of an 11 MB archive beside `gzip -1`: through a hook, with no index, and while the index is built."""

import json
import os
import shutil
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import passes

REQUEST = (
    "The billing service stalls again whenever we start the workers after a deploy, and yesterday the checkout service "
    "served stale data for an hour. I opened a pull request and asked for a review, but before it goes in, please look "
    "at whether `billing_flag_1003` or change 1003 has anything to do with it, and tell me what we should always set."
)


@dataclass
class Searching:
    """Each time is a multiple of that of `gzip -1`."""

    hook: float
    unindexed: float
    first: float
    index_share: float


def measure(binary: Path, rounds: int) -> Searching:
    with tempfile.TemporaryDirectory() as folder:
        home = Path(folder).resolve()
        project, cache = home / "shop", home / "cache"
        file, archive = project / "memory.md", project / "memory.archive.md"
        (project / ".git").mkdir(parents=True)
        file.write_bytes(passes.journal(11_000_000))
        settings = home / ".config/memcondense/config.toml"
        settings.parent.mkdir(parents=True)
        settings.write_text(f"[[watch]]\npaths = [{json.dumps(str(file))}]\n")
        event = json.dumps({"hook_event_name": "UserPromptSubmit", "cwd": str(project), "prompt": REQUEST}).encode()

        def run(command: list[str | Path], cache_home: Path = cache) -> tuple[float, bytes]:
            environment = {"PATH": os.environ["PATH"], "HOME": str(home), "XDG_CACHE_HOME": str(cache_home)}
            started = time.perf_counter()
            done = subprocess.run(command, env=environment, input=event, stdout=subprocess.PIPE, check=True)
            return time.perf_counter() - started, done.stdout

        def hook(cache_home: Path = cache) -> float:
            seconds, reply = run([binary, "hook", "claude-code"], cache_home)
            if b"1003" not in reply:
                raise RuntimeError(f"the hook did not recall the fact: {reply!r}")
            return seconds

        def gzip() -> float:
            return run(["sh", "-c", 'exec gzip -1 -c "$0" >/dev/null', archive])[0]

        def first() -> float:
            shutil.rmtree(cache, ignore_errors=True)
            return hook()

        run([binary, "condense", file])
        building = min(first() for _ in range(3))
        # No folder can be made in a file, so there is no index.
        times = [(hook(), hook(file), gzip()) for _ in range(rounds)]
        indexed, unindexed, unit = map(min, zip(*times, strict=True))
        share = sum(index.stat().st_size for index in cache.rglob("*.db")) / archive.stat().st_size
        return Searching(indexed / unit, unindexed / unit, building / unit, share)
