"""Imports stay light, and the compile cache is used yet never stale."""

import importlib
import os
import re
import shutil
import subprocess
import sys
import time
from pathlib import Path

import numba
import pytest

from card_envs.jit import cache, fingerprint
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


def test_only_an_edit_of_the_packages_code_compiles_and_nothing_is_written_beside_it(tmp_path):
    package = tmp_path / "card_envs"
    shutil.copytree(ROOT / "card_envs", package, ignore=shutil.ignore_patterns("__pycache__"))
    code = """
import gymnasium
from numba.core import event
with event.install_recorder("numba:compile") as compiles:
    env = gymnasium.make("card_envs:TenAndHalf-v0").unwrapped
    env.reset(seed=0)
    first_move = env.history()[0][1]
    env.step(0)
print(first_move, len(compiles.buffer))
"""
    assert python(code, tmp_path, PYTHONDONTWRITEBYTECODE="1")[0] == "hit"
    for path in package.rglob("*.py"):
        text = re.sub(r'(?m)^( *""")(?=[A-Z`])', r"\1Reworded. ", path.read_text("utf-8"))
        path.write_text("# A new comment.\n" + text, "utf-8")
    assert python(code, tmp_path, PYTHONDONTWRITEBYTECODE="1") == ["hit", "0"]
    house = package / "ten_and_half" / "dealer.py"
    house.write_text(house.read_text().replace("own_total < other", "own_total > other"))
    assert python(code, tmp_path, PYTHONDONTWRITEBYTECODE="1")[0] == "stand"
    assert not [path for path in package.rglob("*.*") if path.suffix not in (".py", ".typed")]


@pytest.fixture
def load(tmp_path, monkeypatch):
    """Imports a package of these files afresh, as a new process would, with an empty cache."""
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    cache._say_once.cache_clear()

    def run(**files):
        for name, text in files.items():
            header = "import numpy as np\nfrom card_envs.jit import compiled\n"
            (tmp_path / f"{name}.py").write_text(header + text)
            monkeypatch.delitem(sys.modules, name, raising=False)
        importlib.invalidate_caches()
        fingerprint._source.cache_clear()
        return importlib.import_module("outer").outer

    return run


@pytest.mark.parametrize(
    ("inner", "used"),
    [
        ("@compiled\ndef f(): return N", "inner.f()"),
        ("X = N", "inner.X"),
        ("X = np.arange(5000) // 4999 * N", "inner.X[4999]"),
        ("X = (0, (0.5, N))", "inner.X[1][1]"),
        ("import math\nX = math.floor(N.5)\n@compiled\ndef f(x=X): return x", "inner.f()"),
        ("def g(x): return compiled(lambda: x)\nf = g(N)", "inner.f()"),
        ("@compiled\ndef f():\n 'Doc.'\n a, b = 1, 2\n c = 1\n c = 2\n return N", "inner.f()"),
        (
            "from numba.extending import overload\ndef f(): pass\n"
            "@overload(f)\ndef _f(): return lambda: N",
            "inner.f()",
        ),
        ("import numba\nf = numba.njit(lambda: N)", "inner.f()"),
        ("import enum\nclass E(enum.IntEnum): A = N", "inner.E.A + 0"),
        (
            "from collections import namedtuple\nT = namedtuple('T', ['a', 'b'][::3 - 2 * N])",
            "inner.T(1, 2).a",
        ),
    ],
)
def test_a_change_in_anything_that_is_compiled_is_noticed(load, inner, used):
    outer = f"import inner\n@compiled\ndef outer(): return {used}"
    for value, hits in ((1, 0), (2, 0), (1, 1)):
        function = load(inner=inner.replace("N", str(value)), outer=outer)
        assert (function(), function.stats.cache_hits.total()) == (value, hits)


DOCUMENTED = """
from typing import NamedTuple
from numba.extending import register_jitable
{0}
class Pair(NamedTuple):
    {0}
    a: int
    b: int
@register_jitable
def plain(x):
    {0}
    return x + 1
@compiled
def outer():
    {0}
    nothing = None
    return plain(Pair(b=2, a=4).a) + (2 if nothing is None else 0)
"""


def test_a_changed_comment_or_docstring_compiles_nothing(load):
    for hits, note in zip((0, 1, 1, 1), ("", "# A comment.", "'Doc.'", "'Other.'"), strict=True):
        moved = "# One more line.\n" * len(note)
        function = load(outer=moved + DOCUMENTED.format(note))
        assert (function(), function.stats.cache_hits.total()) == (7, hits)


def test_files_that_went_unused_for_thirty_days_are_removed(tmp_path):
    folder = tmp_path / "card-envs"

    def call(*names):
        code = "from card_envs.jit import compiled\n" + "".join(
            f"@compiled\ndef {name}(): pass\n{name}()\nprint({name}.stats.cache_hits.total())\n"
            for name in names
        )
        return python(code, tmp_path, NUMBA_CACHE_DIR=str(tmp_path))

    call("used", "recent", "unused")
    (folder / "notes.bin").touch()
    for path in folder.iterdir():
        then = time.time() - (29 if path.name.startswith("recent") else 31) * 24 * 3600
        os.utime(path, (then, then))
    assert call("new", "used") == ["0", "1"]
    kept = sorted(path.stem.partition("-")[0] for path in folder.iterdir())
    assert kept == ["new", "notes", "recent", "used"]


SIMPLE = "@compiled\ndef inner(): return 7\n@compiled\ndef outer(): return inner()"


@pytest.mark.parametrize(
    "damage", [lambda data: b"", lambda data: data[:999], lambda data: data[:999] + data[1000:]]
)
def test_a_damaged_cache_file_costs_only_time(load, tmp_path, caplog, damage):
    assert load(outer=SIMPLE)() == 7
    assert "compiling for first use" in caplog.text
    (file,) = tmp_path.glob("cache/*/*")
    file.write_bytes(damage(file.read_bytes()))
    for hits in (0, 1):
        function = load(outer=SIMPLE)
        assert (function(), function.stats.cache_hits.total()) == (7, hits)


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs a full device")
def test_a_full_disk_costs_only_time(load, tmp_path, caplog, monkeypatch):
    write = Path.write_bytes
    monkeypatch.setattr(Path, "write_bytes", lambda path, data: write(Path("/dev/full"), data))
    assert load(outer=SIMPLE)() == 7
    assert f"cannot keep compiled code in {tmp_path / 'cache'}" in caplog.text


def test_a_cache_folder_that_cannot_be_made_costs_only_time(load, tmp_path):
    (tmp_path / "cache").touch()
    assert load(outer=SIMPLE)() == 7


def test_it_compiles_though_numba_is_switched_off(load, monkeypatch):
    monkeypatch.setattr(numba.config, "DISABLE_JIT", 1)
    function = load(outer="@compiled\ndef outer(x): return np.isclose(x, 7)")
    assert function(7.0) and function.signatures and numba.config.DISABLE_JIT


def test_a_part_may_print_and_call_itself(load, capsys):
    inner = "@compiled\ndef inner(n):\n print('at', n)\n return 1 if n < 2 else n * inner(n - 1)"
    for _ in range(2):
        assert load(outer=f"{inner}\n@compiled\ndef outer(): return inner(3)")() == 6
        assert capsys.readouterr().out == "at 3\nat 2\nat 1\n"


def test_the_checked_build_raises_where_the_usual_one_goes_wrong(tmp_path):
    code = """
import numpy as np
from card_envs.jit import compiled, inlined
@inlined
def fault(kind, n, out):
    if kind == 0: return n * 0x0101010101010101
    if kind == 1: return 1 << n
    if kind == 2: return out[n]
    out[0] = n
    return n
@compiled
def outer(kind, n, out): return fault(kind, n, out)
for kind in range(4):
    outer(kind, 1, np.zeros(2, np.uint8))
    try: outer(kind, 300, np.zeros(2, np.uint8))
    except (OverflowError, IndexError) as error: print(error)
"""
    printed = " ".join(python(code, tmp_path, CARD_ENVS_CHECKED="1"))
    assert "a signed integer overflows in __main__.fault, line 6 a shift is negative" in printed
    assert "out of bounds" in printed and "does not fit its uint8" in printed
