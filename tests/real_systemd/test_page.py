"""Needs no guest."""

import re
from pathlib import Path

TESTS = Path(__file__).parent
COMMAND = re.compile(r"(?:^|`)((?:memcondense|systemctl|journalctl|loginctl) [^`#\n]+)", re.MULTILINE)


def test_each_command_of_the_service_page_is_in_a_test():
    page = (TESTS.parent.parent / "docs/service.md").read_text()
    commands = {command.strip().replace("@USER", "@{user}") for command in COMMAND.findall(page)}
    tests = (TESTS / "test_units.py").read_text()
    assert commands and [command for command in commands if command not in tests] == []
