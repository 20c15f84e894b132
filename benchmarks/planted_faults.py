"""Mutation testing of `check_game`: plants one-line faults in the example games, one at a time.

A fault that is not caught may still leave a sound game with other rules, so read those lines.
"""

import argparse
import ast
import copy
import os
import random
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

EXAMPLES = Path(__file__).parents[1] / "examples"
GAMES = {"kuhn_poker": "KuhnPoker-v0", "euchre": "Euchre-v0"}
_OTHER_OPERATORS: dict[type, Any] = {
    **{ast.Eq: ast.NotEq, ast.NotEq: ast.Eq, ast.Lt: ast.LtE, ast.LtE: ast.Lt, ast.Gt: ast.GtE},
    **{ast.GtE: ast.Gt, ast.In: ast.NotIn, ast.NotIn: ast.In, ast.And: ast.Or, ast.Or: ast.And},
    **{ast.Add: ast.Sub, ast.Sub: ast.Add, ast.Mult: ast.Add, ast.Mod: ast.FloorDiv},
}


class Fault(NamedTuple):
    file: Path
    line: int
    text: str


def changes_of(node: ast.AST) -> Iterator[str]:
    """What a slip of the hand could make of this piece of code."""
    text, twin = ast.unparse(node), copy.deepcopy(node)
    if isinstance(node, ast.Assign | ast.AugAssign) and "state." in text.partition("=")[0]:
        yield "pass"
    if isinstance(node, ast.Expr) and isinstance(node.value, ast.Call):
        yield "pass"
    if isinstance(node, ast.Constant) and isinstance(node.value, int):
        yield repr(not node.value if isinstance(node.value, bool) else node.value + 1)
    if text in ("seat", "each") and isinstance(getattr(node, "ctx", None), ast.Load):
        yield "state.seat"
    if isinstance(twin, ast.Compare) and type(twin.ops[0]) in _OTHER_OPERATORS:
        twin.ops[0] = _OTHER_OPERATORS[type(twin.ops[0])]()
        yield f"({ast.unparse(twin)})"
    if isinstance(twin, ast.BinOp | ast.BoolOp) and type(twin.op) in _OTHER_OPERATORS:
        twin.op = _OTHER_OPERATORS[type(twin.op)]()
        yield f"({ast.unparse(twin)})"
    if isinstance(node, ast.BoolOp):
        yield from (f"({ast.unparse(each)})" for each in node.values)


def faults_in(file: Path) -> Iterator[Fault]:
    source = file.read_text("utf-8")
    lines = source.encode().splitlines()
    functions = (each for each in ast.walk(ast.parse(source)) if isinstance(each, ast.FunctionDef))
    for node in (node for each in functions for part in each.body for node in ast.walk(part)):
        if isinstance(node, ast.expr | ast.stmt) and node.lineno == node.end_lineno:
            line = lines[node.lineno - 1]
            before, after = line[: node.col_offset].decode(), line[node.end_col_offset :].decode()
            yield from (Fault(file, node.lineno, before + new + after) for new in changes_of(node))


def verdict_on(fault: Fault) -> str | None:
    """What `check_game` says of the game with this fault, if it objects."""
    package = fault.file.parent
    with tempfile.TemporaryDirectory() as folder:
        changed = Path(shutil.copytree(package, Path(folder, package.name)), fault.file.name)
        lines = changed.read_text("utf-8").splitlines()
        lines[fault.line - 1] = fault.text
        changed.write_text("\n".join(lines), "utf-8")
        code = f"import {package.name}, card_envs; card_envs.check_game({GAMES[package.name]!r})"
        paths = {"PYTHONPATH": os.pathsep.join([folder, *sys.path])}
        run = subprocess.run(
            [sys.executable, "-c", code], env=os.environ | paths, capture_output=True, text=True
        )
    if found := re.search(r"(?:-v0 breaks the contract|UserWarning): (.*)", run.stderr):
        return found[1]
    return f"CRASH {run.stderr[-200:]}" if run.returncode else None


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--faults", type=int, default=50, help="for each game")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    for package in GAMES:
        files = (EXAMPLES / package / package / name for name in ("game.py", "rules.py"))
        faults = [fault for file in files if file.exists() for fault in faults_in(file)]
        random.Random(arguments.seed).shuffle(faults)
        caught, faults = 0, faults[: arguments.faults]
        for fault in faults:
            caught += (verdict := verdict_on(fault)) is not None
            place = f"{package}/{fault.file.name}:{fault.line}"
            print(f"{place}: {fault.text.strip()}\n    {verdict or 'NOT CAUGHT'}", flush=True)
        print(f"{package}: {caught} of {len(faults)} caught")


if __name__ == "__main__":
    main()
