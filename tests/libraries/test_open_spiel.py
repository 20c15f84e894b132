"""The example's Kuhn poker against OpenSpiel's, in every game that can be played."""

from itertools import permutations

import gymnasium
import pytest

import card_envs
from tests.support import ROOT

pyspiel = pytest.importorskip("pyspiel")


def value_of_random_play(ours, seen, info, theirs):
    if theirs.is_terminal():
        assert (ours.legal_moves(), info["rewards"].tolist()) == ([], theirs.returns())
        return info["rewards"][0]
    assert info["seat"] == theirs.current_player()
    assert info["action_mask"].tolist() == theirs.legal_actions_mask()
    assert seen.tolist() == theirs.information_state_tensor()
    value = 0
    for action in theirs.legal_actions():
        twin = ours.clone()
        seen, *_, info = twin.step(action)
        value += value_of_random_play(twin, seen, info, theirs.child(action)) / 2
    return value


def test_kuhn_poker_is_open_spiels(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "examples" / "kuhn_poker")
    card_envs.register("KuhnPoker-v0", "kuhn_poker.game:KuhnPoker")
    ours, values = gymnasium.make("KuhnPoker-v0", opponent=None).unwrapped, []
    for deal in permutations(range(3)):
        theirs = pyspiel.load_game("kuhn_poker").new_initial_state().child(deal[0]).child(deal[1])
        start = ours.reset(options={"deck": ["JQK"[card] + "S" for card in deal]})
        values.append(value_of_random_play(ours, *start, theirs))
    assert sum(values) / 6 == 1 / 8
