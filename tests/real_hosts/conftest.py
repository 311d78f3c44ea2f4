"""Each test gets a box of its own, with the host that `@on(...)` names."""

import contextlib
import os
import re
from collections.abc import Iterator
from pathlib import Path

import pytest
from box import Box, NotIsolated, require_isolation
from hosts import Host
from packages import Packages


@contextlib.contextmanager
def boxed(request: pytest.FixtureRequest, folders: pytest.TempPathFactory) -> Iterator[Host]:
    try:
        require_isolation()
    except NotIsolated as refusal:
        pytest.exit(str(refusal), pytest.ExitCode.USAGE_ERROR)
    kind: type[Host] = request.param
    test = re.sub(r"^test_|\[.*|\.py$", "", request.node.name)
    box = Box(folders.mktemp(f"{kind.name}-{test[:50]}"), Path(os.environ["MEMCONDENSE"]))
    with contextlib.closing(box.model):
        yield kind(box, Packages(Path(os.environ["REAL_HOSTS"])))


@pytest.fixture
def host(request: pytest.FixtureRequest, tmp_path_factory: pytest.TempPathFactory) -> Iterator[Host]:
    with boxed(request, tmp_path_factory) as started:
        yield started


@pytest.fixture(scope="module")
def shared_host(request: pytest.FixtureRequest, tmp_path_factory: pytest.TempPathFactory) -> Iterator[Host]:
    with boxed(request, tmp_path_factory) as started:
        yield started
