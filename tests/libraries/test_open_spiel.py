"""The example's Kuhn poker against OpenSpiel's, in every game that can be played."""

from itertools import permutations

import gymnasium
import numpy as np
import pytest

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


def test_kuhn_poker_is_open_spiels(kuhn_poker):
    ours, values = gymnasium.make(kuhn_poker, opponent=None).unwrapped, []
    for deal in permutations(range(3)):
        theirs = pyspiel.load_game("kuhn_poker").new_initial_state().child(deal[0]).child(deal[1])
        start = ours.reset(options={"deck": ["JQK"[card] + "S" for card in deal]})
        values.append(value_of_random_play(ours, *start, theirs))
    assert sum(values) / 6 == 1 / 8


@pytest.mark.parametrize("seed", range(5))
def test_the_exploitability_is_open_spiels(kuhn_poker, seed):
    from kuhn_poker.kit import exploitability
    from open_spiel.python.algorithms import exploitability as their_measure
    from open_spiel.python.policy import TabularPolicy

    game = pyspiel.load_game("kuhn_poker")
    theirs = TabularPolicy(game)
    theirs.action_probability_array = np.random.default_rng(seed).dirichlet([1, 1], 12)
    tensors = [state.information_state_tensor() for state in theirs.states]

    class Ours:
        def action_probabilities(self, seen, mask):
            return theirs.action_probability_array[tensors.index(seen.tolist())]

    assert exploitability(Ours()) == pytest.approx(their_measure.exploitability(game, theirs))
