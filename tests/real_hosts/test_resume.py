"""A conversation at 95% of its window is shrunk, and the host goes on with it."""

import pytest
from conversation import FULLNESS, RULE, TURNS, Conversation, is_paired
from hosts import ClaudeCode, Codex, Gemini, on

pytestmark = on(ClaudeCode, Codex, Gemini, fixture="shared_host")

HOSTS_SUMMARY = "<summary><state_snapshot>Summarised by the host.</state_snapshot></summary>"
STAGES = ["trim", "empty", "summarise"]


@pytest.fixture(scope="module")
def recorded(shared_host):
    return Conversation(shared_host)


@pytest.fixture
def full(recorded):
    recorded.rewind()
    return recorded


def shrink(full, stage, destination):
    """Runs that stage as the last. For a window of 200,000 tokens, the amounts are the defaults."""
    window = full.host.window
    gain = window if stage == "trim" else window // 10
    flags = ["--protect-tokens", window // 5, "--min-recovered", gain, "--keep-tokens", window // 10]
    flags += {"trim": ["--trim"], "empty": [], "summarise": ["--budget", f"{window // 7} tokens"]}[stage]
    (report,) = full.host.box.memcondense("transcript", full.log, destination, *map(str, flags))
    return report


def assert_resumes(full, stage, session):
    resumed = full.host.resume(session, "Go on.", [HOSTS_SUMMARY]).only  # Compacting would be a request of its own.
    print(f"{full.host.name} after {stage}: {full.last.tokens} -> {resumed.tokens} tokens")
    assert "Go on." in resumed and resumed.tokens < full.last.tokens * 0.75
    assert resumed.text.count(RULE) == 1
    assert is_paired(resumed)
    assert [words for words in [*TURNS, *TURNS.values()] if words not in resumed] == []

    oldest = full.outputs[0].splitlines()
    assert (oldest[0] in resumed, oldest[len(oldest) // 2] in resumed) == (stage == "trim", False)
    assert ("Old tool result removed" in resumed) == (stage == "empty") or stage == "summarise"
    assert ("batch0.log" in resumed.text.partition(list(TURNS)[1])[0]) == (stage != "summarise")
    assert all(line in resumed for line in full.outputs[-1].splitlines())

    again = full.host.resume(session, "And on.").only
    assert "Go on." in again and again.text.count(RULE) == 1 and again.tokens < resumed.tokens + 2000


def test_unshrunk_the_host_compacts_it(full):
    assert full.last.tokens / full.host.window == pytest.approx(FULLNESS, abs=0.01)
    assert all(output.splitlines()[-1] in full.last for output in full.outputs), "the host has dropped nothing so far"

    _, *_, resumed = full.host.resume(None, "Go on.", lambda _: HOSTS_SUMMARY).requests
    assert "Summarised by the host." in resumed and full.outputs[0].splitlines()[0] not in resumed


@pytest.mark.parametrize("stage", STAGES)
def test_a_fork_resumes(full, stage):
    original = full.log.read_bytes()
    report = shrink(full, stage, "--fork")
    assert report["session_id"] in report["resume"]
    assert_resumes(full, stage, report["session_id"])
    assert full.log.read_bytes() == original


@pytest.mark.parametrize("stage", STAGES)
def test_shrunk_in_place_it_resumes(full, stage):
    if isinstance(full.host, Codex):
        pytest.skip("Codex stores byte offsets into its logs, so --in-place refuses them")
    shrink(full, stage, "--in-place")
    assert_resumes(full, stage, None)
