"""Fits the layout's weights, and counts the files that a pass fits to a budget without damage."""

import tempfile
from collections import Counter, defaultdict
from dataclasses import dataclass
from pathlib import Path

import fitting
import product
from corpus import FOLDS, Labelled
from fitting import Example

PURPOSES = ["rules", "identity", "state", "notes", "history"]
LETTERS = "risnh"
NOTES = LETTERS.index("n")
PART, WHOLE = len(LETTERS) + 1, len(LETTERS)
"""The labels of the second fit: whether a heading is a part of the unit above it."""


def purposes(letter: str) -> list[tuple[int, float]]:
    """The labels that a letter stands for, each with its weight. A small r, i or s is half a note."""
    if letter == "g":
        return []
    label = LETTERS.index(letter.lower())
    return [(label, 0.5), (NOTES, 0.5)] if letter in "ris" else [(label, 2.0 if letter.isupper() else 1.0)]


def hashes(line: str) -> int:
    return len(line) - len(line.lstrip("#"))


def labelled(file: Labelled, kind: str, line: int) -> list[tuple[int, float]]:
    """What one reading says of the section or item on this line."""
    unit = file.unit_of(line)
    if unit is None or kind == "top":
        return []
    share = 0.6 if kind == "item" else 1.0 if line == unit else 0.3
    found = [(label, weight * share) for label, weight in purposes(file.units[unit])]
    # A part with a heading as large as its entry's is rare, and the one that is left behind.
    is_large = hashes(file.lines[line - 1]) <= hashes(file.lines[unit - 1])
    return found + [(WHOLE, 1.0) if line == unit else (PART, 3.0 if is_large else 1.0)] * (kind == "section")


def examples_of(file: Labelled, unweighted: Path) -> list[Example]:
    scored = product.run(file, "plan", len(file.text), unweighted, record=True).scored
    places = [(one.place.split(), one.features) for one in scored if one.table == "layout"]
    placed = [(kind, int(start), features) for (kind, start), features in places]
    kinds, readings, found = Counter(kind for kind, _, _ in placed), [file, file.reread()][: 1 + bool(file.units_again)], []
    for kind, start, features in placed:
        weights: dict[int, float] = defaultdict(float)
        for reading in readings:
            for label, weight in labelled(reading, kind, file.line_at(start)):
                weights[label] += weight / len(readings)
        # A long file says no more about other owners than a short one does.
        share = min(1.0, (25 / kinds[kind]) ** 0.7)
        found += [Example(file, features, label, weight * share) for label, weight in weights.items()]
    return found


def examples(files: list[Labelled]) -> list[Example]:
    """Taken with no weights at all, so that they do not depend on the last fit."""
    with tempfile.TemporaryDirectory() as unweighted:
        Path(unweighted, "layout.tsv").touch()
        return [one for own in product.each(lambda file: examples_of(file, Path(unweighted)), files) for one in own]


def fit(examples: list[Example], folder: Path) -> None:
    columns = dict(zip(PURPOSES, fitting.fit([e for e in examples if e.label < WHOLE], 1.0), strict=True))
    columns["part"] = fitting.fit([e for e in examples if e.label >= WHOLE], 2.0)[0]
    fitting.write(folder / "layout.tsv", columns, least=0.1)


@dataclass(frozen=True)
class Result:
    file: Labelled
    fits: bool
    lost: list[int]
    """The first lines of the units that had to stay and did not."""
    lost_unnamed: bool
    """The report did not say that the budget forced anything out."""
    torn: int
    """How many units with several headings were left in part."""


def needed(file: Labelled) -> list[int]:
    newest = [file.newest] if file.newest else []
    return sorted({line for line, letter in file.units.items() if letter.isupper()} | set(newest))


def budget(file: Labelled) -> int:
    """60% of the file, up to 25,000 bytes, but with room to spare for what must stay, up to 90% of the file."""
    size, must = len(file.text.encode()), sum(len(file.unit_text(line).encode()) for line in needed(file))
    return min(max(min(25_000, size * 6 // 10), must * 16 // 10 + 3000), size * 9 // 10)


def is_whole(text: str, after: str) -> bool:
    """Our section may stand between a heading and its items."""
    kept = set(after.splitlines())
    return all(line in kept for line in text.splitlines() if line.strip())


def is_torn(text: str, file: Labelled, after: str) -> bool:
    headings = [line for line in text.splitlines() if line.startswith("#") and file.text.count(line) == 1]
    return len({line in after.splitlines() for line in headings}) > 1


def result(file: Labelled, weights: Path | None) -> Result:
    run = product.run(file, "condense", budget(file), weights)
    lost = [line for line in needed(file) if not is_whole(file.unit_text(line), run.after)]
    torn = sum(is_torn(file.unit_text(line), file, run.after) for line in file.units)
    fits = len(run.after.encode()) <= budget(file)
    return Result(file, fits, lost, bool(lost) and "no room even for" not in run.report["detail"], torn)


def row(name: str, group: list[Result]) -> str:
    good, damaged = sum(r.fits and not r.lost for r in group), sum(bool(r.lost) for r in group)
    cells = [len(group), f"{good} ({good / len(group):.0%})", f"{damaged} ({damaged / len(group):.0%})"]
    cells += [len(group) - good - damaged, f"{sum(len(r.lost) for r in group)} of {sum(len(needed(r.file)) for r in group)}"]
    return f"| {name} | {' | '.join(map(str, cells))} |"


def report(files: list[Labelled], weights_by_fold: dict[int, Path]) -> list[Result]:
    results = product.each(lambda file: result(file, weights_by_fold.get(file.fold)), files)
    groups = {shape: [r for r in results if r.file.shape == shape] for shape in sorted({f.shape for f in files})}
    groups["not English"] = [r for r in results if r.file.language != "en"]
    groups |= {"last fold": [r for r in results if r.file.fold == FOLDS - 1], "all": results}
    print("| Files | Count | Fit undamaged | Damaged | Over budget | Needed units lost |\n" + "|---" * 6 + "|")
    print("\n".join(row(name, group) for name, group in groups.items() if group))
    agreed = sum(any(is_needed_again(r.file, line) for line in r.lost) for r in results)
    print(f"\n{agreed} files lost a unit that the second reading needs too.")
    print(f"{sum(r.lost_unnamed for r in results)} damaged files had no warning in their report.")
    print(f"{sum(r.torn for r in results)} of {sum(len(f.units) for f in files)} units were left in part.\n")
    return results


def is_needed_again(file: Labelled, line: int) -> bool:
    again = file.reread()
    return line == again.newest or again.units.get(again.unit_of(line) or 0, "n").isupper()
