"""What a shrunk file still holds. The labels are the journals' own, so no model judges anything."""

import re
from collections import defaultdict

FILED_AS = r"(?:key )?(?:lessons?|learnings?|gotchas?|decisions?)"
FIELD = re.compile(rf"\*\*(?:{FILED_AS}|actions?|what|root causes?)(?::\*\*|\*\*:) *(?P<text>.{{40,}})", re.IGNORECASE)
LIST_LABEL = re.compile(rf"\*\*{FILED_AS}[^*]*\*\*:?", re.IGNORECASE)
LINE = re.compile(r"(?P<indent>\s*)(?P<marker>[-*] )?(?P<text>.*?)\s*")
SENTENCE_END = re.compile(r"(?<=[.!?])\s+(?=[A-Z`])")
CODE_SPAN = re.compile(r"`([^`\s]{4,60})`")
IDENTIFIER = re.compile(r"[a-z]+(?:[A-Z][a-z0-9]+)+|(?:[A-Z][a-z0-9]+){2,}|[A-Za-z]\w*_\w+")
DATE = re.compile(r"\d{4}-\d\d(?:-\d\d)?")
PHRASE_WORDS = 6


def words(text: str) -> list[str]:
    return re.findall(r"\w+", text.lower())


def lessons(journal: str) -> set[str]:
    """The first sentence of every field or list item that the author filed as a lesson or a decision."""
    filed: list[str] = []
    list_indent = None
    for match in filter(None, map(LINE.fullmatch, journal.splitlines())):
        text, indent = match["text"], len(match["indent"])
        if field := FIELD.match(text):
            filed.append(field["text"])
        elif LIST_LABEL.fullmatch(text):
            list_indent = indent + bool(match["marker"])
        elif match["marker"] and list_indent is not None and indent >= list_indent:
            filed.append(text)
        elif text:
            list_indent = None
    return {first for text in filed if len(words(first := SENTENCE_END.split(text)[0])) >= PHRASE_WORDS}


def share_of_lessons(wanted: set[str], shrunk: str) -> float:
    """A lesson counts if four in five of its distinct words stand on one line."""
    lines_with: defaultdict[str, set[int]] = defaultdict(set)
    for number, line in enumerate(shrunk.splitlines()):
        for word in words(line):
            lines_with[word].add(number)
    kept = 0
    for lesson in wanted:
        own, hits = set(words(lesson)), defaultdict[int, int](int)
        for word in own:
            for number in lines_with[word]:
                hits[number] += 1
        kept += 5 * max(hits.values(), default=0) >= 4 * len(own)
    return kept / len(wanted)


def names(text: str) -> set[str]:
    """Code spans, and the identifiers outside them."""
    tokens = re.findall(r"\w+", CODE_SPAN.sub(" ", text))
    return {*CODE_SPAN.findall(text), *filter(IDENTIFIER.fullmatch, tokens)}


def phrases(text: str) -> set[str]:
    own = words(DATE.sub("", text))
    return {" ".join(own[end - PHRASE_WORDS : end]) for end in range(PHRASE_WORDS, len(own) + 1)}


def share_of_names(wanted: set[str], source: str, shrunk: str) -> float:
    """A name counts only on a line whose phrases are at least half the source's, so a list of keywords scores 0."""
    original = phrases(source)
    faithful = [line for line in shrunk.splitlines() if (own := phrases(line)) and 2 * len(own & original) >= len(own)]
    return len(wanted & names("\n".join(faithful))) / len(wanted)


def without_labels(journal: str) -> str:
    """The same sentences, as an author who files nothing would have written them."""
    lines = []
    for match in filter(None, map(LINE.fullmatch, journal.splitlines())):
        if not LIST_LABEL.fullmatch(match["text"]):
            lines.append((match["marker"] or "") + re.sub(r"^\*\*[^*]{2,30}(:\*\*|\*\*:) ", "", match["text"]))
    return "\n".join(lines) + "\n"
