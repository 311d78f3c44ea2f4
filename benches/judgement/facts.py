"""Fits the built-in engine's score to the needed facts, and measures how many of them a pass keeps."""

import hashlib
import re
from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from statistics import mean

import fitting
import product
from corpus import Fact, Labelled
from fitting import Example

SHARE = 0.3
"""How much is left of the text that may move."""
GOAL_OF_BUDGET = 0.7
PASSES = 30
FILES_FOR_EACH_ASKED = 10
"""A model's calls cost money, so it gets only some of the files."""
NEEDED, USEFUL = 0, 2
"""The lower label of each of the two fits."""
LOOSENESS = {NEEDED: 0.03, USEFUL: 0.08}
SHARES = {NEEDED: 1.0, USEFUL: 0.55}
"""The score is their sum: needed facts show what is best, and the grades what is trivial, stale or unclear."""
LEAST_WEIGHT = 0.03
GRADE_WEIGHTS = {"k": 2.0, "o": 2.0}
"""Losing a key fact, or keeping one that goes stale, does more harm than a wrong call on the rest."""
SCALES = {"word": 4.0, "first": 2.0, "terms": 2.0}
"""The values of these families are small, so the fit would hold their weights back more than the others'."""
LABEL_FAMILIES = ("under:", "label")
UNLABELLED_SHARE = 0.4
"""Each sentence is also learnt without its labels, at this share of its weight, so that its own words must do."""
FILED_AS = r"(?:key )?(?:lessons?(?: learned)?|learnings?|gotchas?|decisions?|takeaways?|insights?|rules?)"
LESSON_LABEL = re.compile(rf"(?im)^([ \t]*(?:[-*] |#+ )?\**){FILED_AS}(?: for [a-z ]+)?(?=\**(?::|[ \t]*$))")
HEADING = re.compile(r"(#+) ")
ITEM = re.compile(r"(\s*)(?:[-*+]|\d+\.) ")


def size(text: str) -> int:
    return len(text.encode())


def plain(text: str) -> str:
    return " ".join(re.sub(r"[*`\\]", "", text).lower().split())


def keys(file: Labelled, fact: Fact) -> list[str]:
    return [plain(file.text[start:end]) for start, end in fact.keys]


def settings(text: str) -> list[str]:
    """Each list item and paragraph, after the headings and items that it stands under."""
    found: list[str] = []
    above: list[tuple[int, str]] = []
    runs_on = False
    for line in text.split("\n"):
        heading, item = HEADING.match(line), ITEM.match(line)
        if runs_on and line.strip() and not (heading or item or line.startswith("|")):
            found[-1] += " " + line
        elif line.strip():
            depth = len(heading[1]) if heading else 100 + len(line) - len(line.lstrip())
            above = [parent for parent in above if parent[0] < depth]
            found.append(" ".join([*(words for _, words in above), line]))
            above += [(depth, line)] if heading or item else []
        runs_on = bool(line.strip()) and not heading
    return [plain(setting) for setting in found]


def stated(file: Labelled, facts: list[Fact], text: str) -> list[Fact]:
    """The facts that have all their keys in one setting."""
    found = settings(text)
    wanted = [(fact, keys(file, fact)) for fact in facts]
    return [fact for fact, own in wanted if any(all(key in setting for key in own) for setting in found)]


def fixed_units(file: Labelled) -> list[int]:
    """Those that every method must keep."""
    return [line for line, letter in file.units.items() if letter.isupper() or line == file.newest]


def goal(file: Labelled) -> int:
    fixed = sum(size(file.unit_text(line)) for line in fixed_units(file))
    return fixed + int(SHARE * (size(file.text) - fixed))


def share_kept(file: Labelled, after: str) -> float:
    """By weight. A result that is over its goal is scaled down to it."""
    needed = stated(file, file.facts, file.text)
    kept = sum(fact.weight for fact in stated(file, needed, after)) / sum(fact.weight for fact in needed)
    return kept * min(1, goal(file) / max(1, size(after)))


def rotated(file: Labelled) -> str:
    """The fixed units, and the newest lines that fit."""
    fixed = fixed_units(file)
    kept = {number for number in range(1, len(file.lines) + 1) if file.unit_of(number) in fixed}
    room = goal(file) - sum(size(file.lines[number - 1]) + 1 for number in kept)
    for number in sorted({*range(1, len(file.lines) + 1)} - kept, reverse=file.order != "newest-first"):
        room -= size(file.lines[number - 1]) + 1
        if room < 0:
            break
        kept.add(number)
    return "\n".join(file.lines[number - 1] for number in sorted(kept))


def condensed(file: Labelled, weights: Path | None, configuration: Path | None = None) -> str:
    return product.run(file, "condense", int(goal(file) / GOAL_OF_BUDGET), weights, configuration=configuration).after


def without_lesson_labels(file: Labelled) -> Labelled:
    return replace(file, text=LESSON_LABEL.sub(r"\1Note", file.text))


def in_small_passes(file: Labelled, weights: Path) -> tuple[float, float]:
    """The shares kept when a diary is condensed as it is written, and by one pass to the size that this ends at."""
    firsts = list(file.units)
    ends = [firsts[number * len(firsts) // PASSES] - 1 for number in range(1, PASSES)] + [len(file.lines)]
    budget, text = int(goal(file) / GOAL_OF_BUDGET), ""
    for start, end in pairwise([0, *ends]):
        text += "".join(line + "\n" for line in file.lines[start:end])
        if size(text) > goal(file):
            text = product.run(replace(file, text=text), "condense", budget, weights).after
    at_once = product.run(file, "condense", int(size(text) / GOAL_OF_BUDGET), weights).after
    return share_kept(file, text), share_kept(file, at_once)


def report_small_passes(files: list[Labelled], weights_by_fold: dict[int, Path]) -> None:
    diaries = [file for file in files if file.shape == "diary" and file.order == "oldest-first"]
    diaries = [file for file in diaries if len(file.units) >= PASSES // 2 and stated(file, file.facts, file.text)]
    small, large = zip(
        *product.each(lambda file: in_small_passes(file, weights_by_fold[file.fold]), diaries), strict=True
    )
    print(f"\nIn {len(diaries)} diaries, up to {PASSES} small passes keep {mean(small):.1%}, and one {mean(large):.1%}")


def examples_of(file: Labelled, layout_weights: Path) -> list[Example]:
    """The graded sentences, and those of the units that were searched for facts. The best match for a fact states it."""
    run = product.run(file, "condense", size(file.text) // 8, layout_weights, record=True)
    sentences: dict[tuple[int, str], dict[str, float]] = {}
    graded: dict[str, Example] = {}
    for scored in (scored for scored in run.scored if scored.table == "facts"):
        start, text = scored.place.split(" ", 1)
        line = file.line_at(int(start))
        unit = file.unit_of(line)
        if file.facts and unit and file.units[unit] in "nh" and unit != file.newest:
            sentences[line, plain(text)] = scored.features
        if grade := file.grades.get(hashlib.sha256(plain(text).encode()).hexdigest()[:5]):
            graded[text] = Example(file, scored.features, USEFUL + (grade in "ku"), GRADE_WEIGHTS.get(grade, 1.0))
    weights: dict[tuple[int, str], int] = {}
    for fact in file.facts:
        subject, *said = keys(file, fact)
        block = max((line for line, _ in sentences if line <= fact.line), default=None)
        texts = (text for line, text in sentences if line == block)
        matches = [(2 * sum(key in text for key in said) + (subject in text), text) for text in texts]
        if block and max(matches)[0] >= 2:
            weights[block, max(matches)[1]] = fact.weight
    return [*graded.values()] + [
        Example(file, features, NEEDED + (place in weights), weights.get(place, 2) / 2)
        for place, features in sentences.items()
    ]


def examples(files: list[Labelled], layout_by_fold: dict[int, Path]) -> list[Example]:
    """The layout's weights decide which sentences the engine sees."""
    found = product.each(lambda file: examples_of(file, layout_by_fold[file.fold]), files)
    return [example for own in found for example in own]


def scale(feature: str) -> float:
    return SCALES.get(feature.split(":")[0], 1.0)


def fit(examples: list[Example], folder: Path) -> None:
    both = []
    for example in examples:
        features = {name: value * scale(name) for name, value in example.features.items()}
        bare = {name: value for name, value in features.items() if not name.startswith(LABEL_FAMILIES)}
        both.append(replace(example, features=features, weight=example.weight * (1 - UNLABELLED_SHARE)))
        both.append(replace(example, features=bare, weight=example.weight * UNLABELLED_SHARE))
    weights: dict[str, float] = defaultdict(float)
    for lower, share in SHARES.items():
        (column,) = fitting.fit([one for one in both if one.label in (lower, lower + 1)], LOOSENESS[lower])
        for name, weight in column.items():
            weights[name] += share * weight * scale(name)
    fitting.write(folder / "facts.tsv", {"needed": weights}, LEAST_WEIGHT)


def place_of(group: str) -> tuple[bool, bool, str]:
    """In a table, shapes come before languages, and the total last."""
    return group == "all", "English" in group, group


def print_shares(files: list[Labelled], methods: dict[str, Callable[[Labelled], str]]) -> None:
    shares = product.each(lambda file: [share_kept(file, method(file)) for method in methods.values()], files)
    groups: dict[str, list[list[float]]] = defaultdict(list)
    for file, row in zip(files, shares, strict=True):
        for group in (file.shape, "not English" if file.language != "en" else "English", "all"):
            groups[group].append(row)
    print(f"\n{'':12}{'files':>6}" + "".join(f"{name:>11}" for name in methods))
    for group, rows in sorted(groups.items(), key=lambda item: place_of(item[0])):
        print(f"{group:12}{len(rows):>6}" + "".join(f"{mean(column):>11.1%}" for column in zip(*rows, strict=True)))


def report(files: list[Labelled], weights_by_fold: dict[int, Path], model: Path | None = None) -> None:
    """`model` is a configuration file whose default engine is a model."""
    files = [file for file in files if stated(file, file.facts, file.text)]
    methods: dict[str, Callable[[Labelled], str]] = {
        "rotation": rotated,
        "built-in": lambda file: condensed(file, weights_by_fold[file.fold]),
    }
    print(f"Needed facts kept at {SHARE:.0%} of the size, as the mean over files left out of the fit")
    print_shares(files, methods | {"no labels": lambda file: methods["built-in"](without_lesson_labels(file))})
    report_small_passes(files, weights_by_fold)
    if model:
        methods["model"] = lambda file: condensed(file, weights_by_fold[file.fold], model)
        print_shares(files[::FILES_FOR_EACH_ASKED], methods)
