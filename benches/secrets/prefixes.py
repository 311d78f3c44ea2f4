"""Works out config/token-prefixes.txt from the rules of Betterleaks.

    python3 benches/secrets/prefixes.py v1.7.0 betterleaks/config/betterleaks.toml > config/token-prefixes.txt

Only a rule whose token opens with fixed characters gives a line. Most others look for a vendor's name near a random
string, which memcondense finds by the word that introduces it.
"""

import importlib
import re
import sys
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

PARSER: Any = importlib.import_module("re._parser")
MARKS = "_-.+/=~:"
SHORTEST_PREFIX = 3
SHORTEST_TAIL = 16
# After a prefix such as `ghp_`, a token that was cut short when it was pasted is still worth hiding.
ENOUGH_AFTER_A_MARK = 30

Step = tuple[Any, Any]
END: Step = (None, None)


def steps(pattern: str) -> list[Step]:
    """The token's own part of a pattern in Go's syntax. A token is taken to keep the case that the rule spells."""
    for go, python in [("(?i)", ""), ("(?-i:", "(?:"), ("(?i:", "(?:"), ("[:alnum:]", "A-Za-z0-9"), (r"\z", r"\Z")]:
        pattern = pattern.replace(go, python)
    parsed = [step for step in PARSER.parse(pattern) if step[0] != PARSER.AT]
    return parsed[:1] if parsed and parsed[0][0] == PARSER.SUBPATTERN else parsed


def openings(rest: list[Step], prefix: str = "") -> Iterator[tuple[str, list[Step]]]:
    """Each run of fixed characters that a token can open with, and the steps after it."""
    kind, value = rest[0] if rest else END
    if kind == PARSER.LITERAL:
        yield from openings(rest[1:], prefix + chr(value))
    elif kind in (PARSER.SUBPATTERN, PARSER.BRANCH):
        for choice in value[1] if kind == PARSER.BRANCH else [value[3]]:
            yield from openings([*choice, *rest[1:]], prefix)
    elif kind == PARSER.IN and len(value) <= 4 and all(member[0] == PARSER.LITERAL for member in value):
        for member in value:
            yield from openings([member, *rest[1:]], prefix)
    else:
        yield prefix, rest


def characters(tree: Any) -> set[str]:
    """Those that it names one by one. A class that takes nearly anything counts as a space."""
    if isinstance(tree, tuple) and tree[0] is PARSER.LITERAL:
        return {chr(tree[1])}
    if tree is PARSER.CATEGORY_WORD:
        return {"_"}
    if any(tree is wide for wide in (PARSER.ANY, PARSER.NEGATE, PARSER.NOT_LITERAL, PARSER.CATEGORY_SPACE)):
        return {" "}
    return set().union(*map(characters, tree)) if isinstance(tree, (tuple, list, PARSER.SubPattern)) else set()


def shapes(pattern: str) -> Iterator[tuple[str, int, set[str]]]:
    for prefix, tail in openings(steps(pattern)):
        least = PARSER.SubPattern(PARSER.State(), tail).getwidth()[0]
        marks = {mark for mark in characters(tail) if not mark.isalnum()}
        is_token = re.fullmatch(r"[A-Za-z0-9][\w.~:-]*", prefix) and " " not in marks
        if is_token and len(prefix) >= SHORTEST_PREFIX and least >= SHORTEST_TAIL:
            yield prefix, min(least, ENOUGH_AFTER_A_MARK) if prefix[-1] in "_-" else least, marks & set(MARKS)


def main(version: str, rules_file: str) -> None:
    table: dict[str, tuple[int, set[str]]] = {}
    for rule in tomllib.loads(Path(rules_file).read_text())["rules"]:
        # Rules that are never reported find names and addresses, which only help to check a token.
        for prefix, least, marks in shapes("" if rule.get("skipReport") else rule.get("regex", "")):
            known_least, known_marks = table.get(prefix, (least, marks))
            table[prefix] = (min(least, known_least), marks | known_marks)
    print("# A token's prefix, the fewest characters after it, and the marks that may stand among them.")
    print(f"# Worked out by benches/secrets/prefixes.py from Betterleaks {version} (MIT licence, (c) Zachary Rice).")
    for prefix, (least, marks) in sorted(table.items()):
        print(f"{prefix} {least} {''.join(sorted(marks))}".rstrip())


if __name__ == "__main__":
    main(*sys.argv[1:])
