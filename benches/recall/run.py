"""How often `recall` puts a question's evidence first, and in its top five, against plain BM25 over lines.

QUESTIONS is tab-separated, with a header: a set's name, a file, a question, and phrases of which a result must hold one.
Each file is first condensed to 35% of its size, in a temporary home.
"""

import argparse
import json
import math
import os
import re
import shutil
import subprocess
import tempfile
from collections import Counter, defaultdict
from pathlib import Path

TOP = 5


def words(text: str) -> list[str]:
    return re.findall(r"\w+", text.lower())


def plain_bm25(text: str, question: str) -> list[str]:
    lines = [(line, Counter(words(line))) for line in text.splitlines() if line.strip()]
    mean = sum(counts.total() for _, counts in lines) / len(lines)
    holding = {word: sum(word in counts for _, counts in lines) for word in words(question)}
    rarity = {word: math.log(1 + (len(lines) - count + 0.5) / (count + 0.5)) for word, count in holding.items()}

    def score(counts: Counter[str]) -> float:
        damping = 1.2 * (0.25 + 0.75 * counts.total() / mean)
        return sum(weight * counts[word] / (counts[word] + damping) for word, weight in rarity.items())

    return [line for line, _ in sorted(lines, key=lambda pair: -score(pair[1]))[:TOP]]


def memcondense(home: Path, *arguments: str) -> str:
    binary = os.environ.get("MEMCONDENSE", "target/release/memcondense")
    command = [shutil.which(binary) or binary, *arguments, "--json"]
    return subprocess.run(command, env={"HOME": str(home)}, check=True, stdout=subprocess.PIPE, text=True).stdout


def recall(home: Path, *arguments: str) -> list[str]:
    return [json.loads(hit)["text"] for hit in memcondense(home, "recall", *arguments).splitlines()]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("questions", type=Path, nargs="?", default=Path(__file__).with_name("talk.tsv"))
    parser.add_argument("--folder", type=Path, help="where the files are, if not beside the questions")
    parser.add_argument("--misses", metavar="SET", help="list this set's questions that recall misses")
    parser.add_argument("--meaning", metavar="CONFIG", help="also search with this configuration's [meaning]")
    options = parser.parse_args()
    ranks: dict[tuple[str, str], list[int]] = defaultdict(list)
    with tempfile.TemporaryDirectory() as folder:
        home = Path(folder)
        for row in options.questions.read_text().splitlines()[1:]:
            group, name, question, *evidence = row.split("\t")
            original, copy = (options.folder or options.questions.parent) / name, home / name
            if not copy.exists():
                shutil.copyfile(original, copy)
                memcondense(home, "condense", str(copy), "--budget", str(original.stat().st_size * 35 // 100))
            recalled = recall(home, str(copy), question)
            methods = {"recall": recalled, "plain BM25": plain_bm25(original.read_text(), question)}
            if options.meaning:
                methods["recall with meaning"] = recall(home, str(copy), question, "--config", options.meaning)
            for method, texts in methods.items():
                hits = (rank for rank, text in enumerate(texts) if any(phrase in text for phrase in evidence))
                ranks[group, method].append(next(hits, TOP))
            if group == options.misses and ranks[group, "recall"][-1] == TOP:
                print(f"missed: {question}", *(text[:110] for text in recalled), sep="\n    ")
    print("| Set | Method | Questions | First | Top five |\n|---|---|---|---|---|")
    for (group, method), found in ranks.items():
        print(f"| {group} | {method} | {len(found)} | {found.count(0)} | {len(found) - found.count(TOP)} |")


if __name__ == "__main__":
    main()
