"""Trains either of the search's networks by TD(λ) on the search's own games. A step is one deal."""

import copy
from abc import abstractmethod
from collections import deque
from dataclasses import replace
from typing import NamedTuple, cast

import numpy as np
import torch
from torch import nn

from card_agents.deals import new_deals
from card_agents.games.spider.search.agent import JudgedSearch, Networks, QuickSearch
from card_agents.games.spider.search.tuning_games import STEP_LIMIT, play_games, second_tries
from card_agents.training.recipe import Recipe
from card_agents.training.trainer import Trainer, entropy_and_kl
from card_envs.spider import Spider, rules

from .judge import learner as judging
from .judge.network import judge_weights
from .judge.survey import SIGHT
from .value_net import learner as valuing
from .value_net.network import value_weights

_ROUNDS_KEPT, _ROUNDS_REPLAYED = 300, 3
_ROUNDS_BEFORE_USE = 8  # a new network is only noise at first
_AVERAGING = 0.02  # the network that plays moves this share toward the learner each round
_LEAST_RATE = 0.1


class Round(NamedTuple):
    goals: np.ndarray
    outcomes: np.ndarray
    """At the last goal of each game its worth, and NaN elsewhere."""


def lambda_returns(outcomes: np.ndarray, chances: list[float], decay: float) -> torch.Tensor:
    returns = outcomes.tolist()
    for goal in np.flatnonzero(np.isnan(outcomes))[::-1].tolist():
        returns[goal] = decay * returns[goal + 1] + (1 - decay) * chances[goal + 1]
    return torch.tensor(returns)


class Tuner(Trainer):
    """A checkpoint leaves the kept rounds out, so a resumed run gathers them anew."""

    def __init__(self, recipe: Recipe, steps: int, device: str | None = None) -> None:
        super().__init__(recipe, steps, device)
        game = cast(Spider, recipe.game)
        self.games = [replace(game, suits=suits) for suits in self.settings["suits"]] or [game]
        self.learner = self.new_learner().to(self.device)
        self.player, self.optimizer = copy.deepcopy(self.learner), self.learner.optimizer()
        self.network = nn.ModuleDict({"learner": self.learner, "player": self.player})
        self.rng = np.random.default_rng(self.env_seed)
        self.kept: deque[Round] = deque(maxlen=_ROUNDS_KEPT)
        self.rounds = steps // self.settings["envs"]

    @abstractmethod
    def new_learner(self) -> valuing.Learner | judging.Learner: ...

    @abstractmethod
    def networks_for(self, game: Spider) -> Networks:
        """Those that play the next round."""

    def inputs(self, goals: np.ndarray) -> np.ndarray:
        return goals

    def advance(self, progress: float) -> int:
        self.kept.append(self._play_round())
        self.set_learning_rate(self.settings["learning_rate"] * max(1 - progress, _LEAST_RATE))
        # Fewer at first, or the earliest rounds would be learned by heart.
        replays = self.rng.integers(
            len(self.kept), size=min(_ROUNDS_REPLAYED, len(self.kept) // 20)
        )
        self._learn([self.kept[-1], *(self.kept[index] for index in replays)])
        with torch.no_grad():
            for slow, fast in zip(self.player.parameters(), self.learner.parameters(), strict=True):
                slow.lerp_(fast, _AVERAGING)
        self.rounds += 1
        return self.settings["envs"]

    def _play_round(self) -> Round:
        count, nodes = self.settings["envs"], self.settings["nodes"]
        game, first = self.games[self.rounds % len(self.games)], self.env_seed + self.rounds * count
        seeds, networks = range(first, first + count), self.networks_for(game)
        net, judge = networks.net, networks.judge
        first_goals, deals = play_games(game, net, judge, new_deals(game, seeds), nodes)
        # A game that is all but settled teaches little, and with one suit most are.
        more_goals, tries = play_games(game, net, judge, second_tries(deals, seeds), nodes)
        goals, games = np.concatenate([first_goals, more_goals]), np.concatenate([deals, tries])
        turned = 1 - games["face_down"] / rules.FIRST_FACE_DOWN
        near_miss = self.settings["near_miss"] * (turned**2 + games["runs"] / rules.RUNS_TO_WIN)
        win = 1 - 0.03 * games["steps"] / STEP_LIMIT
        outcomes = np.full(len(goals), np.nan)
        outcomes[games["goals"].cumsum() - 1] = np.where(games["won"], win, near_miss.clip(0, win))
        return Round(self.inputs(goals), outcomes)

    def _learn(self, rounds: list[Round]) -> None:
        goals, outcomes = (np.concatenate(column) for column in zip(*rounds, strict=True))
        batches, losses = max(len(goals) // self.settings["batch_size"], 1), []
        parts = np.array_split(goals, batches)
        chances = torch.cat([self._odds(part) for part in parts])
        returns = lambda_returns(outcomes, chances[:, 0].tolist(), self.settings["gae_lambda"])
        for batch in torch.randperm(len(goals)).tensor_split(batches):
            logits, targets = self.learner(goals.take(batch.numpy())), returns[batch]
            loss = nn.functional.binary_cross_entropy_with_logits(logits, targets.to(self.device))
            self.optimizer.zero_grad()
            loss.backward()
            self.optimizer.step()
            losses.append(loss.detach())
        self.measures = entropy_and_kl(chances[: len(parts[0])], self._odds(parts[0]))
        self.measures["loss"] = torch.stack(losses).mean().item()

    @torch.no_grad()
    def _odds(self, goals: np.ndarray) -> torch.Tensor:
        """Of a win and of a loss."""
        chances = self.learner(goals).sigmoid()
        return torch.stack([chances, 1 - chances], dim=1)


class ValueTrainer(Tuner):
    def new_learner(self) -> valuing.Learner:
        self.first_weights = valuing.first_weights(self.recipe.seed)
        return valuing.Learner(self.first_weights)

    def networks_for(self, game: Spider) -> Networks:
        is_ready = self.rounds >= _ROUNDS_BEFORE_USE
        return Networks(self.player.weights() if is_ready else self.first_weights, None)

    def policy(self) -> QuickSearch:
        return QuickSearch(self.recipe.game, self.player.weights())


class JudgeTrainer(Tuner):
    def new_learner(self) -> judging.Learner:
        game, start = cast(Spider, self.recipe.game), self.settings["start_from"]
        self.values = {each.suits: value_weights(each) for each in self.games}
        if not start:
            return judging.Learner(judging.first_weights(self.recipe.seed))
        return judging.Learner(judge_weights(game, None if start == "search" else start))

    def networks_for(self, game: Spider) -> Networks:
        return Networks(self.values[game.suits], self.player.weights())

    def inputs(self, goals: np.ndarray) -> np.ndarray:
        return goals["sight"].astype(SIGHT)

    def policy(self) -> JudgedSearch:
        return JudgedSearch(self.recipe.game, self.player.weights())
