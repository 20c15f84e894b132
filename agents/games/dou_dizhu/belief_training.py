"""Fits the belief model by maximum likelihood to the true hands in self-play games of `trained`.

A step is one deal.
"""

from collections.abc import Iterator

import numpy as np
import torch

from card_agents.players.catalog import agent_named
from card_agents.training.algorithms.muon import Muon
from card_agents.training.algorithms.supervised import Examples, SupervisedTrainer, concatenated
from card_agents.training.new_deals import new_deals
from card_agents.training.recipe import Recipe
from card_agents.training.trainer import weights_of
from card_envs.dou_dizhu import DouDizhu
from card_envs.dou_dizhu.counts import to_counts
from card_envs.dou_dizhu.rules import NOBODY, SEATS

from .beliefs.torch_network import TorchBeliefs
from .search.agent import QuickSearch
from .search.rollouts import decisions

_BIDDING_EVERY = 4  # one round in so many has bidding, since one network serves both games
_ROUNDS_SAMPLED = 2  # each update draws about as many examples as this many rounds have
_WEIGHT_DECAY = 0.05
_CHUNK = 512  # rows of a batch at a time, which stay in the processor's cache


def unknown_cards(states: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """By rank, the next seat's cards, without those that the observer knows it to hold."""
    seats = (states["seat"][rows] + 1) % SEATS
    known = to_counts(states["bottom"][rows]) - to_counts(states["played"][rows, seats])
    is_landlord = states["landlord"][rows] == seats
    return to_counts(states["hands"][rows, seats]) - is_landlord[:, None] * known.clip(0)


class BeliefTrainer(SupervisedTrainer):
    buffer_rounds = 30

    def __init__(self, recipe: Recipe, steps: int, device: str | None = None) -> None:
        super().__init__(recipe, steps, device)
        self.network = TorchBeliefs(self.settings["layers"]).to(self.device)
        self.optimizer = Muon(self.network.parameters(), _WEIGHT_DECAY)
        self.players = [agent_named("trained", DouDizhu(bidding=each)) for each in (False, True)]

    def schedule(self, progress: float) -> float:
        return min(1.02 - progress, 0.8)

    def collect(self, seeds: range) -> Examples:
        player = self.players[self.rounds % _BIDDING_EVERY == 1]
        states, turns = new_deals(player.game, seeds), []
        for rows, observations in decisions(states, player):
            in_play = states["landlord"][rows] != NOBODY
            turns.append((observations[in_play], unknown_cards(states, rows[in_play])))
        return concatenated(turns)

    def training_set(self) -> Examples:
        """A share of every stored round, so that each batch has both games."""
        share, parts = _ROUNDS_SAMPLED / len(self.replay_buffer), []
        for observations, hands in self.replay_buffer:
            rows = self.rng.random(len(hands)) < share
            parts.append((observations[rows], hands[rows]))
        return concatenated(parts)

    def losses(self, batch: Examples) -> Iterator[torch.Tensor]:
        observations, hands = batch
        for rows in np.array_split(np.arange(len(hands)), max(len(hands) // _CHUNK, 1)):
            true = torch.from_numpy(hands[rows, :, None]).to(self.device)
            yield -self.network(observations[rows], hands[rows]).gather(2, true).sum() / len(hands)

    def probabilities(self, examples: Examples) -> torch.Tensor:
        return self.network(*examples).exp().flatten(0, 1)

    def policy(self) -> QuickSearch:
        return QuickSearch(self.game, weights_of(self.network))
