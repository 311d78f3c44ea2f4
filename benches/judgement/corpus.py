"""The labelled memory files. README.md says what the columns of labels.tsv mean."""

import bisect
import csv
import hashlib
import os
import re
import subprocess
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

FOLDS = 5
ITEM = re.compile(r"[-*|] |\d+\. ")
AFTER_ITEM = re.compile(r"[-*|] |\d+\. |#")
Span = tuple[int, int]


@dataclass(frozen=True)
class Fact:
    line: int
    weight: int
    keys: list[Span]
    """In code points. The first names the subject."""


@dataclass(frozen=True)
class Labelled:
    repository: str
    path: str
    shape: str
    language: str
    order: str
    newest: int | None
    units: dict[int, str]
    """The letter of each unit, by its first line, in order."""
    units_again: dict[int, str]
    """The same from a second, independent reading."""
    newest_again: int | None
    facts: list[Fact]
    grades: dict[str, str]
    """The letter of each graded sentence, by the start of its hash."""
    text: str

    @property
    def fold(self) -> int:
        """An owner's repositories share habits, so they are left out together."""
        return hashlib.sha256(self.repository.split("/")[0].lower().encode()).digest()[0] % FOLDS

    @cached_property
    def lines(self) -> list[str]:
        return self.text.split("\n")

    @cached_property
    def line_starts(self) -> list[int]:
        """In bytes."""
        starts = [0]
        for line in self.lines:
            starts.append(starts[-1] + len(line.encode()) + 1)
        return starts

    def line_at(self, byte: int) -> int:
        return bisect.bisect_right(self.line_starts, byte)

    def reread(self) -> "Labelled":
        """With the two readings exchanged."""
        first = replace(self, units_again=self.units, newest_again=self.newest)
        return replace(first, units=self.units_again, newest=self.newest_again)

    def unit_of(self, line: int) -> int | None:
        return max((first for first in self.units if first <= line), default=None)

    def unit_text(self, first: int) -> str:
        """Up to the next unit. An item's label also holds for the items after it, which are not its text."""
        end = min((line for line in self.units if line > first), default=len(self.lines) + 1)
        if ITEM.match(self.lines[first - 1]):
            end = next((line for line in range(first + 1, end) if AFTER_ITEM.match(self.lines[line - 1])), end)
        return "\n".join(self.lines[first - 1 : end - 1]).rstrip("-=§ \t\r\n")


def stored(repository: str, commit: str, path: str) -> str:
    clone = Path(os.environ.get("CLONES", "clones")) / repository.replace("/", "+") / "repo"
    shown = subprocess.run(["git", "-C", clone, "show", f"{commit}:{path}"], capture_output=True, check=False)
    if shown.returncode:
        raise SystemExit(f"{clone} lacks commit {commit}: clone {repository} there, or set CLONES")
    return shown.stdout.decode()


def units(written: str) -> dict[int, str]:
    return {int(unit[:-1]): unit[-1] for unit in written.split()}


def fact(written: str) -> Fact:
    line, weight, *keys = written.split(":")
    spans = (key.split("+") for key in keys)
    return Fact(int(line), int(weight), [(int(start), int(start) + int(length)) for start, length in spans])


def load(name: str = "labels.tsv") -> list[Labelled]:
    with open(Path(__file__).with_name(name), encoding="utf-8") as table:
        rows = list(csv.DictReader(table, delimiter="\t", quoting=csv.QUOTE_NONE))
    return [
        Labelled(
            row["repository"],
            row["path"],
            row["shape"],
            row["language"],
            row["order"],
            int(row["newest"]) if row["newest"] else None,
            units(row["units"]),
            units(row["units_again"]),
            int(row["newest_again"]) if row["newest_again"] else None,
            [fact(written) for written in row["facts"].split()],
            dict(written.split(":") for written in row["grades"].split()),
            stored(row["repository"], row["commit"], row["path"]),
        )
        for row in rows
    ]
