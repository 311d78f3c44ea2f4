"""Tests the .deb and the service in a Debian guest, with systemd as PID 1. Each file of tests gets a fresh guest.

    pytest tests/real_systemd [--binary=FILE] [--first-release=DEB] [--kvm]

Opt-in: it needs root on Debian for x86-64, with mmdebstrap, qemu-system-x86 and dpkg-dev. It installs nothing here.
"""

import contextlib
import os
import shutil
import subprocess
from collections.abc import Iterator
from pathlib import Path

import image
import pytest
from guest import Guest

CHECKOUT = Path(__file__).resolve().parents[2]
KEPT = CHECKOUT / "target/real-systemd"
FIRST_RELEASE = "5f8ffe3"


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption("--binary", type=Path, metavar="FILE", help="package this instead of a release build")
    parser.addoption("--first-release", type=Path, metavar="DEB", help=f"use this instead of building {FIRST_RELEASE}")
    parser.addoption("--kvm", action="store_true", help="use KVM instead of emulation")


def packaged(tree: Path, *arguments: Path) -> Path:
    """The .deb that a tree's own script makes. It is not compressed, because the guest is slow to unpack."""
    shutil.rmtree(tree / "target/deb", ignore_errors=True)
    variables = {"CARGO_TARGET_DIR": str(tree / "target"), "DPKG_DEB_COMPRESSOR_TYPE": "none"}
    subprocess.run([tree / "packaging/build-deb", *arguments], env=os.environ | variables, check=True)
    return next(tree.glob("target/deb/*.deb"))


@pytest.fixture(scope="session")
def disk() -> Path:
    missing = [tool for tool in ("mmdebstrap", "mke2fs", "qemu-system-x86_64") if not shutil.which(tool)]
    if missing or os.geteuid() != 0:
        pytest.exit("run this as root, after `apt install mmdebstrap e2fsprogs qemu-system-x86 dpkg-dev`")
    image.build(KEPT)
    return KEPT


@pytest.fixture(scope="session")
def package(pytestconfig: pytest.Config) -> Path:
    binary: Path | None = pytestconfig.getoption("binary")
    return packaged(CHECKOUT, binary.resolve()) if binary else packaged(CHECKOUT)


@pytest.fixture(scope="session")
def first_release(pytestconfig: pytest.Config) -> Path:
    given: Path | None = pytestconfig.getoption("first_release")
    if given:
        return given
    tree = KEPT / FIRST_RELEASE
    if not tree.exists():
        subprocess.run(["git", "clone", "-q", CHECKOUT, tree], check=True)
    subprocess.run(["git", "-C", tree, "checkout", "-q", FIRST_RELEASE], check=True)
    return packaged(tree)


@pytest.fixture(scope="module")
def packages(package: Path) -> dict[str, Path]:
    """What the guest finds in /opt. The first is installed."""
    return {"memcondense.deb": package}


@pytest.fixture(scope="module")
def guest(
    disk: Path, packages: dict[str, Path], pytestconfig: pytest.Config, tmp_path_factory: pytest.TempPathFactory
) -> Iterator[Guest]:
    accelerator = "kvm" if pytestconfig.getoption("kvm") else "tcg"
    with contextlib.closing(Guest(disk, tmp_path_factory.mktemp("guest"), packages, accelerator)) as started:
        started.await_boot()
        assert started.run("cat /proc/1/comm") == "systemd"
        started.unpack_files()
        started.run(f"dpkg -i /opt/{next(iter(packages))}")
        yield started
