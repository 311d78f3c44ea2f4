"""Runs a build of memcondense with the feature `fitting` on a labelled file, in a home of its own."""

import glob
import json
import os
import subprocess
import tempfile
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, replace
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


@dataclass(frozen=True)
class Home:
    """A home folder with one project, which holds the memory file at `path`."""

    folder: Path
    project: Path
    path: Path
    environment: dict[str, str]

    def run(self, *arguments: object, given: str = "", **variables: str) -> str:
        command, environment = [str(BINARY), *map(str, arguments)], self.environment | variables
        done = subprocess.run(command, input=given.encode(), env=environment, capture_output=True, check=False)
        if done.returncode not in (0, 3):
            raise SystemExit(f"{' '.join(command)}: {done.stderr.decode() or done.stdout.decode()}")
        return done.stdout.decode()

    def recorded(self, *arguments: object, given: str = "") -> tuple[str, list[Scored]]:
        features = self.folder / "features"
        output = self.run(*arguments, given=given, MEMCONDENSE_FEATURES=str(features))
        if not features.exists():
            raise SystemExit(f"{BINARY} records no features: build it with `--features fitting`")
        return output, [scored(line) for line in features.read_bytes().decode().split("\n")[:-1]]

    def watch(self) -> None:
        configuration = self.folder / ".config/memcondense/config.toml"
        configuration.parent.mkdir(parents=True)
        configuration.write_text(f"[[watch]]\npaths = [{json.dumps(glob.escape(str(self.path)), ensure_ascii=False)}]")


@contextmanager
def home_with(file: Labelled, weights: Path | None) -> Iterator[Home]:
    """`weights` is a folder of tables to use in place of the built-in ones."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "work", file.path)
        path.parent.mkdir(parents=True)
        path.write_bytes(file.text.encode())
        environment = {"HOME": folder, "PATH": os.environ["PATH"]}
        environment |= {"MEMCONDENSE_WEIGHTS": str(weights)} if weights else {}
        yield Home(Path(folder), Path(folder, "work"), path, environment)


def run(
    file: Labelled,
    command: str,
    budget: int,
    weights: Path | None = None,
    record: bool = False,
    configuration: Path | None = None,
) -> Run:
    with home_with(file, weights) as home:
        arguments = [command, home.path, "--json", "--budget", budget]
        if configuration:
            # A model may need the caller's key, or a command that is signed in.
            arguments += ["--config", configuration.resolve()]
            own = {"HOME": os.environ["HOME"], "XDG_STATE_HOME": str(home.folder)}
            home = replace(home, environment={**os.environ, **home.environment, **own})
        output, texts = home.recorded(*arguments) if record else (home.run(*arguments), [])
        return Run(json.loads(output), home.path.read_bytes().decode(), texts)


def each(work: Callable[[Item], Made], items: Iterable[Item]) -> list[Made]:
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        return list(pool.map(work, items))
