"""A stop loses nothing that is finished, and leaves nothing running."""

import os
import signal
import subprocess
import sys
import time

import pytest
from filelock import FileLock

pytestmark = pytest.mark.skipif(os.name != "posix", reason="it sends POSIX signals")

WORKERS = """
import time
from functools import partial
from pathlib import Path
from filelock import FileLock
from card_agents.processes import in_workers

def hold(name):
    with FileLock(name + ".lock"):
        Path(name).touch()
        time.sleep(120)

list(in_workers([partial(hold, "a"), partial(hold, "b")], 2))
"""


def wait_for(*paths):
    for _ in range(2400):
        if all(path.exists() for path in paths):
            return
        time.sleep(0.05)
    raise TimeoutError(paths)


def test_workers_end_with_a_killed_parent(tmp_path):
    parent = subprocess.Popen([sys.executable, "-c", WORKERS], cwd=tmp_path)
    wait_for(tmp_path / "a", tmp_path / "b")
    parent.kill()
    assert parent.wait() == -signal.SIGKILL
    for name in "ab":
        with FileLock(tmp_path / f"{name}.lock", timeout=30) as lock:
            assert lock.is_locked
