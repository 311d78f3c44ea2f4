"""A model on loopback that says what a test tells it to, and records what it is sent."""

import json
import threading
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from protocols import PROTOCOLS, Call, Reply

KEY = "dummy-not-a-key"
BYTES_PER_TOKEN = 4


def strings(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for member in value.values() if isinstance(value, dict) else value:
            yield from strings(member)


@dataclass(frozen=True, repr=False)
class Request:
    body: dict[str, Any]
    tokens: int
    """As the model reports them. They follow from the request's size, so a conversation that is said to be full is."""

    @cached_property
    def text(self) -> str:
        return "\n".join(strings(self.body))

    def __contains__(self, words: str) -> bool:
        return words in self.text

    def __repr__(self) -> str:
        return f"<a request of {self.tokens} tokens>"


Step = str | list[Call]
"""One reply: words, or calls of tools."""
Turn = Callable[[Request], Step]


class Model(ThreadingHTTPServer):
    def __init__(self, record: Path) -> None:
        self.record = record
        self.follow(())
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def follow(self, script: Iterable[Step] | Turn) -> list[Request]:
        """Returns the list that the coming requests go into."""
        steps = iter(() if callable(script) else script)
        self.next_step: Turn = script if callable(script) else lambda _: next(steps, "Done.")
        self.requests: list[Request] = []
        return self.requests

    def answer(self, sent: bytes) -> Reply:
        request = Request(json.loads(sent), len(sent) // BYTES_PER_TOKEN)
        self.requests.append(request)
        with self.record.open("a") as record:
            print(json.dumps(request.body), file=record)
        step = self.next_step(request)
        words, calls = (step, []) if isinstance(step, str) else ("", step)
        return Reply(request.body.get("model", ""), words, calls, request.tokens)

    def close(self) -> None:
        self.shutdown()
        self.server_close()


class Handler(BaseHTTPRequestHandler):
    server: Model

    def do_GET(self) -> None:
        self.send_error(404)

    def do_POST(self) -> None:
        sent = self.rfile.read(int(self.headers.get("content-length", 0)))
        speak = next((speak for end, speak in PROTOCOLS.items() if urlsplit(self.path).path.endswith(end)), None)
        if speak is None:
            self.send_error(404)
            return
        kind, body = speak(self.server.answer(sent))
        self.send_response(200)
        self.send_header("content-type", kind)
        self.send_header("content-length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, format: str, *args: object) -> None:
        pass
