"""A real conversation, held until it fills 95% of the host's window."""

import shutil
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from box import write
from hosts import CodingHost
from model import BYTES_PER_TOKEN, Request, Step

RULE = "Indent the manifests with three spaces."
FULLNESS = 0.95
TURNS = {
    "Find out why the nightly export fails.": "The root cause was a stale lock file in the spool folder.",
    "Now check the retry settings. Never restart the broker.": "I decided on five retries, because the relay drops one.",
    "See whether the delivery tests depend on the clock.": "The suite must run with TZ=UTC, or the delivery tests fail.",
    "Last, look through the upload logs.": "All the uploads now pass.",
}
"""Each request, and what the model says when it has read enough."""


class Conversation:
    def __init__(self, host: CodingHost) -> None:
        self.host = host
        self.outputs: list[str] = []
        """What each tool call printed."""
        write(host.box.project / host.instructions, f"{RULE}\n")
        host.allow_compaction(False)
        for turn, (prompt, finding) in enumerate(TURNS.items()):
            self._goal = host.window * FULLNESS * (turn + 1) / len(TURNS)
            self._finding = finding
            outcome = host.resume(None, prompt, self._step) if turn else host.ask(prompt, script=self._step)
        self.last = outcome.requests[-1]
        host.allow_compaction(True)
        (self.log,) = host.box.home.glob(host.logs)
        self._saved = shutil.copytree(host.box.home, host.box.folder / "saved", symlinks=True)

    def rewind(self) -> None:
        """Puts back all that the host keeps, since it also indexes its conversations."""
        shutil.rmtree(self.host.box.home)
        shutil.copytree(self._saved, self.host.box.home, symlinks=True)

    def _step(self, request: Request) -> Step:
        room = int(self._goal - request.tokens) * BYTES_PER_TOKEN
        if room <= 0:
            return self._finding
        whole_files = min(room // self.host.largest_output, 3)
        return [self.host.reading(self._new_file(size)) for size in [self.host.largest_output] * whole_files or [room]]

    def _new_file(self, size: int) -> Path:
        name = f"batch{len(self.outputs)}"
        line = "{} row {:03}: the worker took another parcel from the queue and delivered it without complaint\n"
        self.outputs.append("".join(line.format(name, row) for row in range(max(1, size // len(line.format(name, 0))))))
        return write(self.host.box.project / f"{name}.log", self.outputs[-1])


def calls_and_results(value: object) -> Iterator[tuple[str, str]]:
    """The kind and the id of each in a request, in any of the three protocols."""
    match value:
        case {"type": "tool_use", "id": id} | {"type": "function_call", "call_id": id} | {"functionCall": {"name": id}}:
            yield "call", id
        case (
            {"type": "tool_result", "tool_use_id": id}
            | {"type": "function_call_output", "call_id": id}
            | {"functionResponse": {"name": id}}
        ):
            yield "result", id
        case dict() | list():
            for member in value.values() if isinstance(value, dict) else value:
                yield from calls_and_results(member)


def is_paired(request: Request) -> bool:
    """Whether each call has a result after it, and each result a call, as the real APIs demand."""
    waiting: Counter[str] = Counter()
    for kind, id in calls_and_results(request.body):
        waiting[id] += 1 if kind == "call" else -1
        if waiting[id] < 0:
            return False
    return waiting.total() == 0
