"""Splits each diary into a base and two branches, merges them, and counts the entries that are not whole."""

import argparse
import json
import os
import subprocess
import tempfile
from collections import Counter
from pathlib import Path

FEWEST_ENTRIES = 24
# How the merge is set up, and whether the base was condensed before the branches were.
RUNS = [("uncondensed", False), ("union", False), ("union", True), ("driver", False), ("driver", True)]


def merge(binary: Path, diary: bytes, way: str, is_base_condensed: bool, home: Path) -> Counter[str]:
    file, archive = home / "memory.md", home / "memory.archive.md"

    def run(*command: str | Path) -> subprocess.CompletedProcess[bytes]:
        environment = {"HOME": str(home / ".git/home"), "PATH": os.environ["PATH"]}
        return subprocess.run(command, cwd=home, env=environment, capture_output=True, check=False)

    def git(*words: str) -> int:
        return run("git", "-c", "user.name=bench", "-c", "user.email=bench@example.invalid", *words).returncode

    git("init", "-b", "main")
    file.write_bytes(diary)
    plan = json.loads(run(binary, "plan", "--json", file).stdout)
    spans = [(region["start"], region["end"]) for region in plan.get("regions", []) if region["kind"] == "entry"]
    if plan.get("order") != "oldest-first" or len(spans) < FEWEST_ENTRIES:
        return Counter()
    entries, half = [diary[start:end] for start, end in spans], len(spans) // 2
    base = diary[: spans[half][0]]

    def save(is_condensed: bool) -> None:
        if is_condensed:
            run(binary, "condense", "--budget", str(max(len(base) // 2, 2 * spans[0][0] + 3000)), file)
        if way == "driver":
            run(binary, "git-setup")
        git("add", "-A")
        git("commit", "-m", "work")

    def everything() -> bytes:
        return file.read_bytes() + b"\n" + (archive.read_bytes() if archive.exists() else b"")

    (home / ".gitattributes").write_text("*.md merge=union\n")
    file.write_bytes(base)
    save(is_base_condensed)
    for branch, added in ((["-b", "side"], entries[half * 3 // 2 :]), (["main"], entries[half : half * 3 // 2])):
        git("checkout", *branch)
        file.write_bytes(file.read_bytes() + b"".join(added))
        save(way != "uncondensed")
    has_conflict = git("merge", "side", "-m", "merge") != 0
    merged = everything()
    save(way != "uncondensed")
    healed = everything()
    lines = set(healed.splitlines())
    return Counter(
        merges=1,
        conflicts=has_conflict,
        entries=len(entries),
        torn=sum(entry.strip() not in merged for entry in entries),
        torn_after_a_pass=sum(entry.strip() not in healed for entry in entries),
        lost_lines=sum(line not in lines for entry in entries for line in entry.splitlines() if line.strip()),
        doubled_summaries=file.read_bytes().count(b"<!-- memcondense:1 -->") > 1,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path)
    parser.add_argument("files", type=Path, nargs="+")
    arguments = parser.parse_args()
    totals: dict[str, Counter[str]] = {way: Counter() for way, _ in RUNS}
    for file in arguments.files:
        for way, is_base_condensed in RUNS:
            with tempfile.TemporaryDirectory() as home:
                counts = merge(arguments.binary.resolve(), file.read_bytes(), way, is_base_condensed, Path(home))
            totals[way].update(counts)
            if counts["torn_after_a_pass"] and way != "uncondensed":
                print(f"{file.name}, {way}: {counts['torn_after_a_pass']} torn after a pass")
    for way, counts in totals.items():
        print(way, dict(counts))


if __name__ == "__main__":
    main()
