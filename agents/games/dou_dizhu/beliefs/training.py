"""Teaches the network the hands of `trained` in games against itself. A step is one deal."""

from collections import deque
from typing import NamedTuple

import numpy as np
import torch

from card_agents.catalog import agent_named
from card_agents.deals import new_deals
from card_agents.games.dou_dizhu.search.agent import QuickSearch
from card_agents.games.dou_dizhu.search.guessing import counts_of
from card_agents.games.dou_dizhu.search.playing_on import decisions
from card_agents.training.muon import Muon
from card_agents.training.recipe import Recipe
from card_agents.training.trainer import Trainer, entropy_and_kl, weights_of
from card_envs.dou_dizhu import DouDizhu
from card_envs.dou_dizhu.rules import NOBODY, SEATS

from .learner import Learner

_ROUNDS_KEPT = 30
_BIDDING_EVERY = 4  # rounds, since one network serves both games
_WEIGHT_DECAY = 0.05
_PART = 512  # rows, which stay in the processor's cache


class Round(NamedTuple):
    observations: np.ndarray
    hands: np.ndarray
    """By rank, the next seat's cards, without those that the observer knows it to hold."""


def unknown_cards(states: np.ndarray, rows: np.ndarray) -> np.ndarray:
    seats = (states["seat"][rows] + 1) % SEATS
    known = counts_of(states["bottom"][rows]) - counts_of(states["played"][rows, seats])
    is_landlord = states["landlord"][rows] == seats
    return counts_of(states["hands"][rows, seats]) - is_landlord[:, None] * known.clip(0)


class BeliefTrainer(Trainer):
    """A checkpoint leaves the kept rounds out, so a resumed run gathers them anew."""

    def __init__(self, recipe: Recipe, steps: int, device: str | None = None) -> None:
        super().__init__(recipe, steps, device)
        self.network = Learner(self.settings["layers"]).to(self.device)
        self.optimizer = Muon(self.network.parameters(), _WEIGHT_DECAY)
        self.players = [agent_named("trained", DouDizhu(bidding=each)) for each in (False, True)]
        self.rng = np.random.default_rng(self.env_seed)
        self.kept: deque[Round] = deque(maxlen=_ROUNDS_KEPT)
        self.rounds = steps // self.settings["envs"]

    def advance(self, progress: float) -> int:
        self.kept.append(self._play_round())
        self.set_learning_rate(self.settings["learning_rate"] * min(1.02 - progress, 0.8))
        # A share of every kept round, so that each batch has both games.
        chosen = [self.rng.random(len(each.hands)) < 2 / len(self.kept) for each in self.kept]
        parts = [
            (seen[rows], hands[rows]) for (seen, hands), rows in zip(self.kept, chosen, strict=True)
        ]
        self._learn(*map(np.concatenate, zip(*parts, strict=True)))
        self.rounds += 1
        return self.settings["envs"]

    def _play_round(self) -> Round:
        count, player = self.settings["envs"], self.players[self.rounds % _BIDDING_EVERY == 1]
        first = self.env_seed + self.rounds * count
        states, observations, hands = new_deals(player.game, range(first, first + count)), [], []
        for rows, seen in decisions(states, player):
            in_play = states["landlord"][rows] != NOBODY
            observations.append(seen[in_play])
            hands.append(unknown_cards(states, rows[in_play]))
        return Round(np.concatenate(observations), np.concatenate(hands))

    def _learn(self, observations: np.ndarray, hands: np.ndarray) -> None:
        sample, losses = (observations[:_PART], hands[:_PART]), []
        before, batches = self._chances(*sample), max(len(hands) // self.settings["batch_size"], 1)
        for batch in np.array_split(self.rng.permutation(len(hands)), batches):
            self.optimizer.zero_grad()
            for part in np.array_split(batch, max(len(batch) // _PART, 1)):
                true = torch.from_numpy(hands[part, :, None]).to(self.device)
                loss = -self.network(observations[part], hands[part]).gather(2, true).sum()
                (loss / len(batch)).backward()
                losses.append(loss.item())
            self.optimizer.step()
        self.measures = entropy_and_kl(before, self._chances(*sample))
        self.measures["loss"] = sum(losses) / len(hands)

    @torch.no_grad()
    def _chances(self, observations: np.ndarray, hands: np.ndarray) -> torch.Tensor:
        return self.network(observations, hands).exp().flatten(0, 1)

    def policy(self) -> QuickSearch:
        return QuickSearch(self.recipe.game, weights_of(self.network))
