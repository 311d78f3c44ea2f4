"""Times a pass over a memory file: beside gzip and the peers, as the input grows, and as the archive grows.

We are always timed as a whole process, syncs included. A peer is called as a library and timed without Python's start
or its imports.
"""

import datetime
import random
import shutil
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from transcripts import measured

BUDGET = 65_536

# It ranks the whole file at once, as its documentation shows, with a tokenizer that needs no download.
LEXRANK = """
import re, sys, time
from sumy.nlp.stemmers import Stemmer
from sumy.parsers.plaintext import PlaintextParser
from sumy.summarizers.lex_rank import LexRankSummarizer
from sumy.utils import get_stop_words
class Tokenizer:
    to_sentences = staticmethod(re.compile(r"(?<=[.!?])\\s+").split)
    to_words = staticmethod(re.compile(r"\\w+").findall)
text = open(sys.argv[1], encoding="utf-8").read()
started = time.perf_counter()
summarizer = LexRankSummarizer(Stemmer("english"))
summarizer.stop_words = get_stop_words("english")
document = PlaintextParser(text, Tokenizer).document
assert summarizer(document, max(1, len(document.sentences) * int(sys.argv[2]) // len(text)))
print(time.perf_counter() - started)
"""

CLAW_COMPACTOR = """
import sys, time
from claw_compactor.fusion.engine import FusionEngine
text = open(sys.argv[1], encoding="utf-8").read()
started = time.perf_counter()
assert FusionEngine().compress(text=text, content_type="text")["compressed"]
print(time.perf_counter() - started)
"""

PARTS = ["billing", "search", "checkout", "catalogue", "inventory", "shipping", "login", "reports", "exports"]
TROUBLES = ["stalls", "drops events", "runs out of memory", "times out", "loses its lock", "serves stale data"]


def journal(size: int, first: int = 0) -> bytes:
    """Dated entries of about 200 bytes, each with a lesson of its own."""
    pick, text, number = random.Random(first), bytearray(b"# Notes\n\n"), first
    while len(text) < size:
        when = datetime.datetime.fromtimestamp(1_700_000_000 + 600 * number, datetime.UTC)
        part = pick.choice(PARTS)
        text += (
            f"## {when:%Y-%m-%d %H:%M} Change {number}\n"
            f"- Always set `{part}_flag_{number}` before starting {pick.randrange(900)} workers,"
            f" or the {part} service {pick.choice(TROUBLES)}.\n"
            f"- Opened pull request {number} and asked for a review of it.\n\n"
        ).encode()
        number += 1
    return bytes(text)


def in_new_home(content: bytes, command: Callable[[Path], list[str]]) -> tuple[str, float, int, float]:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "memory.md"
        path.write_bytes(content)
        return measured(command(path), Path(folder))


def our_pass(binary: Path, content: bytes) -> tuple[float, int]:
    """Seconds and peak bytes."""
    command = [str(binary), "condense", "--budget", str(BUDGET)]
    return in_new_home(content, lambda path: [*command, str(path)])[1:3]


def gzip(content: bytes) -> float:
    return in_new_home(content, lambda path: [shutil.which("gzip") or "gzip", "-9", str(path)])[1]


def peer(program: str, content: bytes) -> float:
    return float(in_new_home(content, lambda path: [sys.executable, "-c", program, str(path), str(BUDGET)])[0])


def with_archives(binary: Path, content: bytes, rounds: int) -> tuple[float, float]:
    """The best pass with an empty archive, and with one of 50 MB that an earlier pass filled."""
    with tempfile.TemporaryDirectory() as folder:
        home = Path(folder)
        path, archive = home / "memory.md", home / "memory.archive.md"

        def run(text: bytes) -> float:
            path.write_bytes(text)
            return measured([str(binary), "condense", "--budget", str(BUDGET), str(path)], home)[1]

        def from_archive_of(size: int) -> float:
            with archive.open("ab") as file:
                file.truncate(size)
            return run(content)

        run(journal(50_100_000, first=1_000_000))
        size = archive.stat().st_size
        full = min(from_archive_of(size) for _ in range(rounds))
        return min(from_archive_of(0) for _ in range(rounds)), full
