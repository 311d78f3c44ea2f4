"""The official MCP client against `memcondense mcp`."""

import asyncio
import os
import subprocess
from pathlib import Path

from mcp import Client, ClientSession, StdioServerParameters, stdio_client

BINARY = str(Path(os.environ["MEMCONDENSE"]).resolve())
FACT = "- Lunch was at the noodle bar by the ferry. It rained. We walked back. The ferry was late again."


def server_for_condensed_file(home):
    memory = home / "memory.md"
    entries = [f"## 2026-03-{day:02}\n- Always drain queue {day} before job {day} restarts.\n" for day in range(1, 29)]
    entries[2] += FACT + "\n"
    memory.write_text("\n".join(entries))
    environment = {"HOME": str(home)}
    subprocess.run([BINARY, "condense", memory, "--budget", "1200"], env=environment, check=True)
    assert FACT not in memory.read_text()
    return StdioServerParameters(command=BINARY, args=["mcp", str(memory)], env=environment)


async def use_tools(client, home):
    tools = (await client.list_tools()).tools
    assert [tool.name for tool in tools if tool.annotations.read_only_hint] == ["recall", "show", "status"]

    recalled = await client.call_tool("recall", {"query": "Where did we have lunch?"})
    [hit] = recalled.structured_content["results"]
    assert (hit["text"], hit["date"]) == (FACT, "2026-03-03")
    assert Path(hit["path"]) == home.resolve() / "memory.archive.md"
    assert FACT in recalled.content[0].text

    [status] = (await client.call_tool("status")).structured_content["files"]
    assert (status["bytes"], status["last_outcome"]) == ((home / "memory.md").stat().st_size, "condensed")

    (home / "other.md").write_text("- Lunch is private.\n")
    assert (await client.call_tool("recall", {"query": "lunch", "file": str(home / "other.md")})).is_error


def test_the_client_lists_the_tools_and_recalls_an_archived_fact(tmp_path):
    async def session():
        async with Client(server_for_condensed_file(tmp_path)) as client:
            await use_tools(client, tmp_path)

    asyncio.run(asyncio.wait_for(session(), 60))


def test_so_does_a_client_that_opens_with_the_initialize_handshake(tmp_path):
    async def session():
        async with stdio_client(server_for_condensed_file(tmp_path)) as pipes, ClientSession(*pipes) as client:
            await client.initialize()
            await use_tools(client, tmp_path)

    asyncio.run(asyncio.wait_for(session(), 60))
