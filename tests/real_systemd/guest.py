"""A running guest. It has no network, sees no folder of this machine, and its disk is forgotten when it ends."""

import base64
import shlex
import socket
import subprocess
import tarfile
import time
from pathlib import Path

# It only ends a test that has already failed, and emulation is slow.
PATIENCE_SECONDS = 300
KERNEL_ARGUMENTS = (
    "root=/dev/nvme0n1 rw console=ttyS0 quiet mitigations=off "
    f"nvme_core.io_timeout={PATIENCE_SECONDS} systemd.default_timeout_start_sec={PATIENCE_SECONDS}"
)


class Guest:
    def __init__(self, image: Path, scratch: Path, files: dict[str, Path], accelerator: str) -> None:
        """`files` appear in the guest's `/opt` under their keys."""
        with tarfile.open(scratch / "files", "w") as archive:
            for name, path in files.items():
                archive.add(path, name)
        ours, theirs = socket.socketpair()
        ours.settimeout(PATIENCE_SECONDS)
        options = [
            *("-nodefaults", "-display", "none", "-nic", "none", "-accel", accelerator, "-m", "1024"),
            *("-kernel", image / "kernel", "-append", KERNEL_ARGUMENTS),
            *("-drive", f"id=disk,file={image / 'disk'},if=none,format=raw,snapshot=on"),
            *("-drive", f"id=files,file={scratch / 'files'},if=none,format=raw"),
            *("-device", "nvme,serial=guest", "-device", "nvme-ns,drive=disk", "-device", "nvme-ns,drive=files"),
            *("-serial", f"file:{scratch / 'console'}"),
            *("-chardev", f"socket,id=line,fd={theirs.fileno()}", "-serial", "chardev:line"),
        ]
        with ours, theirs:
            self.qemu = subprocess.Popen(["qemu-system-x86_64", *map(str, options)], pass_fds=[theirs.fileno()])
            self.line = ours.makefile("rwb")

    def await_boot(self) -> None:
        while not self.read_line().endswith(b"listening\n"):
            pass

    def unpack_files(self) -> None:
        self.run("tar -xf /dev/nvme0n2 -C /opt --no-same-owner")

    def reboot(self) -> None:
        self.run("systemd-run --on-active=1 systemctl reboot")
        self.await_boot()

    def close(self) -> None:
        self.qemu.kill()
        self.qemu.wait()
        self.line.close()

    def read_line(self) -> bytes:
        line = self.line.readline()
        if not line:
            raise EOFError("qemu has ended")
        return line

    def attempt(self, script: str, user: str = "root") -> tuple[int, str]:
        """Any user but root gets a real login. Returns the status, and both streams as one."""
        whole = script if user == "root" else f"su - {user} -c {shlex.quote(f'set -e -o pipefail; {script}')}"
        self.line.write(base64.b64encode(f"export LANG=C.UTF-8\n{whole}".encode()) + b"\n")
        self.line.flush()
        status, _, encoded = self.read_line().partition(b" ")
        output = base64.b64decode(encoded).decode(errors="replace").strip()
        print(f"{user}$ {script[:300]}\n{output[:8000]}\n[{int(status)}]")
        return int(status), output

    def run(self, script: str, user: str = "root") -> str:
        status, output = self.attempt(script, user)
        assert status == 0, f"{script[:300]} ended with {status}: {output}"
        return output

    def wait(self, script: str, user: str = "root") -> str:
        """Runs it until it succeeds."""
        deadline = time.monotonic() + PATIENCE_SECONDS / 2
        while time.monotonic() < deadline:
            status, output = self.attempt(script, user)
            if status == 0:
                return output
            time.sleep(2)
        self.attempt("journalctl --boot --no-hostname --priority=notice --reverse")
        return self.run(script, user)
