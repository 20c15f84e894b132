"""Trains the value network or the judge by TD(λ) (Sutton, 1988) on the search's own games.

A step is one game. The states are the goals of successive plans, and the loss is the cross-entropy
against their λ-returns, which are computed anew whenever a round is replayed. The games are played
by a moving average of the network (Polyak averaging). A lost game gets a little credit for its
progress, and half of the games restart from states of the others that were near even odds.
"""

import copy
from abc import abstractmethod
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor, nn

from card_agents.training.algorithms.supervised import Examples, SupervisedTrainer, concatenated
from card_agents.training.new_deals import new_deals
from card_agents.training.recipe import Recipe
from card_envs.spider import Spider, rules

from .judge import torch_network as judge
from .judge.counts import GOAL
from .run_folders import judge_weights, value_weights
from .search.agent import JudgedSearch, Networks, QuickSearch
from .search.training_games import STEP_LIMIT, play_games, restart_states
from .value_net import torch_network as value

_ROUNDS_REPLAYED = 3  # the most stored rounds that are fitted again with each new round
_ROUNDS_PER_REPLAY = 20  # one is replayed for so many stored, or the first would be overfitted
_WARM_UP_ROUNDS = 8  # the initial weights play these, since a new network is noise at first
_POLYAK = 0.02  # the share by which the playing network moves toward the learner in each round
_LEAST_RATE = 0.1  # the learning rate falls to this share of its first value
_SLOW_WIN_COST = 0.03  # what a win loses if it takes all of the step limit


def lambda_returns(outcomes: np.ndarray, values: list[float], td_lambda: float) -> np.ndarray:
    """`outcomes` has each game's result at its last goal, and NaN elsewhere."""
    returns = outcomes.tolist()
    for goal in np.flatnonzero(np.isnan(outcomes))[::-1].tolist():
        returns[goal] = td_lambda * returns[goal + 1] + (1 - td_lambda) * values[goal + 1]
    return np.array(returns, np.float32)


class TdTrainer(SupervisedTrainer):
    buffer_rounds = 300

    def __init__(self, recipe: Recipe, steps: int, device: str | None = None) -> None:
        super().__init__(recipe, steps, device)
        self.games = [replace(self.game, suits=n) for n in self.settings["suits"]] or [self.game]
        self.learner = self.new_learner().to(self.device)
        self.player, self.optimizer = copy.deepcopy(self.learner), self.learner.optimizer()
        self.network = nn.ModuleDict({"learner": self.learner, "player": self.player})

    @abstractmethod
    def new_learner(self) -> value.TorchValueNetwork | judge.TorchJudge: ...

    @abstractmethod
    def networks_for(self, game: Spider) -> Networks:
        """The networks that play the next round."""

    def inputs(self, examples: np.ndarray) -> np.ndarray:
        return examples

    def schedule(self, progress: float) -> float:
        return max(1 - progress, _LEAST_RATE)

    def advance(self, progress: float) -> int:
        steps = super().advance(progress)
        for slow, fast in zip(self.player.parameters(), self.learner.parameters(), strict=True):
            slow.detach().lerp_(fast.detach(), _POLYAK)
        return steps

    def collect(self, seeds: range) -> Examples:
        game, nodes = self.games[self.rounds % len(self.games)], self.settings["nodes"]
        networks = self.networks_for(game)
        dealt = play_games(game, networks.net, networks.judge, new_deals(game, seeds), nodes)
        # A game that is all but decided teaches little, and with one suit most are.
        restarts = restart_states(dealt[1], seeds)
        restarted = play_games(game, networks.net, networks.judge, restarts, nodes)
        examples, games = concatenated([dealt, restarted])
        turned = 1 - games["face_down"] / rules.FIRST_FACE_DOWN
        near_miss = self.settings["near_miss"] * (turned**2 + games["runs"] / rules.RUNS_TO_WIN)
        win = 1 - _SLOW_WIN_COST * games["steps"] / STEP_LIMIT
        outcomes, last_goals = np.full(len(examples), np.nan), games["examples"].cumsum() - 1
        outcomes[last_goals] = np.where(games["won"], win, near_miss.clip(0, win))
        return self.inputs(examples), outcomes

    @torch.no_grad()
    def training_set(self) -> Examples:
        held = len(self.replay_buffer)
        replays = self.rng.integers(held, size=min(_ROUNDS_REPLAYED, held // _ROUNDS_PER_REPLAY))
        inputs, outcomes = concatenated(self.replay_buffer[index] for index in (-1, *replays))
        parts = np.array_split(inputs, max(len(inputs) // self.settings["batch_size"], 1))
        values = torch.cat([self.learner(part).sigmoid() for part in parts]).tolist()
        return inputs, lambda_returns(outcomes, values, self.settings["gae_lambda"])

    def losses(self, batch: Examples) -> Iterator[Tensor]:
        logits, returns = self.learner(batch[0]), torch.from_numpy(batch[1]).to(self.device)
        yield nn.functional.binary_cross_entropy_with_logits(logits, returns)

    def probabilities(self, examples: Examples) -> Tensor:
        wins = self.learner(examples[0]).sigmoid()
        return torch.stack([wins, 1 - wins], dim=1)


class ValueTrainer(TdTrainer):
    def new_learner(self) -> value.TorchValueNetwork:
        self.initial_weights = value.initial_weights(self.recipe.seed)
        return value.TorchValueNetwork(self.initial_weights)

    def networks_for(self, game: Spider) -> Networks:
        is_ready = self.rounds >= _WARM_UP_ROUNDS
        return Networks(self.player.weights() if is_ready else self.initial_weights, None)

    def policy(self) -> QuickSearch:
        return QuickSearch(self.game, self.player.weights())


class JudgeTrainer(TdTrainer):
    def new_learner(self) -> judge.TorchJudge:
        self.values = {each.suits: value_weights(each) for each in self.games}
        if start := self.settings["start_from"]:
            weights = judge_weights(self.game, None if start == "search" else start)
        else:
            weights = judge.initial_weights(self.recipe.seed)
        is_large = self.settings["large"]
        return judge.TorchJudge(judge.widened(weights, self.recipe.seed) if is_large else weights)

    def networks_for(self, game: Spider) -> Networks:
        return Networks(self.values[game.suits], self.player.weights())

    def inputs(self, examples: np.ndarray) -> np.ndarray:
        return examples["goal"].astype(GOAL)

    def policy(self) -> JudgedSearch:
        return JudgedSearch(self.game, self.player.weights())
