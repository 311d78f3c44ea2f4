"""Builds the guest's disk: a small Debian with systemd, and a service that takes commands on a serial port."""

import platform
import shutil
import subprocess
import tempfile
from pathlib import Path

PACKAGES = ["systemd-sysv", "dbus-user-session", "libpam-systemd", "polkitd", "procps"]
# It has ext4 and NVMe built in, so it needs no modules and no initial RAM disk.
KERNEL = "linux-image-cloud-amd64"
SLOW_AND_UNUSED = ["getty.target", "timers.target", "e2scrub_reap.service"]

# Each request is a script as one line of base64, and each reply is its status and then its output in the same way.
LISTENER = """#!/bin/bash
exec <>/dev/ttyS1 >&0
stty raw -echo
echo listening
while read -r request; do
  base64 -d <<<"$request" >/run/script
  bash -e -o pipefail /run/script </dev/null >/run/output 2>&1
  echo "$? $(base64 -w0 /run/output)"
done
"""
LISTENER_UNIT = """[Unit]
After=multi-user.target
[Service]
ExecStart=/usr/local/bin/listener
"""


def build(folder: Path) -> None:
    """Leaves `kernel` and `disk` in the folder, unless they are there."""
    if (folder / "disk").exists():
        return
    folder.mkdir(parents=True, exist_ok=True)
    # The host's own release has the C library that its binaries were linked against.
    release = platform.freedesktop_os_release()["VERSION_CODENAME"]
    with tempfile.TemporaryDirectory() as scratch:
        Path(scratch).chmod(0o755)
        shutil.copy(unpacked_kernel(Path(scratch)), folder / "kernel")
        root = Path(scratch) / "root"
        options = ["--variant=apt", "--skip=chroot/mount", f"--include={','.join(PACKAGES)}"]
        subprocess.run(["mmdebstrap", *options, release, root], check=True)
        furnish(root)
        subprocess.run(["mke2fs", "-qF", "-t", "ext4", "-d", root, folder / "unfinished", "2G"], check=True)
    (folder / "unfinished").rename(folder / "disk")


def unpacked_kernel(scratch: Path) -> Path:
    needs = subprocess.check_output(["apt-cache", "depends", KERNEL], text=True).split()
    subprocess.run(["apt-get", "download", needs[needs.index("Depends:") + 1]], cwd=scratch, check=True)
    subprocess.run(["dpkg-deb", "--extract", next(scratch.glob("*.deb")), scratch / "kernel"], check=True)
    return next(scratch.glob("kernel/boot/vmlinuz-*"))


def furnish(root: Path) -> None:
    listener = root / "usr/local/bin/listener"
    listener.write_text(LISTENER)
    listener.chmod(0o755)
    (root / "etc/hostname").write_text("guest\n")
    units = root / "etc/systemd/system"
    (units / "listener.service").write_text(LISTENER_UNIT)
    (units / "multi-user.target.wants/listener.service").symlink_to("../listener.service")
    for unit in SLOW_AND_UNUSED:
        (units / unit).symlink_to("/dev/null")
