"""Logistic regression from labelled examples to a table of weights."""

from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from corpus import Labelled
from sklearn.feature_extraction import DictVectorizer  # type: ignore
from sklearn.linear_model import LogisticRegression  # type: ignore

BIAS = "all:bias"
"""The feature that every example has."""
FEWEST_OWNERS = 6
"""A feature that fewer owners' repositories have would spell out their files, and is left out."""

Column = dict[str, float]


@dataclass(frozen=True)
class Example:
    file: Labelled
    features: dict[str, float]
    label: int
    weight: float


def fit(examples: list[Example], looseness: float) -> list[Column]:
    """A column of weights for each label, or one for the second if there are two. Looser fits are less regularised."""
    owners: dict[str, set[str]] = defaultdict(set)
    for example in examples:
        owner = example.file.repository.split("/")[0]
        for name in example.features:
            owners[name].add(owner)
    common = {name for name, have in owners.items() if len(have) >= FEWEST_OWNERS} - {BIAS}
    vectors = DictVectorizer()
    rows = vectors.fit_transform({name: e.features[name] for name in e.features.keys() & common} for e in examples)
    model = LogisticRegression(C=looseness, max_iter=1000)
    model.fit(rows, [example.label for example in examples], [example.weight for example in examples])
    return [
        dict(zip(vectors.feature_names_, weights, strict=True)) | {BIAS: bias}
        for weights, bias in zip(model.coef_, model.intercept_, strict=True)
    ]


def write(path: Path, columns: dict[str, Column], least: float) -> None:
    """Leaves out the features with no weight as large as `least`."""
    lines = ["# Fitted by benches/judgement/run to model-labelled public files. Weights are in hundredths."]
    lines.append("\t".join(["# feature", *columns]))
    for name in sorted(set().union(*columns.values())):
        weights = [column.get(name, 0.0) for column in columns.values()]
        if max(map(abs, weights)) >= least:
            lines.append("\t".join([name, *(str(round(weight * 100)) for weight in weights)]))
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("\n".join(lines) + "\n", encoding="utf-8")
