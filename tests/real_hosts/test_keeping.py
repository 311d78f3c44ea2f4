"""What cannot be had again, as each host really records it, reaches the model after each stage."""

from box import write
from hosts import ClaudeCode, Codex, Gemini, on
from protocols import Call

pytestmark = on(ClaudeCode, Codex, Gemini)

FIRST, DONE, SECOND = "Delete the old staging bucket.", "The staging bucket is gone.", "Now migrate the invoices."
SKILL = "Take the ledger's lock before each migration."
FAILURE = "Migration 0042 stopped halfway, with 310 of 900 rows moved, since a replica holds the old table."
TODO = "Backfill the Lisbon invoices"
FAIL = "sh migrate.sh"


def allow_every_tool(host):
    """Returns the folder of its skills, the flags, and the calls that load one, note a to-do item, fail and are refused."""
    match host:
        case ClaudeCode():
            host.box.environment["CLAUDE_CODE_ENABLE_TODO_TOOLS"] = "1"
            calls = [
                Call("Skill", {"skill": "migrate"}),
                Call("ToolSearch", {"query": "select:TaskCreate"}),
                Call("TaskCreate", {"subject": TODO, "description": TODO}),
                Call("Bash", {"command": FAIL}),
                Call("Write", {"file_path": str(host.box.project / "wipe"), "content": ""}),
            ]
            return ".claude", ["--allowedTools", "Skill", "--disallowedTools", "Edit(wipe)"], calls
        case Codex():
            calls = [
                Call("exec_command", {"cmd": "cat .agents/skills/migrate/SKILL.md"}),
                Call("update_plan", {"plan": [{"step": TODO, "status": "pending"}]}),
                Call("exec_command", {"cmd": FAIL}),
                Call("exec_command", {"cmd": "rm -rf wipe"}),
            ]
            return ".agents", ["-c", "tools.update_plan.enabled=true"], calls
        case _:
            rule = '[[rule]]\ntoolName = "write_file"\nargsPattern = "wipe"\ndecision = "deny"\npriority = 900\n'
            write(host.box.home / ".gemini/policies/wipe.toml", rule)
            calls = [
                Call("activate_skill", {"name": "migrate"}),
                Call("write_todos", {"todos": [{"description": TODO, "status": "pending"}]}),
                Call("run_shell_command", {"command": FAIL}),
                Call("write_file", {"file_path": "wipe", "content": ""}),
            ]
            return ".gemini", ["--yolo"], calls


def test_it_outlasts_each_stage(host):
    box = host.box
    folder, flags, calls = allow_every_tool(host)
    write(box.project / folder / "skills/migrate/SKILL.md", f"---\nname: migrate\ndescription: Migrate.\n---\n{SKILL}\n")
    write(box.project / "migrate.sh", f"echo '{FAILURE}' >&2; exit 3\n")
    logs = [write(box.project / f"{n}.log", f"Parcel {n} was delivered.\n" * 300) for n in range(6)]
    host.ask(FIRST, script=[DONE])
    last = {ClaudeCode: ["--continue"], Codex: ["resume", "--last"], Gemini: ["--resume", "latest"]}[type(host)]
    steps = [*([call] for call in calls), *([host.reading(log)] for log in logs), "I have read the logs."]
    whole = host.ask(SECOND, *flags, *last, script=steps).requests[-1]
    assert [words for words in [SKILL, FAILURE, TODO, "Parcel 0"] if words not in whole] == []
    (log,) = box.home.glob(host.logs)

    for stage in (["--protect-tokens=1", "--min-recovered=1"], ["--budget=9000tokens", "--keep-tokens=100"]):
        (report,) = box.memcondense("transcript", log, "--fork", *stage)
        resumed = host.resume(report["session_id"], "Go on.").only
        assert [words for words in [FIRST, DONE, SECOND, SKILL, FAILURE, TODO] if words not in resumed] == []
        assert "Parcel 0" not in resumed
    assert "<refused-call" in resumed and "wipe" not in resumed.text.partition("Files touched:")[2].partition("</")[0]
