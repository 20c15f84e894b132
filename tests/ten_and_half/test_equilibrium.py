import numpy as np
import pytest

import card_agents
from card_agents.games.ten_and_half.equilibrium import action_values
from card_agents.games.ten_and_half.tree import Tree, observations_of, openings
from card_envs.ten_and_half import TenAndHalf


@pytest.mark.parametrize(("ten_is_half", "value"), [(False, -0.146131987), (True, -0.167090053)])
def test_the_value_of_the_game(ten_is_half, value):
    roots, chances = openings(game := TenAndHalf(ten_is_half))
    assert chances @ action_values(game, roots).min(axis=1) == pytest.approx(value, abs=1e-9)


def test_it_plays_as_backward_induction_does_in_both_seats():
    roots = openings(TenAndHalf())[0][[24]]  # a seven
    tree, agent = Tree(roots, (None, None)), card_agents.make("equilibrium", "TenAndHalf-v0")
    for seat in (0, 1):
        states, hits = tree.decisions(seat)
        assert (agent.act(observations_of(states), np.ones((len(states), 2))) == hits).all()
        assert 0 < hits.mean() < 1


def test_no_player_earns_more_against_it():
    result = card_agents.evaluate(
        "equilibrium", "TenAndHalf-v0", opponent="equilibrium", episodes=9
    )
    assert result.exact.expected_reward == pytest.approx(-0.146131987, abs=1e-9)
    assert result.exact.regret == pytest.approx(0, abs=1e-12)
