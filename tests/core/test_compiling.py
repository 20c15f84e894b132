"""Imports stay light, and the compile cache is used yet never stale."""

import os
import shutil
import subprocess
import sys

from tests.support import ROOT


def python(code, folder, **variables):
    environment = os.environ | variables
    command = [sys.executable, "-c", code]
    return subprocess.check_output(command, cwd=folder, env=environment, text=True).split()


def test_a_game_loads_only_when_used_and_a_later_process_compiles_nothing(tmp_path):
    code = """
import sys, gymnasium, card_envs
print(any(name in sys.modules for name in ("numba", "pygame")))
from numba.core import event
with event.install_recorder("numba:compile") as compiles:
    env = gymnasium.make("TenAndHalf-v0")
    env.reset(seed=0)
    env.step(0)
print(len(compiles.buffer))
print(any(name in sys.modules for name in ("card_envs.spider", "card_agents", "torch", "pygame")))
"""
    python(code, tmp_path)
    assert python(code, tmp_path) == ["False", "0", "False"]


def test_a_change_in_a_called_file_is_noticed_and_nothing_is_written_beside_it(tmp_path):
    package = tmp_path / "card_envs"
    shutil.copytree(ROOT / "card_envs", package, ignore=shutil.ignore_patterns("__pycache__"))
    header = "from .compiling import compiled\n"
    (package / "outer.py").write_text(
        f"{header}from .inner import inner\n@compiled\ndef outer(): return inner()"
    )
    for value in ("1", "2"):
        (package / "inner.py").write_text(f"{header}@compiled\ndef inner(): return {value}")
        variables = {"NUMBA_CACHE_DIR": str(tmp_path / "cache"), "PYTHONDONTWRITEBYTECODE": "1"}
        code = "from card_envs.outer import outer; print(outer())"
        assert python(code, tmp_path, **variables) == [value]
    assert list((tmp_path / "cache").rglob("*.nbi"))
    assert not list(package.rglob("*.nb?"))
