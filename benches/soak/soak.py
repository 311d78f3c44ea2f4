"""Runs mixed writers beside daemons that are killed at random, then checks that no line was lost.

Half of the run's files are under a daemon that is killed every few seconds, often in the middle of a pass. A process
that short-lived can show no leak, so as many again are under one that lives throughout, and that one is measured.
"""

import argparse
import fcntl
import os
import random
import signal
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections import Counter
from collections.abc import Callable
from pathlib import Path

BUDGET = 4000
CONFIGURATION = f"""
[daemon]
quiet = "100ms"
max_wait = "2s"
sweep = "20s"
[[watch]]
paths = ["~/agents/*/memory.md"]
budget = {BUDGET}
"""
WRITERS = 4
PARTS = ["billing", "search", "checkout", "catalogue", "inventory", "shipping", "login", "reports", "exports"]
TROUBLES = ["stalls", "drops events", "runs out of memory", "times out", "loses its lock", "serves stale data"]


def append(path: Path, text: str) -> None:
    with path.open("a") as file:
        file.write(text)


def append_after_a_pause(path: Path, text: str) -> None:
    with path.open("a") as file:
        time.sleep(0.02)
        file.write(text)


def append_under_flock(path: Path, text: str) -> None:
    with path.open("a") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        file.write(text)


def truncate_and_write(path: Path, text: str) -> None:
    path.write_bytes(path.read_bytes() + text.encode())


def write_and_rename(path: Path, text: str) -> None:
    path.with_suffix(".tmp").write_bytes(path.read_bytes() + text.encode())
    path.with_suffix(".tmp").replace(path)


WAYS: list[Callable[[Path, str], None]] = [
    append,
    append_after_a_pause,
    append_under_flock,
    truncate_and_write,
    write_and_rename,
]


class Site:
    """A home folder with its files, its daemon, and a record of every line written there."""

    def __init__(self, binary: Path, home: Path, files: int) -> None:
        self.binary, self.home = binary, home
        self.written: dict[Path, list[str]] = {home / f"agents/{n}/memory.md": [] for n in range(files)}
        for path in self.written:
            path.parent.mkdir(parents=True)
            path.write_text("# Notes\n\n")
        (home / "config.toml").write_text(CONFIGURATION)
        self.daemon = self.start()

    def start(self) -> subprocess.Popen[bytes]:
        command = [str(self.binary), "daemon", "--config", str(self.home / "config.toml")]
        with (self.home / "daemon.log").open("ab") as log:
            return subprocess.Popen(command, env={"HOME": str(self.home)}, stderr=log)

    def write(self, number: int, path: Path, chance: random.Random) -> None:
        serial, part = f"{number}_{len(self.written[path])}", chance.choice(PARTS)
        lines = [
            f"## {time.strftime('%Y-%m-%d %H:%M')} Change {serial}",
            f"- Set `{part}_flag_{serial}` before the {part} job starts, or it {chance.choice(TROUBLES)}.",
            f"- Opened pull request {serial} against the {part} service, and asked its owners for a review.",
        ]
        WAYS[number % len(WAYS)](path, "\n".join(lines) + "\n\n")
        self.written[path] += lines

    def has_journal(self) -> bool:
        return any(self.home.glob(".local/state/memcondense/files/*.journal"))

    def kill_and_restart(self, aim: bool) -> bool:
        """With `aim`, waits up to a second for a commit. Returns whether one was cut short."""
        deadline = time.monotonic() + aim
        while time.monotonic() < deadline and not self.has_journal():
            time.sleep(0.005)
        self.daemon.kill()
        if self.daemon.wait() != -signal.SIGKILL:
            sys.exit(f"the daemon had ended by itself:\n{(self.home / 'daemon.log').read_text()[-2000:]}")
        was_committing = self.has_journal()
        self.daemon = self.start()
        return was_committing

    def usage(self) -> tuple[float, int]:
        """Megabytes and descriptors."""
        process = Path(f"/proc/{self.daemon.pid}")
        pages = int((process / "statm").read_text().split()[1])
        return pages * os.sysconf("SC_PAGE_SIZE") / 1e6, len(list((process / "fd").iterdir()))

    def oversized(self) -> int:
        return sum(path.stat().st_size > BUDGET for path in self.written)

    def lost(self) -> list[str]:
        lost = []
        for path, lines in self.written.items():
            kept = {line for file in path.parent.glob("*.md") for line in file.read_text(errors="replace").splitlines()}
            lost += [line for line in lines if line not in kept]
        return lost

    def summary(self) -> str:
        log = [line.split() for line in (self.home / "daemon.log").read_text().splitlines()]
        outcomes = Counter(words[2] for words in log if len(words) > 3 and words[3].startswith(str(self.home)))
        lines = sum(map(len, self.written.values()))
        return f"{lines:,} lines written, {len(self.lost())} lost; {self.oversized()} files over budget; {dict(outcomes)}"


def keep_writing(sites: list[Site], share: int, rate: float, seed: int, stop: threading.Event) -> None:
    """Each file has one writer, so that a lost line can only be the daemon's doing."""
    chance = random.Random(seed + share)
    files = [(site, number, path) for site in sites for number, path in enumerate(site.written)][share::WRITERS]
    while not stop.wait(chance.expovariate(rate / WRITERS)):
        site, number, path = chance.choice(files)
        for _ in range(chance.randint(1, 5)):
            site.write(number, path, chance)


def soak(killed: Site, steady: Site, seconds: float, rate: float, seed: int) -> bool:
    chance, stop = random.Random(seed), threading.Event()
    writers = [
        threading.Thread(target=keep_writing, args=([killed, steady], share, rate, seed, stop), daemon=True)
        for share in range(WRITERS)
    ]
    for writer in writers:
        writer.start()
    kills: list[bool] = []
    samples: list[tuple[float, int]] = []
    end = time.monotonic() + seconds
    while time.monotonic() < end:
        for _ in range(chance.randint(1, 20)):
            time.sleep(0.25)
            samples.append(steady.usage())
        kills.append(killed.kill_and_restart(aim=chance.random() < 0.5))
    writers_lasted = all(writer.is_alive() for writer in writers)
    stop.set()
    for writer in writers:
        writer.join()
    end = time.monotonic() + 60
    while time.monotonic() < end and (killed.oversized() or steady.oversized() or killed.has_journal()):
        time.sleep(0.5)
    time.sleep(1)
    for site in (killed, steady):
        site.daemon.terminate()
    stopped_cleanly = killed.daemon.wait() == 0 and steady.daemon.wait() == 0

    fifths = [samples[len(samples) * n // 5 : len(samples) * (n + 1) // 5] for n in range(5)]
    memory = [statistics.median(megabytes for megabytes, _ in fifth) for fifth in fifths]
    descriptors = [min(count for _, count in fifth) for fifth in fifths]
    print(f"killed {len(kills)} times, {sum(kills)} of them in a commit: {killed.summary()}")
    print(f"never killed: {steady.summary()}")
    print("its median memory in each fifth of the run, in MB:", *(f"{megabytes:.1f}" for megabytes in memory))
    print("its descriptors between passes in each fifth:", *descriptors, f"(at most {max(n for _, n in samples)})")
    # The first fifth is left out: few files have had a pass by then.
    is_flat = memory[-1] <= memory[1] * 1.1 and descriptors[-1] <= descriptors[1]
    is_whole = not any(site.lost() or site.oversized() for site in (killed, steady))
    return writers_lasted and stopped_cleanly and is_flat and is_whole


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path)
    parser.add_argument("--files", type=int, default=200, help="for each of the two daemons")
    parser.add_argument("--seconds", type=float, default=600)
    parser.add_argument("--rate", type=float, default=40, help="bursts of one to five entries a second, in all")
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        sites = [Site(arguments.binary.resolve(), Path(folder, name).resolve(), arguments.files) for name in "ab"]
        try:
            passed = soak(sites[0], sites[1], arguments.seconds, arguments.rate, arguments.seed)
        finally:
            for site in sites:
                site.daemon.kill()
                site.daemon.wait()
    print("passed" if passed else "FAILED")
    sys.exit(not passed)


if __name__ == "__main__":
    main()
