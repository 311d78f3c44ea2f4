#!/usr/bin/env python3
"""Tests memcondense inside the real Claude Code, Codex, Gemini CLI, OpenClaw and Hermes, against a scripted model.

    cargo build && python3 tests/real_hosts/run.py [--hosts FOLDER] [PYTEST OPTION...]

Opt-in: it downloads about 2 GB once. It needs Linux, micromamba, git, ip, and the right to use unshare.
The hosts run with no network, never see your home folder's settings or your variables, and need no account.
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from box import SYSTEM_PATH, isolated
from packages import Packages

TESTS = Path(__file__).resolve().parent
TARGET = TESTS.parent.parent / "target"


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter, allow_abbrev=False
    )
    parser.add_argument("--hosts", type=Path, default=TARGET / "real-hosts", metavar="FOLDER", help="where to install")
    parser.add_argument("--binary", type=Path, default=os.environ.get("MEMCONDENSE", TARGET / "debug/memcondense"))
    parser.add_argument("--keep", action="store_true", help="keep the recorded requests even if all tests pass")
    options, for_pytest = parser.parse_known_args()
    if not options.binary.is_file():
        parser.error(f"there is no {options.binary}: run cargo build")

    packages = Packages(options.hosts.resolve())
    try:
        packages.install()
    except (OSError, subprocess.CalledProcessError) as error:
        sys.exit(f"Could not install the hosts: {error}")

    # Not under target/: inside a repository, the hosts would take it for the project.
    scratch = Path(tempfile.mkdtemp(prefix="real-hosts-")).resolve()
    environment = {
        "PATH": SYSTEM_PATH,
        "HOME": str(scratch),
        "PYTHONDONTWRITEBYTECODE": "1",
        "REAL_HOSTS": str(packages.folder),
        "MEMCONDENSE": str(options.binary.resolve()),
    }
    pytest = ["-m", "pytest", "-v", "--tb=short", "-p", "no:cacheprovider", f"--basetemp={scratch}/boxes", *for_pytest]
    status = subprocess.run(isolated(packages.python, *pytest), cwd=TESTS, env=environment, check=False).returncode
    if status or options.keep:
        print(f"Each test's commands and requests are in {scratch}/boxes")
    else:
        shutil.rmtree(scratch)
    return status


if __name__ == "__main__":
    sys.exit(main())
