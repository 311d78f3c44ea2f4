"""How often a search through the index gives what a full reading does, on all the labelled files as one archive."""

import json
from dataclasses import replace
from statistics import mean

import corpus
import product
import relevance
from product import Home

BATCH = "<!-- memcondense:moved 2026-01-01T00:00:00Z -->\n"


def results(home: Home, question: str, **variables: str) -> list[int]:
    lines = home.run("recall", home.path, "--json", "--", question, **variables).split("\n")[:-1]
    return [json.loads(line)["line"] for line in lines]


def main() -> None:
    files = corpus.load()
    questions = [one.question for asked in relevance.load(files) for one in asked.requests if one.question]
    with product.home_with(replace(files[0], path="notes.md", text="# Notes\n"), None) as home:
        archive = home.path.with_suffix(".archive.md")
        size = archive.write_bytes("".join(f"{BATCH}{file.text}\n" for file in files).encode() + BATCH.encode())
        # Each search indexes for less than a second.
        for _ in range(20):
            results(home, questions[0])
        if not any(home.folder.glob(".cache/memcondense/index/*.db")):
            raise SystemExit("the archive got no index")
        # No folder can be made in a file, so the second search has no index.
        pairs = product.each(
            lambda question: (results(home, question), results(home, question, XDG_CACHE_HOME=str(archive))), questions
        )
    print(f"{len(questions)} questions over {size / 1e6:.1f} MB")
    print(f"The same first result: {mean(indexed[:1] == read[:1] for indexed, read in pairs):.1%}")
    print(f"The same five: {mean({*indexed} == {*read} for indexed, read in pairs):.1%}")
    print(f"The same five in the same order: {mean(indexed == read for indexed, read in pairs):.1%}")


if __name__ == "__main__":
    main()
