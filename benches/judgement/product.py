"""Runs a build of memcondense with the feature `fitting` on a labelled file, in a home of its own."""

import json
import os
import subprocess
import tempfile
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from corpus import Labelled

PROJECT = Path(__file__).resolve().parents[2]
BINARY = Path(os.environ.get("MEMCONDENSE", PROJECT / "target/release/memcondense")).resolve()
Item = TypeVar("Item")
Made = TypeVar("Made")


@dataclass(frozen=True)
class Scored:
    """One piece of text that a table of weights was asked about."""

    table: str
    place: str
    features: dict[str, float]


@dataclass(frozen=True)
class Run:
    report: dict[str, Any]
    after: str
    scored: list[Scored]


def scored(line: str) -> Scored:
    table, place, *cells = line.split("\t")
    features: dict[str, float] = {}
    for name, value in zip(cells[::2], cells[1::2], strict=True):
        features[name] = features.get(name, 0.0) + float(value)
    return Scored(table, place, features)


def run(
    file: Labelled,
    command: str,
    budget: int,
    weights: Path | None = None,
    record: bool = False,
    configuration: Path | None = None,
) -> Run:
    """`weights` is a folder of tables to use in place of the built-in ones."""
    with tempfile.TemporaryDirectory() as home:
        path, features = Path(home, "work", file.path), Path(home, "features")
        path.parent.mkdir(parents=True)
        path.write_bytes(file.text.encode())
        environment = {"HOME": home, "PATH": os.environ["PATH"]}
        environment |= {"MEMCONDENSE_WEIGHTS": str(weights)} if weights else {}
        environment |= {"MEMCONDENSE_FEATURES": str(features)} if record else {}
        arguments = [str(BINARY), command, str(path), "--json", "--budget", str(budget)]
        if configuration:
            # A model may need the caller's key, or a command that is signed in.
            arguments += ["--config", str(configuration.resolve())]
            environment = {**os.environ, **environment, "HOME": os.environ["HOME"], "XDG_STATE_HOME": home}
        done = subprocess.run(arguments, env=environment, capture_output=True, check=False)
        if done.returncode not in (0, 3):
            raise SystemExit(f"{file.repository} {file.path}: {done.stderr.decode() or done.stdout.decode()}")
        if record and not features.exists():
            raise SystemExit(f"{BINARY} records no features: build it with `--features fitting`")
        lines = features.read_bytes().decode().split("\n")[:-1] if record else []
        return Run(json.loads(done.stdout), path.read_bytes().decode(), [scored(line) for line in lines])


def each(work: Callable[[Item], Made], items: Iterable[Item]) -> list[Made]:
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        return list(pool.map(work, items))
