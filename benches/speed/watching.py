"""Measures the daemon with many watched files: the time until it is ready, and its memory and CPU once idle.

Each file is in a folder of its own, which is the costly case: one watch for each.
"""

import argparse
import os
import socket
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

CONFIGURATION = '[daemon]\nquiet = "200ms"\n[[watch]]\npaths = ["~/agents/*/memory.md"]\nbudget = 8000\n'


@dataclass(frozen=True)
class Watching:
    files: int
    ready_seconds: float
    # Until it has checked every file and condensed the last one.
    checked_seconds: float
    idle_megabytes: float
    peak_megabytes: float
    idle_cpu_seconds: float
    idle_wakeups: int


def journal(entries: int) -> str:
    return "".join(f"## 2026-03-01 Change {n}\n- Job {n} must wait for lock {n * 7}.\n\n" for n in range(entries))


def status_field(status: Path, name: str) -> int:
    return next(int(line.split()[1]) for line in status.read_text().splitlines() if line.startswith(f"{name}:"))


def activity(process: Path) -> tuple[float, int]:
    """CPU seconds, and how often its threads have gone to sleep."""
    ticks = sum(map(int, (process / "stat").read_text().rsplit(")")[-1].split()[11:13]))
    sleeps = sum(status_field(task / "status", "voluntary_ctxt_switches") for task in (process / "task").iterdir())
    return ticks / os.sysconf("SC_CLK_TCK"), sleeps


def measure(binary: Path, files: int = 10_000, idle_seconds: float = 10) -> Watching:
    with tempfile.TemporaryDirectory() as folder, socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as manager:
        home = Path(folder)
        (home / "config.toml").write_text(CONFIGURATION)
        for number in range(files):
            last = home / f"agents/{number:07}/memory.md"
            last.parent.mkdir(parents=True)
            last.write_text(journal(5))
        last.write_text(journal(200))
        manager.bind(str(home / "notify"))
        manager.settimeout(120)

        def hear(wanted: bytes) -> float:
            while wanted not in manager.recv(4096):
                pass
            return time.perf_counter() - started

        environment = {"HOME": folder, "NOTIFY_SOCKET": str(home / "notify")}
        command = [str(binary), "daemon", "--config", str(home / "config.toml")]
        started = time.perf_counter()
        with subprocess.Popen(command, env=environment, stderr=subprocess.DEVNULL) as daemon:
            try:
                ready, checked = hear(b"READY=1"), hear(b" 1 condensed")
                process = Path(f"/proc/{daemon.pid}")
                time.sleep(3)
                cpu, sleeps = activity(process)
                time.sleep(idle_seconds)
                later_cpu, later_sleeps = activity(process)
                idle, peak = (status_field(process / "status", name) * 1024 / 1e6 for name in ("VmRSS", "VmHWM"))
            finally:
                daemon.terminate()
        return Watching(files, ready, checked, idle, peak, later_cpu - cpu, later_sleeps - sleeps)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path)
    parser.add_argument("--files", type=int, nargs="+", default=[2000, 10_000])
    arguments = parser.parse_args()
    print("| Files | Ready | All checked | Memory, idle | Memory, peak | CPU in 10 idle seconds |\n" + "|---" * 6 + "|")
    for files in arguments.files:
        found = measure(arguments.binary.resolve(), files)
        print(
            f"| {found.files:,} | {found.ready_seconds:.2f} s | {found.checked_seconds:.1f} s "
            f"| {found.idle_megabytes:.0f} MB | {found.peak_megabytes:.0f} MB "
            f"| {found.idle_cpu_seconds:.2f} s, {found.idle_wakeups} wake-ups |"
        )


if __name__ == "__main__":
    main()
