#!/usr/bin/env python3
"""Condenses memory files with a real model, through Ollama's own API and its OpenAI-compatible one.

    cargo build && python3 tests/real_model.py [FILE...]

Opt-in: it needs micromamba, downloads Ollama and a 0.7 GB model once, and keeps the CPU busy for minutes. The model
is a weak one, chosen because it misbehaves. Each FILE is copied, and only its first entries are used.
"""

import argparse
import contextlib
import json
import os
import re
import socket
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
MODEL = "HuggingFaceTB/SmolLM2-360M-Instruct"
# Half the cores: on a busy machine, threads that wait for each other make it many times slower.
THREADS = max(1, (os.cpu_count() or 2) // 2)
MODELFILE = '''FROM ./model
TEMPLATE """{{- range .Messages }}<|im_start|>{{ .Role }}
{{ .Content }}<|im_end|>
{{ end }}<|im_start|>assistant
"""
PARAMETER stop <|im_end|>
PARAMETER seed 1
PARAMETER temperature 0.2
'''
HEADING = "## 🗜 Condensed history"
FAULTS = [
    ("importer", "the broker still held rows", "Drain the queue before a restart"),
    ("mailer", "the template had no subject", "Render each template once in the build"),
    ("export", "the disk was full", "Delete old reports before each export"),
    ("gateway", "its certificate had expired", "Renew certificates a month early"),
    ("indexer", "two workers took the same lock", "Give each worker its own shard"),
    ("scheduler", "the clocks changed overnight", "Store every time in UTC"),
    ("uploader", "the proxy limits bodies to 10 MB", "Send large files in parts"),
    ("backup", "a migration was running", "Pause backups during migrations"),
]


def run(*command: object, env: dict[str, str] | None = None) -> None:
    done = subprocess.run([str(word) for word in command], env=env, capture_output=True, text=True, check=False)
    if done.returncode:
        sys.exit(f"{command[0]} failed:\n{done.stderr[-2000:]}")


def download(folder: Path, model: str, vocabulary: str) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    if not (folder / "ollama/bin/ollama").exists():
        run("micromamba", "create", "-qy", "-p", folder / "ollama", "-c", "conda-forge", "ollama=*=cpu*")
    if not (folder / "model/model.safetensors").exists():
        run(sys.executable, "-m", "venv", folder / "venv")
        run(folder / "venv/bin/pip", "-q", "install", "huggingface_hub")
        wanted = ["--include", "*.json", "--include", "model.safetensors", "--include", vocabulary]
        run(folder / "venv/bin/hf", "download", model, "--local-dir", folder / "model", *wanted)


@contextlib.contextmanager
def serving(folder: Path, name: str, *import_flags: str) -> Iterator[str]:
    with socket.create_server(("127.0.0.1", 0)) as spare:
        address = f"127.0.0.1:{spare.getsockname()[1]}"
    env = os.environ | {"HOME": str(folder), "OLLAMA_HOST": address, "OLLAMA_MODELS": str(folder / "models")}
    env |= {"OLLAMA_NO_CLOUD": "1", "OLLAMA_CONTEXT_LENGTH": "4096"}
    ollama = folder / "ollama/bin/ollama"
    with (
        open(folder / "server.log", "w") as log,
        subprocess.Popen([ollama, "serve"], env=env, stderr=log, stdout=log) as server,
    ):
        try:
            while (listed := subprocess.run([ollama, "list"], env=env, capture_output=True, check=False)).returncode:
                if server.poll() is not None:
                    sys.exit(f"Ollama did not start; see {log.name}")
                time.sleep(0.5)
            if name.encode() not in listed.stdout:
                run(ollama, "create", name, *import_flags, "-f", folder / "Modelfile", env=env)
            yield f"http://{address}"
        finally:
            server.terminate()


def made_up() -> str:
    return "# Memory\n\n" + "".join(
        f"## 2031-03-{day:02} The {part} failed\n- The {part} failed because {cause}.\n- {lesson}.\n"
        f"- Ran the tests of the {part} afterwards; they all pass and the build is green.\n\n"
        for day, (part, cause, lesson) in enumerate(FAULTS, 1)
    )


def first_entries(text: str, size: int) -> str:
    """The first dated sections of less than half of `size`, until they pass `size`."""
    sections = re.findall(r"(?ms)^#{2,3} [^\n]*20\d\d-\d\d-\d\d.*?(?=^#{1,3} |\Z)", text)
    part: list[str] = []
    for section in (section for section in sections if 200 < len(section.encode()) < size / 2):
        part.append(section)
        if len("".join(part).encode()) > size:
            break
    return "# Memory\n\n" + "".join(part)


def condense(binary: Path, url: str, kind: str, text: str) -> dict[str, Any]:
    """One pass in a home of its own, checked against the promises that hold whatever the model says."""
    with tempfile.TemporaryDirectory() as home:
        path, config = Path(home, "memory.md"), Path(home, "config.toml")
        path.write_text(text)
        config.write_text(
            f'engine = "real"\n[engines.real]\nkind = "{kind}"\nurl = "{url}"\nmodel = "smol"\n'
            'context_tokens = 4096\ntimeout = "10m"\nfallback = "none"\n'
        )
        budget = str(len(text.encode()) * 3 // 4)
        command = [str(binary), "--config", str(config), "condense", str(path), "--keep", "1", "--budget", budget]
        done = subprocess.run([*command, "--json"], env={"HOME": home}, capture_output=True, text=True, check=False)
        result: dict[str, Any] = json.loads(done.stdout)
        after = path.read_text()
        if result["outcome"] != "condensed":
            assert result["outcome"] in ("rejected", "not-smaller"), f"no reply was judged: {result['detail']}"
            assert after == text, "a pass that was not committed changed the file"
            return result
        kept = set((after + Path(result["archive"]).read_text()).splitlines())
        assert all(line in kept for line in text.splitlines() if line.strip()), "a line was lost"
        lines = after.split(HEADING)[1].strip().splitlines(keepends=True)
        summary = "".join(lines[: next(n for n, line in enumerate(lines) if "archive.md" in line)]).strip()
        assert 0 < len(summary.encode()) <= result["ceiling_bytes"], "the summary is over its ceiling"
        return result | {"summary": summary}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("files", nargs="*", type=Path, metavar="FILE", help="default: a made-up journal")
    parser.add_argument("--folder", type=Path, default=ROOT / "target/real-model", help="where downloads are kept")
    parser.add_argument("--part-bytes", type=int, default=3600, help="about how much of each file to use")
    parser.add_argument("--kind", choices=["ollama", "openai"], help="use only this API")
    arguments = parser.parse_args()
    binary = Path(os.environ.get("MEMCONDENSE", ROOT / "target/debug/memcondense")).resolve()
    texts = {path.name: first_entries(path.read_text(), arguments.part_bytes) for path in arguments.files}
    folder = arguments.folder.resolve()
    download(folder, MODEL, "merges.txt")
    (folder / "Modelfile").write_text(f"{MODELFILE}PARAMETER num_thread {THREADS}\n")
    with serving(folder, "smol", "-q", "q8_0") as url:
        for kind in [arguments.kind] if arguments.kind else ["ollama", "openai"]:
            totals: Counter[str] = Counter()
            for name, text in (texts or {"made-up": made_up()}).items():
                result = condense(binary, url, kind, text)
                totals.update(result["model"] | {result["outcome"]: 1})
                print(
                    kind, name, result["outcome"], result["detail"], result.get("summary", ""), sep="\n  ", flush=True
                )
            print(f"{kind} in all: {dict(totals)}; every committed summary is within its ceiling\n", flush=True)


if __name__ == "__main__":
    main()
