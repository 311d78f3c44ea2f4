"""What the model gets of a memory file, before a pass and after it."""

import shutil
from pathlib import Path

from box import write
from hosts import ClaudeCode, Codex, Gemini, Hermes, OpenClaw, on
from protocols import Call
from samples import FACTS, NEWEST, index, journal, journal_above_conventions, missing_from

STORED_NOTES = Path(__file__).resolve().parents[1] / "fixtures/format-1/notes"


def condense(host, *flags):
    (report,) = host.box.memcondense("condense", "--if-needed", host.memory, *flags)
    assert report["outcome"] == "condensed" and not report["over_budget"], report


@on(ClaudeCode)
def test_the_end_is_no_longer_cut(host):
    write(host.memory, journal())
    before = host.ask("Hello").only
    assert FACTS[0].sentence in before and NEWEST.answer not in before

    condense(host)
    after = host.ask("Hello").only
    assert NEWEST.sentence in after
    assert missing_from(host.memory.read_text()).answer not in after, "the archive is not loaded"


@on(ClaudeCode)
def test_a_pass_comes_before_the_hosts_own_clean_up(host):
    def save_newest():
        last = index([FACTS[158]])
        edit = {"file_path": str(host.memory), "old_string": last, "new_string": last + index(FACTS[159:])}
        saved = host.ask(
            "Remember these.", script=[[Call("Read", {"file_path": str(host.memory)})], [Call("Edit", edit)]]
        )
        assert NEWEST.sentence in host.memory.read_text()
        return saved.requests[-1]

    # One line short of 80% of the 200 that it loads.
    write(host.memory, index(FACTS[:159]))
    assert "140 lines" in save_newest()

    write(host.memory, index(FACTS[:159]))
    condense(host)
    assert "140 lines" not in save_newest()
    assert NEWEST.sentence in host.ask("Hello").only


@on(Codex)
def test_a_file_that_the_agent_reads_is_no_longer_cut(host):
    def read():
        return host.ask("Read your notes.", script=[[host.reading(host.memory)]]).requests[-1]

    write(host.memory, journal_above_conventions())
    before = read()
    assert FACTS[0].sentence in before and NEWEST.answer not in before

    condense(host, "--budget", str(host.largest_output))
    after = read()
    assert NEWEST.sentence in after and host.memory.read_text() in after


@on(Gemini)
def test_a_file_that_is_loaded_whole_costs_less(host):
    write(host.memory, journal())
    before = host.ask("Hello").only
    assert all(fact.sentence in before for fact in FACTS)

    condense(host)
    after = host.ask("Hello").only
    assert NEWEST.sentence in after and after.tokens < before.tokens - 5000


@on(OpenClaw)
def test_the_middle_is_no_longer_cut(host):
    write(host.memory, journal_above_conventions())
    before = host.ask("Hello").only
    assert FACTS[0].sentence in before and NEWEST.answer not in before

    condense(host)
    assert len(host.memory.read_text()) < 10_000, "past that, the host promotes no memories"
    archived = missing_from(host.memory.read_text())
    search = Call("tool_call", {"id": "memory_search", "args": {"query": archived.subject}})
    after, searched = host.ask("Hello again", script=[[search]]).requests
    assert NEWEST.sentence in after and host.memory.read_text().strip() in after
    assert archived.answer not in after and archived.answer in searched, "its own search finds the archive"


def fill_notes(host):
    notes = [fact.sentence for fact in FACTS]
    while len("\n§\n".join(notes)) > 2200:
        notes.pop()
    write(host.memory, "\n§\n".join(notes))


def edit_notes(host, **change):
    """Returns what a new conversation starts with afterwards."""
    host.ask("Remember this.", script=[[Call("memory", {"target": "memory", **change})]])
    return host.ask("Hello").only


@on(Hermes)
def test_a_new_note_is_no_longer_refused(host):
    fill_notes(host)
    before = edit_notes(host, action="add", content=NEWEST.sentence)
    assert FACTS[0].sentence in before and NEWEST.answer not in before

    condense(host)
    assert NEWEST.sentence in edit_notes(host, action="add", content=NEWEST.sentence)


@on(Hermes)
def test_correcting_a_summarised_fact_leaves_the_others(host):
    # In this file, as the first release stored it, the whole summary is one note.
    shutil.copytree(STORED_NOTES, host.memory.parent, dirs_exist_ok=True)
    write(host.memory, "\n§\n".join([host.memory.read_text(), *(fact.sentence for fact in FACTS[:10])]))
    condense(host)
    notes = host.memory.read_text().split("\n§\n")
    wrong, *also_summarised = [note for note in notes if note.startswith("🗜")]
    assert also_summarised

    correction = "That sensor has been replaced."
    after = edit_notes(host, action="replace", old_text=wrong.lstrip("🗜* "), content=correction)
    assert correction in after and "MEMORY.archive.md" in after
    assert [note for note in notes if note not in after] == [wrong]
