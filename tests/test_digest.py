"""The same seeded games on every Python and with every version of the libraries."""

import gc
import json
import pkgutil
from functools import cache
from importlib import import_module

import pytest

import card_agents
import card_envs
from card_envs.jit.dispatch import Compiled, Formula
from card_envs.jit.fingerprint import code_used
from tests.digest import PARTS, digest_of
from tests.support import DATA

PINNED = json.loads((DATA / "digest.json").read_text())
digest_once = cache(digest_of)


@pytest.mark.parametrize("part", sorted(PARTS.keys() | PINNED.keys()))
def test_seeded_games_never_change(part):
    assert digest_once(part) == PINNED[part]


def test_those_games_reach_every_compiled_function():
    for part in PARTS:
        digest_once(part)
    for package in (card_envs, card_agents):
        for module in pkgutil.walk_packages(package.__path__, f"{package.__name__}."):
            if not {"__main__", "open_spiel"} & {*module.name.split(".")}:  # it needs an extra
                import_module(module.name)
    functions = [
        each
        for each in gc.get_objects()
        if type(each) in (Compiled, Formula) and each.py_func.__module__.startswith("card_")
    ]
    called = [each for each in functions if each.overloads]
    reached = set(code_used(called))
    assert len(functions) > 200
    missed = {each.py_func.__code__ for each in functions} - reached
    # That one serves only games of other packages, and `test_contract.py` plays one.
    assert {code.co_name for code in missed} <= {"ask_by_observation"}
