"""Fits the score that says which sentence a request needs, and measures `recall` and the hook with it."""

import csv
import json
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from statistics import mean

import facts
import fitting
import numpy as np  # type: ignore[import-not-found, unused-ignore]
import product
from corpus import Fact, Labelled
from product import Home
from scipy.optimize import minimize  # type: ignore
from sklearn.feature_extraction import DictVectorizer  # type: ignore

STIFFNESS = 2.0
"""How strongly the fit holds the weights back."""
UNRELATED_WEIGHT = 4.0
"""Few of the labelled requests are unrelated to the memory, and many of a user's are."""
OPENING = 40
"""So many characters tell one sentence of a file from the others."""


@dataclass(frozen=True)
class Request:
    fact: Fact | None
    """What it needs. None if nothing in the file would help."""
    question: str
    task: str


@dataclass(frozen=True)
class Asked:
    file: Labelled
    requests: list[Request]


@dataclass(frozen=True)
class Choice:
    """The sentences that were weighed for one request, and whether each states the fact that it needs."""

    fold: int
    features: list[dict[str, float]]
    are_needed: list[bool]


def load(files: list[Labelled]) -> list[Asked]:
    rows = defaultdict(list)
    with open(Path(__file__).with_name("requests.tsv"), encoding="utf-8") as table:
        for row in csv.DictReader(table, delimiter="\t", quoting=csv.QUOTE_NONE):
            rows[row["repository"], row["path"]].append(row)
    return [
        Asked(file, [Request(file.facts[int(r["fact"])] if r["fact"] else None, r["question"], r["task"]) for r in own])
        for file in files
        if (own := rows.get((file.repository, file.path)))
    ]


@contextmanager
def condensed(file: Labelled, weights: Path | None) -> Iterator[Home]:
    with product.home_with(file, weights) as home:
        home.run("condense", home.path, "--budget", int(facts.goal(file) / facts.GOAL_OF_BUDGET))
        home.watch()
        yield home


def says(file: Labelled, fact: Fact, heading: str, text: str) -> bool:
    """The heading may name the subject, but the text itself must say something of it."""
    keys, text = facts.keys(file, fact), facts.plain(text)
    return all(key in f"{facts.plain(heading)} {text}" for key in keys) and any(key in text for key in keys[1:])


def is_needed(file: Labelled, fact: Fact, heading: str, sentence: str) -> bool:
    """A fact may take several sentences of its line to state."""
    line, text = facts.plain(file.lines[fact.line - 1]), facts.plain(sentence)
    # A line may open with a bullet's mark, and a sentence may run on past its end.
    is_of_the_line = text[:OPENING] in line or line[3:][:OPENING] in text
    has_part = any(key in text for key in facts.keys(file, fact)[1:])
    return (is_of_the_line and has_part) or says(file, fact, heading, sentence)


def event(home: Home, prompt: str) -> str:
    """It names no conversation, so none of its notes has been given before."""
    return json.dumps({"hook_event_name": "UserPromptSubmit", "cwd": str(home.project), "prompt": prompt})


def choices_of(asked: Asked, weights: Path | None) -> list[Choice]:
    found = []
    with condensed(asked.file, weights) as home:
        for fact, query in ((r.fact, query) for r in asked.requests for query in (r.question, r.task) if query):
            scored = home.recorded("hook", "claude-code", given=event(home, query))[1]
            weighed = [one for one in scored if one.table == "relevance"]
            needed = [bool(fact and is_needed(asked.file, fact, *one.place.split(" ¦ ", 1))) for one in weighed]
            if any(needed) or (weighed and fact is None):
                found.append(Choice(asked.file.fold, [one.features for one in weighed], needed))
    return found


def choices(all_asked: list[Asked], weights_by_fold: dict[int, Path]) -> list[Choice]:
    """The other weights decide what is archived, and how likely anyone is to need a sentence."""
    found = product.each(lambda asked: choices_of(asked, weights_by_fold[asked.file.fold]), all_asked)
    return [choice for own in found for choice in own]


def fit(choices: list[Choice], folder: Path) -> None:
    """Each request needs one of its sentences, or none. The odds of none are 1, so the others' are on one scale."""
    vectors = DictVectorizer(sparse=False)
    rows = vectors.fit_transform(features for choice in choices for features in choice.features)
    owners = np.repeat(np.arange(len(choices)), [len(choice.features) for choice in choices])
    needed = np.array([one for choice in choices for one in choice.are_needed])
    unrelated = np.array([not any(choice.are_needed) for choice in choices])
    shares = np.where(unrelated, UNRELATED_WEIGHT, 1.0)

    def loss_and_slope(weights: np.ndarray) -> tuple[float, np.ndarray]:
        odds = np.exp(np.clip(rows @ weights, -60, 60))
        every, right = np.bincount(owners, odds) + 1, np.bincount(owners, odds * needed) + unrelated
        slope = rows.T @ (shares[owners] * odds * (1 / every[owners] - needed / right[owners]))
        return shares @ np.log(every / right) + STIFFNESS * weights @ weights / 2, slope + STIFFNESS * weights

    best = minimize(loss_and_slope, np.zeros(rows.shape[1]), jac=True, method="L-BFGS-B").x
    fitting.write(folder / "relevance.tsv", {"needed": dict(zip(vectors.feature_names_, best, strict=True))}, 0.01)


def notes(home: Home, task: str) -> str:
    reply = json.loads(home.run("hook", "claude-code", given=event(home, task)) or "{}")
    return str(reply.get("hookSpecificOutput", {}).get("additionalContext", ""))


def measured(asked: Asked, weights: Path | None) -> dict[str, list[float]]:
    file, figures = asked.file, defaultdict[str, list[float]](list)
    with condensed(file, weights) as home:
        after = home.path.read_bytes().decode()
        for request in asked.requests:
            added, fact = notes(home, request.task), request.fact
            if fact is None:
                figures["silent"].append(not added)
            elif facts.stated(file, [fact], file.text):
                lines = home.run("recall", home.path, "--json", "--", request.question).split("\n")[:-1]
                right = [says(file, fact, hit["heading"] or "", hit["text"]) for hit in map(json.loads, lines)]
                figures["first"].append(any(right[:1]))
                figures["top five"].append(any(right))
                figures["in file"].append(bool(facts.stated(file, [fact], after)))
                figures["with hook"].append(bool(facts.stated(file, [fact], f"{after}\n# Notes\n{added}")))
    return figures


def report(all_asked: list[Asked], weights_by_fold: dict[int, Path]) -> None:
    groups: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    results = product.each(lambda asked: measured(asked, weights_by_fold[asked.file.fold]), all_asked)
    for asked, figures in zip(all_asked, results, strict=True):
        for group in (asked.file.shape, "not English" if asked.file.language != "en" else "English", "all"):
            for name, values in figures.items():
                groups[group][name] += values
    columns = ["first", "top five", "in file", "with hook", "silent"]
    print("\nQuestions that recall answers, facts in view for a task, and unrelated requests that get no notes")
    print(f"\n{'':12}{'facts':>6}" + "".join(f"{name:>11}" for name in columns))
    for group, own in sorted(groups.items(), key=lambda item: facts.place_of(item[0])):
        print(f"{group:12}{len(own['first']):>6}" + "".join(f"{mean(own[name]):>11.1%}" for name in columns))
