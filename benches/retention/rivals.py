"""Other ways to bring a journal down to a size."""

# mypy: disable-error-code="import-untyped,import-not-found"

import re
from collections.abc import Iterable
from functools import cache
from typing import Any

from journal import Journal, size
from measures import SENTENCE_END, words
from sumy.models.dom import ObjectDocumentModel, Paragraph, Sentence
from sumy.nlp.stemmers import Stemmer
from sumy.summarizers.lex_rank import LexRankSummarizer
from sumy.utils import get_stop_words

# LexRank compares every pair of sentences, so a long journal is ranked in parts of this many.
LEXRANK_PART = 500


def fill(standing: str, lines: Iterable[str], goal: int) -> str:
    kept, left = [standing], goal - size(standing)
    for line in lines:
        left -= size(line) + 1
        if left < 0:
            break
        kept.append(line)
    return "\n".join(kept)


def rotation(journal: Journal, goal: int) -> str:
    """The standing regions and the newest lines."""
    lines = [line for entry in journal.entries for line in entry.splitlines() if line.strip()]
    return fill(journal.standing, reversed(lines), goal)


def host_cut(journal: Journal, goal: int) -> str:
    """The start of the file, as Claude Code and Codex load it."""
    return journal.text.encode()[:goal].decode(errors="ignore")


def lexrank(journal: Journal, goal: int) -> str:
    """The standing regions and the most central sentences."""
    return fill(journal.standing, by_centrality("".join(journal.entries)), goal)


class Words:
    """Stands in for sumy's tokenizer, which downloads its data."""

    to_words = staticmethod(words)


@cache
def by_centrality(text: str) -> list[str]:
    blocks = re.split(r"\n(?=\s*(?:[-*#|]|\d+\. |\n))", text)
    sentences = [s for block in blocks for s in SENTENCE_END.split(" ".join(block.split())) if len(words(s)) >= 3]
    sentences = list(dict.fromkeys(sentences))
    ranked: list[tuple[float, str]] = []
    parts = -(-len(sentences) // LEXRANK_PART)
    for number in range(parts):
        part = sentences[number * len(sentences) // parts : (number + 1) * len(sentences) // parts]
        ranked += [(place / len(part), sentence) for place, sentence in enumerate(rank_part(part))]
    return [sentence for _, sentence in sorted(ranked)]


def rank_part(sentences: list[str]) -> list[str]:
    best_first: list[str] = []

    def record(rated: list[Any]) -> list[Any]:
        best_first.extend(str(info.sentence) for info in rated)
        return rated

    summarizer = LexRankSummarizer(Stemmer("english"))
    summarizer.stop_words = get_stop_words("english")
    summarizer(ObjectDocumentModel([Paragraph([Sentence(text, Words) for text in sentences])]), record)
    return best_first
