"""A conversation at 95% of its window is shrunk, and the host goes on with it."""

import os
import pty
import select
import signal
import subprocess
import termios
import time

import pytest
from conversation import FULLNESS, RULE, TURNS, Conversation, is_paired
from hosts import ClaudeCode, Codex, Gemini, on

pytestmark = on(ClaudeCode, Codex, Gemini, fixture="shared_host")

HOSTS_SUMMARY = "<summary><state_snapshot>Summarised by the host.</state_snapshot></summary>"
# In hundredths of the window. For one of 200,000 tokens, the first three are the defaults.
USUAL = {"--protect-tokens": 20, "--min-recovered": 10, "--keep-tokens": 10}
STAGES = {
    "trim": USUAL | {"--min-recovered": 100},
    "empty": USUAL,
    "summarise": USUAL | {"--budget": 15},
    # What a host adds again after a summary depends on whether a turn starts in the part that is kept.
    "summarise-keeping-a-turn": USUAL | {"--min-recovered": 100, "--keep-tokens": 28, "--budget": 45},
}


@pytest.fixture(scope="module")
def recorded(shared_host):
    return Conversation(shared_host)


@pytest.fixture
def full(recorded):
    recorded.rewind()
    return recorded


def shrink(full, stage, destination):
    flags = ["--trim"] if stage == "trim" else []
    for flag, share in STAGES[stage].items():
        tokens = full.host.window * share // 100
        flags += [flag, f"{tokens} tokens" if flag == "--budget" else str(tokens)]
    (report,) = full.host.box.memcondense("transcript", full.log, destination, *flags)
    assert (report["trimmed"] > 0) == (stage == "trim")
    assert (report["first_kept_entry"] is not None) == stage.startswith("summarise")
    return report


def assert_instructed_once(full, request):
    counts = {words: request.text.count(words) for words in [RULE, *full.host.own_instructions]}
    assert counts == dict.fromkeys(counts, 1)


def assert_resumes(full, stage, session):
    resumed = full.host.resume(session, "Go on.").only  # Compacting would be a request of its own.
    print(f"{full.host.name} after {stage}: {full.last.tokens} -> {resumed.tokens} tokens")
    assert "Go on." in resumed and resumed.tokens < full.last.tokens * 0.75
    assert_instructed_once(full, resumed)
    assert is_paired(resumed)
    assert [words for words in [*TURNS, *TURNS.values()] if words not in resumed] == []

    oldest = full.outputs[0].splitlines()
    assert (oldest[0] in resumed, oldest[len(oldest) // 2] in resumed) == (stage == "trim", False)
    assert all(line in resumed for line in full.outputs[-1].splitlines())

    again = full.host.resume(session, "And on.").only
    assert "Go on." in again and again.tokens < resumed.tokens + 2000
    assert_instructed_once(full, again)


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


@pytest.mark.parametrize("stage", ["trim", "empty", "summarise"])
def test_shrunk_in_place_it_resumes(full, stage):
    if isinstance(full.host, Codex):
        pytest.skip("Codex stores byte offsets into its logs, so --in-place refuses them")
    shrink(full, stage, "--in-place")
    assert_resumes(full, stage, None)


def first_request_on_a_terminal(box, command):
    """Codex has no flag that takes the terminal away from `codex resume`."""
    requests, (screen, terminal) = box.model.follow(()), pty.openpty()
    termios.tcsetwinsize(terminal, (40, 120))
    streams = dict.fromkeys(["stdin", "stdout", "stderr"], terminal)
    environment = box.environment | {"TERM": "xterm"}
    shown, deadline = b"", time.monotonic() + 120
    with subprocess.Popen(["sh", "-c", command], cwd=box.home, env=environment, start_new_session=True, **streams) as shell:
        while not requests and shell.poll() is None and time.monotonic() < deadline:
            shown += os.read(screen, 65536) if select.select([screen], [], [], 0.2)[0] else b""
        if shell.poll() is None:
            os.killpg(shell.pid, signal.SIGKILL)
    assert requests, shown.decode(errors="replace")[-3000:]
    return requests[0]


def test_the_printed_command_resumes_the_fork_from_any_folder(full):
    box, command = full.host.box, shrink(full, "summarise", "--fork")["resume"]
    link = box.home / "bin" / full.host.name.removesuffix("-code")
    link.parent.mkdir()
    link.symlink_to(full.host.program)
    box.add_to_path(link)
    if isinstance(full.host, Codex):
        with (box.home / ".codex/config.toml").open("a") as settings:
            print(f'[projects."{box.project}"]\ntrust_level = "trusted"', file=settings)
        resumed = first_request_on_a_terminal(box, f"{command} 'Go on.'")
    else:
        resumed = box.run("sh", "-c", f"cd && {command} -p 'Go on.'").only
    assert "Go on." in resumed and "<conversation-summary" in resumed
    assert_instructed_once(full, resumed)
