"""How much of what matters is left when the memory files in a folder are shrunk, by memcondense and by other means."""

import argparse
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from statistics import mean

import measures
import plot
import rivals
from journal import Journal, Program, load, size

# With fewer lessons or names than this, a file's share is noise.
FEWEST = 10
PASSES = 30
Method = Callable[[Journal, int], str]


def scores(journal: Journal, shrunk: str, goal: int) -> tuple[float | None, float | None]:
    """The shares of lessons and of names. A result more than a tenth over its size scores nothing."""
    text = shrunk if size(shrunk) <= 1.1 * goal else ""
    lessons, names = journal.lessons, journal.names_needed_later
    return (
        measures.share_of_lessons(lessons, text) if len(lessons) >= FEWEST else None,
        measures.share_of_names(names, journal.text, text) if len(names) >= FEWEST else None,
    )


def percent(share: float | None) -> str:
    return "-" if share is None else f"{share:.0%}"


def average(shares: list[float | None]) -> float | None:
    known = [share for share in shares if share is not None]
    return mean(known) if known else None


def compare(journals: list[Journal], methods: dict[str, Method], sizes: list[float], picture: Path | None) -> None:
    panels: list[dict[str, list[float]]] = [{}, {}]
    print("Lessons / names needed later, as the mean over files\n")
    print(f"{'':14}" + "".join(f"{share:>14.0%}" for share in sizes))
    for name, method in methods.items():
        cells = []
        for share in sizes:
            rows = [scores(j, method(j, j.goal(share)), j.goal(share)) for j in journals]
            means = [average([row[column] for row in rows]) for column in (0, 1)]
            cells.append(" / ".join(map(percent, means)))
            for panel, value in zip(panels, means, strict=True):
                panel.setdefault(name, []).append(float("nan") if value is None else value)
        print(f"{name:14}" + "".join(f"{cell:>14}" for cell in cells), flush=True)
    if picture:
        plot.draw(picture, sizes, {"Lessons": panels[0], "Names needed later": panels[1]})


def in_small_passes(journal: Journal, goal: int, program: Program) -> str:
    """Writes the entries in thirty batches, with a pass after each, all to the same size."""
    entries, text = journal.entries, "# Journal\n\n"
    for number in range(PASSES):
        text += "".join(entries[number * len(entries) // PASSES : (number + 1) * len(entries) // PASSES])
        if size(text) > goal:
            text = program.condense(text, goal)
    return text


def erosion(journal: Journal, share: float, program: Program) -> float | None:
    """The lessons left by many small passes, over those left by one large pass to the size that they end at."""
    if len(journal.lessons) < FEWEST:
        return None
    small = in_small_passes(journal, int(share * size("".join(journal.entries))), program)
    large = program.condense("# Journal\n\n" + "".join(journal.entries), size(small))
    kept_by_one = measures.share_of_lessons(journal.lessons, large)
    return measures.share_of_lessons(journal.lessons, small) / kept_by_one if kept_by_one else None


def unlabelled(journal: Journal, share: float, program: Program) -> float | None:
    regions = [(is_entry, measures.without_labels(text) if is_entry else text) for is_entry, text in journal.regions]
    bare = replace(journal, regions=regions)
    return scores(bare, program.condense(bare.text, bare.goal(share)), bare.goal(share))[0]


def detail(journals: list[Journal], share: float, binary: Path) -> None:
    print(f"\nmemcondense at {share:.0%}, by file\n")
    print(f"{'':44}" + "".join(f"{title:>12}" for title in ("lessons", "names", "unlabelled", "30 passes")))
    rows = []
    for journal in journals:
        with Program.in_new_home(binary) as program:
            lessons, names = scores(journal, program.condense(journal.text, journal.goal(share)), journal.goal(share))
            rows.append([lessons, names, unlabelled(journal, share, program), erosion(journal, share, program)])
        print(f"{journal.name:44}" + "".join(f"{percent(cell):>12}" for cell in rows[-1]), flush=True)
    print(f"{'mean':44}" + "".join(f"{percent(average(list(column))):>12}" for column in zip(*rows, strict=True)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("paths", nargs="+", type=Path, help="memory files, or folders of them; none is changed")
    parser.add_argument("--binary", type=Path, default=Path("target/release/memcondense"))
    parser.add_argument("--sizes", type=float, nargs="+", default=[0.1, 0.2, 0.3, 0.4, 0.5], metavar="SHARE")
    parser.add_argument("--detail", type=float, default=0.3, metavar="SHARE", help="the size of the table by file")
    parser.add_argument("--plot", type=Path, metavar="FILE", help="an .svg or .png to write")
    parser.add_argument("--no-lexrank", action="store_true", help="it takes most of the time")
    options = parser.parse_args()
    binary = options.binary.resolve()
    if not binary.is_file():
        parser.error(f"{binary} is missing; run `cargo build --release` or give --binary")
    found = [file for path in options.paths for file in (sorted(path.rglob("*")) if path.is_dir() else [path])]
    files = [file for file in found if file.suffix in (".md", ".txt") and not file.name.endswith(".archive.md")]

    with Program.in_new_home(binary) as program:
        loaded = [load(file, program) for file in files if file.is_file()]
        journals = [j for j in loaded if j and max(len(j.lessons), len(j.names_needed_later)) >= FEWEST]
        if not journals:
            parser.error(f"none of {len(files)} files has ten entries, and ten lessons or ten names that recur")
        print(f"{len(journals)} of {len(files)} files have enough entries and lessons or names to be scored.\n")
        methods: dict[str, Method] = {
            "memcondense": lambda journal, goal: program.condense(journal.text, goal),
            "log rotation": rivals.rotation,
            "host's cut": rivals.host_cut,
        }
        if not options.no_lexrank:
            methods["LexRank"] = rivals.lexrank
        compare(journals, methods, options.sizes, options.plot)
    detail(journals, options.detail, binary)


if __name__ == "__main__":
    main()
