"""The box refuses to run anything outside its namespaces. No host is needed for this."""

import subprocess
import sys
from pathlib import Path


def test_nothing_runs_outside_the_box(tmp_path):
    # A child is never the first process of its namespace, so this holds inside the box as well.
    attempt = f"from box import *; Box(Path({str(tmp_path)!r}), Path()).run('touch', 'ran')"
    done = subprocess.run([sys.executable, "-Bc", attempt], cwd=Path(__file__).parent, capture_output=True, check=False)
    assert b"NotIsolated" in done.stderr and b"run.py" in done.stderr
    assert list(tmp_path.iterdir()) == []
