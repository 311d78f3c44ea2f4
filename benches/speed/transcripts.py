"""Times pruning a Claude Code transcript beside cozempic, on the same input in one run.

    pip install cozempic==1.8.39
    python3 benches/speed/transcripts.py target/release/memcondense

cozempic is called as a library, with a throw-away home: its command line updates itself, installs hooks and sends
telemetry. We are timed as a whole process; it is timed from loading to saving, without Python's start or its imports.
"""

import argparse
import itertools
import json
import os
import random
import subprocess
import sys
import sysconfig
import tempfile
import uuid
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

COZEMPIC = """
import sys, time
from pathlib import Path
import cozempic.config, cozempic.safety, cozempic.strategies
from cozempic.executor import run_prescription
from cozempic.registry import PRESCRIPTIONS
from cozempic.session import load_messages, save_messages
started, used = time.perf_counter(), time.process_time()
pruned, _ = run_prescription(load_messages(Path(sys.argv[1])), PRESCRIPTIONS["standard"], {})
save_messages(Path(sys.argv[2]), pruned, create_backup=False)
print(time.perf_counter() - started, time.process_time() - used)
"""

# A child's peak memory starts at its parent's, so a small process does the measuring.
MEASURE = """
import os, sys, time
started = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ), 0)
seconds, peak = time.perf_counter() - started, usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
print(seconds, usage.ru_utime + usage.ru_stime, peak)
sys.exit(os.waitstatus_to_exitcode(status))
"""


@dataclass(frozen=True)
class Run:
    seconds: float
    processor_seconds: float
    peak_bytes: int
    output_bytes: int


@dataclass(frozen=True)
class Comparison:
    input_bytes: int
    ours: Run
    cozempic: Run

    @property
    def times_faster(self) -> float:
        return self.cozempic.seconds / self.ours.seconds


def excerpts(pick: random.Random) -> Iterator[tuple[str, list[str]]]:
    """Stretches of Python's own library: real code, so that a tokenizer gains nothing from repetition."""
    root = Path(sysconfig.get_path("stdlib"))
    paths = sorted(path for path in root.rglob("*.py") if not {"site-packages", "encodings"} & set(path.parts))
    pick.shuffle(paths)
    for path in itertools.cycle(paths):
        lines = path.read_text(encoding="utf-8", errors="replace").splitlines()
        while lines:
            count = min(int(pick.lognormvariate(3.5, 1.0)) + 1, 600)
            yield f"/srv/project/{path.relative_to(root)}", lines[:count]
            lines = lines[count:]


def records() -> Iterator[dict[str, object]]:
    """An endless session of reads and commands, with a request from the user every twenty calls."""
    pick = random.Random(7)
    for number, (path, lines) in enumerate(excerpts(pick)):
        if number % 20 == 0:
            yield {"type": "user", "message": {"role": "user", "content": f"Review {path} and fix what you find."}}
        text, call_id = "\n".join(lines), f"toolu_{pick.getrandbits(96):024x}"
        copy: dict[str, object]
        if number % 3:
            name, arguments = "Read", {"file_path": path}
            output = "\n".join(f"{index:6}→{line}" for index, line in enumerate(lines, 1))
            copy = {"type": "text", "file": {"filePath": path, "content": text, "numLines": len(lines)}}
        else:
            name, arguments, output = "Bash", {"command": f"head -{len(lines)} {path}"}, text
            copy = {"stdout": text, "stderr": "", "interrupted": False, "isImage": False}
        usage = {"input_tokens": 3, "cache_read_input_tokens": 900 * number, "output_tokens": pick.randrange(400)}
        reply = {"model": "model", "id": f"msg_{number:024}", "type": "message", "role": "assistant", "usage": usage}
        for block in (
            {"type": "text", "text": f"Next I will read {len(lines)} lines of {path}, to see how it handles errors."},
            {"type": "tool_use", "id": call_id, "name": name, "input": arguments},
        ):
            yield {"type": "assistant", "message": reply | {"content": [block]}, "requestId": f"req_{number:024}"}
        result = {"tool_use_id": call_id, "type": "tool_result", "content": output}
        yield {"type": "user", "message": {"role": "user", "content": [result]}, "toolUseResult": copy}


def generate(path: Path, size: int) -> None:
    """Writes a Claude Code transcript of a little over `size` bytes."""
    pick, parent = random.Random(8), None
    session = {"isSidechain": False, "userType": "external", "cwd": "/srv/project", "version": "2.0.27"}
    session |= {"sessionId": str(uuid.UUID(int=1)), "gitBranch": "main", "timestamp": "2025-10-26T10:38:08.752Z"}
    with path.open("wb") as file:
        for record in records():
            own = str(uuid.UUID(int=pick.getrandbits(128), version=4))
            line = {"parentUuid": parent, **session, **record, "uuid": own}
            file.write(json.dumps(line, ensure_ascii=False, separators=(",", ":")).encode() + b"\n")
            parent = own
            if file.tell() >= size and "toolUseResult" in record:
                return


def measured(command: list[str], home: Path) -> tuple[str, float, int, float]:
    """The command's output, seconds, peak bytes and processor seconds."""
    environment = {"PATH": os.environ["PATH"], "HOME": str(home)}
    environment |= {"COZEMPIC_NO_TELEMETRY": "1", "COZEMPIC_NO_AUTO_UPDATE": "1"}
    measure = [sys.executable, "-IS", "-c", MEASURE, *command]
    done = subprocess.run(measure, env=environment, cwd=home, stdout=subprocess.PIPE, text=True, check=True)
    output, _, last = done.stdout.rstrip().rpartition("\n")
    seconds, processor_seconds, peak = last.split()
    return output, float(seconds), int(peak), float(processor_seconds)


def run_ours(binary: Path, source: Path, home: Path) -> Run:
    out = home / "ours.jsonl"
    out.unlink(missing_ok=True)
    command = [str(binary), "transcript", str(source), "--out", str(out), "--json"]
    report, seconds, peak, processor_seconds = measured(command, home)
    if not json.loads(report)["emptied"]:
        raise RuntimeError(f"nothing was pruned: {report}")
    return Run(seconds, processor_seconds, peak, out.stat().st_size)


def run_cozempic(source: Path, home: Path) -> Run:
    out = home / "cozempic.jsonl"
    out.unlink(missing_ok=True)
    printed, _, peak, _ = measured([sys.executable, "-c", COZEMPIC, str(source), str(out)], home)
    seconds, processor_seconds = map(float, printed.split())
    return Run(seconds, processor_seconds, peak, out.stat().st_size)


def compare(binary: Path, size: int = 20_000_000, rounds: int = 5) -> Comparison:
    """The best of `rounds` for each, taken by turns so that both meet the same load."""
    with tempfile.TemporaryDirectory() as folder:
        home = Path(folder)
        source = home / "session.jsonl"
        generate(source, size)
        runs = [(run_ours(binary.resolve(), source, home), run_cozempic(source, home)) for _ in range(rounds)]
        ours, theirs = (min(side, key=lambda run: run.seconds) for side in zip(*runs, strict=True))
        return Comparison(source.stat().st_size, ours, theirs)


def main() -> None:
    parser = argparse.ArgumentParser(description="Times pruning a Claude Code transcript beside cozempic.")
    parser.add_argument("binary", type=Path)
    parser.add_argument("--megabytes", type=int, default=20)
    parser.add_argument("--rounds", type=int, default=5)
    arguments = parser.parse_args()
    result = compare(arguments.binary, arguments.megabytes * 1_000_000, arguments.rounds)
    for name, run in (("memcondense", result.ours), ("cozempic", result.cozempic)):
        print(
            f"{name:12} {run.seconds:7.3f} s ({run.processor_seconds:.3f} s of processor)"
            f"  {run.peak_bytes / 1e6:5.0f} MB at peak"
            f" ({run.peak_bytes / result.input_bytes:.2f}x the input)  {run.output_bytes / 1e6:5.1f} MB written"
        )
    less_work = result.cozempic.processor_seconds / result.ours.processor_seconds
    print(f"{result.times_faster:.1f}x faster on {result.input_bytes / 1e6:.1f} MB, {less_work:.1f}x by processor time")


if __name__ == "__main__":
    main()
