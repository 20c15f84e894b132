import re
import subprocess
import sys

import pytest

from tests.support import ROOT


@pytest.fixture
def gain_of(tmp_path):
    """Runs an example, and returns how much its mean reward rose."""

    def run(script, *arguments):
        command = [sys.executable, ROOT / "examples" / script, *arguments]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=900)
        assert done.returncode == 0, done.stderr
        print(line := re.search(r"mean reward: \S+ [a-z ]+, .*", done.stdout)[0])
        before, after = map(float, re.findall(r"[+-][\d.]+", line))
        return after - before

    return run
