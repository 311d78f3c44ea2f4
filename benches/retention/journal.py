"""A memory file as it stood earlier, and the program that condenses it."""

import json
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import Any

import measures

PAST_SHARE = 0.7
ENTRY_KINDS = {"entry", "doubtful", "foreign-summary"}


def size(text: str) -> int:
    return len(text.encode())


@dataclass
class Program:
    binary: Path
    home: Path

    @staticmethod
    @contextmanager
    def in_new_home(binary: Path) -> Iterator["Program"]:
        with tempfile.TemporaryDirectory() as home:
            yield Program(binary, Path(home))

    def run(self, command: str, text: str, *options: str) -> tuple[dict[str, Any], str]:
        """The report, and the file afterwards."""
        path = self.home / "memory.md"
        path.write_bytes(text.encode())
        arguments = [str(self.binary), command, str(path), "--json", *options]
        done = subprocess.run(arguments, env={"HOME": str(self.home)}, capture_output=True, text=True, check=False)
        if done.returncode not in (0, 3):
            raise RuntimeError(f"{command} failed: {done.stdout}{done.stderr}".strip())
        return json.loads(done.stdout or "{}"), path.read_bytes().decode()

    def condense(self, text: str, goal: int) -> str:
        """A pass aims at 70% of the budget."""
        return self.run("condense", text, "--budget", str(int(goal / 0.7)))[1]

    def regions(self, text: str) -> list[tuple[bool, str]]:
        """Each region, and whether it is an entry."""
        data, plan = text.encode(), self.run("plan", text)[0]
        return [(r["kind"] in ENTRY_KINDS, data[r["start"] : r["end"]].decode()) for r in plan.get("regions", [])]


@dataclass
class Journal:
    name: str
    # The file when 70% of its entries had been written, by size.
    regions: list[tuple[bool, str]]
    is_newest_first: bool
    lessons: set[str]
    names_needed_later: set[str]

    @property
    def text(self) -> str:
        return "".join(text for _, text in self.regions)

    @property
    def standing(self) -> str:
        return "".join(text for is_entry, text in self.regions if not is_entry)

    @property
    def entries(self) -> list[str]:
        """Oldest first."""
        return [text for is_entry, text in self.regions if is_entry][:: -1 if self.is_newest_first else 1]

    def goal(self, share: float) -> int:
        """The standing regions stay whole under every method, so the share is of the entries."""
        return size(self.standing) + int(share * size("".join(self.entries)))


def load(path: Path, program: Program) -> Journal | None:
    try:
        regions = program.regions(path.read_bytes().decode(errors="replace"))
    except RuntimeError as error:
        print(f"Left out {path.name}: {error}", file=sys.stderr)
        return None
    entries = [index for index, (is_entry, _) in enumerate(regions) if is_entry]
    if len(entries) < 10:
        return None
    dates = [found[0] for index in entries if (found := measures.DATE.search(regions[index][1][:200]))]
    is_newest_first = sum(a > b for a, b in pairwise(dates)) > sum(a < b for a, b in pairwise(dates))
    left, later = (1 - PAST_SHARE) * sum(size(regions[index][1]) for index in entries), set()
    for index in entries if is_newest_first else reversed(entries):
        if left > 0:
            later.add(index)
            left -= size(regions[index][1])
    past = [region for index, region in enumerate(regions) if index not in later]
    journal = Journal(path.name, past, is_newest_first, set(), set())
    written, standing = "".join(journal.entries), journal.standing
    journal.lessons = measures.lessons(written)
    used_later = measures.names("".join(regions[index][1] for index in later))
    journal.names_needed_later = (measures.names(written) & used_later) - measures.names(standing)
    return journal
