"""The network that deals the unseen cards for the search."""

from collections import Counter
from math import comb, prod

import numpy as np
import pytest
import torch

from card_agents.games.dou_dizhu.belief_training import unknown_cards
from card_agents.games.dou_dizhu.beliefs.features import features_of
from card_agents.games.dou_dizhu.beliefs.network import draw_hands
from card_agents.games.dou_dizhu.beliefs.torch_network import TorchBeliefs
from card_agents.games.dou_dizhu.scorer import card_player
from card_agents.games.dou_dizhu.search.rollouts import decisions
from card_agents.training.new_deals import new_deals
from card_agents.training.recipe import make_recipe
from card_agents.training.run import Run
from tests.dou_dizhu.deals import NO_BIDDING, shipped_beliefs


@pytest.fixture(scope="module")
def positions():
    player = card_player("trained-v1")
    states = new_deals(player.game, range(30))
    found = [(each, unknown_cards(states, rows)) for rows, each in decisions(states, player)]
    return [np.concatenate(each) for each in zip(*found, strict=True)]


def log_likelihood(weights, observations, hands):
    network = TorchBeliefs([len(weights[f"reader.{layer}.bias"]) for layer in (0, 2)])
    network.load_state_dict({name: torch.tensor(each) for name, each in weights.items()})
    true = torch.from_numpy(hands[..., None])
    return network(observations, hands).gather(2, true).sum(dim=(1, 2)).detach().numpy()


def log_uniform(observations, hands):
    pools = features_of(observations)[1].tolist()
    return np.log(
        [
            prod(map(comb, pool, hand)) / comb(sum(pool), sum(hand))
            for pool, hand in zip(pools, hands.tolist(), strict=True)
        ]
    )


def test_a_blank_network_deals_uniformly(positions):
    blank = {name: 0 * each for name, each in shipped_beliefs().items()}
    assert log_likelihood(blank, *positions) == pytest.approx(log_uniform(*positions), abs=1e-3)


def test_the_shipped_network_makes_the_true_hands_likelier(positions):
    gain = log_likelihood(shipped_beliefs(), *positions) - log_uniform(*positions)
    assert gain.mean() > 1.5


def test_hands_are_drawn_as_often_as_the_torch_network_expects(positions):
    observations, hands = positions
    draws = np.random.default_rng(0).random((4000, 15))
    for row in np.flatnonzero((hands.sum(axis=1) == 3) | (hands.sum(axis=1) == 2))[:5]:
        drawn = draw_hands(shipped_beliefs(), observations[row], hands[row].sum(), draws)
        distinct, times = zip(*Counter(map(tuple, drawn)).items(), strict=True)
        expected = log_likelihood(
            shipped_beliefs(), observations[[row] * len(distinct)], np.array(distinct)
        )
        assert np.array(times) / len(draws) == pytest.approx(np.exp(expected), abs=0.03)


def test_a_few_updates_make_the_true_hands_likelier(positions):
    small = {"envs": 100, "layers": [32, 32], "batch_size": 128, "learning_rate": 0.01}
    trainer = Run(make_recipe(NO_BIDDING, {}, "beliefs", changes=small), []).trainer
    for update in range(4):
        trainer.advance(update / 4)
    gain = log_likelihood(trainer.policy().weights, *positions) - log_uniform(*positions)
    assert gain.mean() > 0.2
