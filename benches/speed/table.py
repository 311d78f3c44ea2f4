"""Prints every speed figure as a markdown table. Each ratio is between things timed by turns in this run."""

import argparse
from collections.abc import Iterator
from pathlib import Path

import passes
import searching
import transcripts
import watching

ROUNDS = 7
# LexRank compares every pair of sentences, which takes minutes for more text than this.
LEXRANK_BYTES = 120_000


def rows(binary: Path, content: bytes, lexrank_bytes: int) -> Iterator[tuple[str, str]]:
    def best(text: bytes) -> float:
        return min(passes.our_pass(binary, text)[0] for _ in range(ROUNDS))

    pairs = [(passes.our_pass(binary, content)[0], passes.gzip(content)) for _ in range(ROUNDS)]
    ours, gzip = map(min, zip(*pairs, strict=True))
    yield f"One pass over {len(content):,} bytes", f"{ours * 1000:.0f} ms, {ours / gzip:.1f}x the time of `gzip -9`"

    claw = min(passes.peer(passes.CLAW_COMPACTOR, content) for _ in range(2))
    yield "The same beside claw-compactor", f"{claw / ours:,.0f}x faster ({claw:.1f} s)"

    part = content[: content.rfind(b"\n", 0, lexrank_bytes) + 1]
    lexrank = passes.peer(passes.LEXRANK, part)
    yield f"Its first {len(part):,} bytes beside LexRank", f"{lexrank / best(part):,.0f}x faster ({lexrank:.1f} s)"

    small, large = passes.journal(1_100_000), passes.journal(11_000_000)
    seconds, peak = min(passes.our_pass(binary, large) for _ in range(3))
    yield "11 MB against 1.1 MB", f"{seconds / best(small):.1f}x the time ({seconds:.2f} s), in {peak / 1e6:.0f} MB"

    empty, full = passes.with_archives(binary, passes.journal(2 * passes.BUDGET), ROUNDS)
    yield "A pass over 128 KiB with a 50 MB archive", f"{full / empty:.2f}x the time with an empty one"

    searched = searching.measure(binary, ROUNDS)
    index = f"with an index of {searched.index_share:.0%} of its size"
    yield "A hook's search of an 11 MB archive", f"{searched.hook:.2f}x the time of `gzip -1`, {index}"
    yield "The same with no index", f"{searched.unindexed:.1f}x, or {searched.first:.0f}x while it builds one"

    pruned = transcripts.compare(binary, rounds=3)
    yield (
        "Pruning a 20 MB transcript beside cozempic",
        f"{pruned.times_faster:.0f}x faster ({pruned.ours.seconds:.2f} s against {pruned.cozempic.seconds:.2f} s)",
    )

    watched = watching.measure(binary)
    idle = f"{watched.idle_megabytes:.0f} MB, {watched.idle_cpu_seconds:.2f} s of CPU in 10 idle seconds"
    yield f"Watching {watched.files:,} files", f"ready in {watched.ready_seconds:.2f} s, {idle}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path)
    parser.add_argument("file", type=Path, nargs="?", help="a memory file of over 128 KiB; by default a generated one")
    parser.add_argument("--lexrank-bytes", type=int, default=LEXRANK_BYTES)
    arguments = parser.parse_args()
    content = arguments.file.read_bytes() if arguments.file else passes.journal(480_000)
    print("| Work | Result |\n|---|---|")
    for work, result in rows(arguments.binary.resolve(), content, arguments.lexrank_bytes):
        print(f"| {work} | {result} |", flush=True)


if __name__ == "__main__":
    main()
