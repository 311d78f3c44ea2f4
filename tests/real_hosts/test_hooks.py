"""What reaches the model once `init`, or the plugin, has set memcondense up in the host."""

import shutil
from pathlib import Path

import pytest
from box import write
from hosts import ClaudeCode, Codex, Gemini, Hermes, OpenClaw, on
from samples import FACTS, NEWEST, UNRELATED, journal, missing_from

REPOSITORY = Path(__file__).resolve().parents[2]
RECALLED = "memcondense recalled"


def by_init(host):
    host.box.memcondense("init", "--yes", "--no-service", "--hosts", host.name, host.box.project)


def by_plugin(host):
    # A host copies the whole folder, so leave out what a clone would not have.
    clone = shutil.copytree(REPOSITORY, host.box.folder / "clone", ignore=shutil.ignore_patterns("target", ".git"))
    host.box.add_to_path(host.box.binary)
    host.install_plugin(clone)
    if isinstance(host, Codex):
        # The file is not the host's own, so it is condensed only if it is watched.
        write(host.box.home / ".config/memcondense/config.toml", f'[[watch]]\npaths = ["{host.memory}"]\n')


def archive_a_fact(host):
    write(host.memory, journal())
    host.box.memcondense("condense", host.memory)
    return missing_from(host.memory.read_text())


def assert_recall_is_served(host, archived):
    first, *_, last = host.ask(UNRELATED, script=host.recalling(archived.subject)).requests
    assert archived.answer not in first and archived.sentence in last


@on(ClaudeCode, Codex, Gemini)
def test_without_the_hook_an_archived_fact_is_out_of_view(host):
    archived = archive_a_fact(host)
    assert archived.answer not in host.ask(archived.question).only


@pytest.mark.parametrize("set_up", [by_init, by_plugin])
@on(ClaudeCode, Codex, Gemini)
def test_the_hook_condenses_and_brings_an_archived_fact_back(host, set_up):
    write(host.memory, journal())
    set_up(host)
    assert host.memory.read_text() == journal()

    unrelated = host.ask(UNRELATED).only
    assert len(host.memory.read_text()) < len(journal()) / 2, "the start of a conversation condenses"
    assert RECALLED not in unrelated
    if isinstance(host, ClaudeCode):
        assert NEWEST.sentence in unrelated, "the pass reaches the conversation that started it"

    archived = missing_from(host.memory.read_text())
    related = host.ask(archived.question).only
    assert RECALLED in related and archived.answer in related
    again = host.resume(None, archived.question).only
    assert again.text.count(archived.answer) == 1, "a conversation gets a fact once"

    assert_recall_is_served(host, archived)


@on(ClaudeCode, Codex, Gemini)
def test_uninstall_leaves_a_host_that_works_without_us(host):
    archived = archive_a_fact(host)
    by_init(host)
    assert archived.answer in host.ask(archived.question).only

    host.box.memcondense("uninstall", "--yes")
    requests = host.ask(archived.question, script=host.recalling(archived.subject)).requests
    assert archived.answer not in requests[-1]


@on(ClaudeCode)
def test_memory_that_is_turned_off_is_not_recalled(host):
    archived = archive_a_fact(host)
    by_init(host)

    def in_view(variable):
        host.box.environment["CLAUDE_CODE_DISABLE_AUTO_MEMORY"] = variable
        request = host.ask(archived.question).only
        assert (archived.answer in request) == (NEWEST.answer in request), "the hook follows the host"
        return archived.answer in request

    assert in_view("") and not in_view("1")
    write(host.box.project / ".claude/settings.json", {"autoMemoryEnabled": False})
    assert not in_view("") and in_view("0")


@on(ClaudeCode, Codex)
def test_a_fact_comes_again_once_the_host_has_compacted(host):
    archived = archive_a_fact(host)
    by_init(host)
    assert archived.answer in host.ask(archived.question).only
    host.compact("We talked.")
    before, after = host.resume(None, archived.question).only.text.split("We talked.")
    assert archived.answer not in before and archived.answer in after


@on(Codex)
def test_a_hook_that_the_user_has_not_trusted_does_not_run(host):
    archived = archive_a_fact(host)
    by_init(host)
    host.trusts_hooks = False
    assert archived.answer not in host.ask(archived.question).only


@on(OpenClaw, Hermes)
def test_a_host_without_hooks_gets_the_mcp_server(host):
    write(host.memory, "\n§\n".join(fact.sentence for fact in FACTS) if isinstance(host, Hermes) else journal())
    host.box.memcondense("condense", host.memory)
    by_init(host)
    assert_recall_is_served(host, missing_from(host.memory.read_text()))
