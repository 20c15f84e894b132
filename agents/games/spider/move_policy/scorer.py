"""The policy of `trained`: an MLP gives each candidate move a logit, from its features."""

from functools import cached_property
from typing import Any, cast

import numpy as np

from card_agents.games.spider.value_net.network import quantized
from card_agents.players.policy import Policy, run_layers
from card_envs.spider import Spider

from .afterstates import NetArrays
from .candidates import candidates_in

VALUE_NET = "value_"
"""The prefix of the value network's tensors, in a policy that keeps a copy of it."""


class MoveScorer(Policy):
    kind = "spider_moves"

    @staticmethod
    def variant_of(game: Any) -> str:
        """It reads the table, and so plays by column moves too."""
        return Spider(game.suits, game.build).variant if isinstance(game, Spider) else game.variant

    @cached_property
    def value_net(self) -> NetArrays | None:
        names = [name for name in self.weights if name.startswith(VALUE_NET)]
        if not names:
            return None
        net = quantized({name.removeprefix(VALUE_NET): self.weights[name] for name in names})
        return net.features, net.outputs, net.biases

    def logits(self, observations: np.ndarray, masks: np.ndarray) -> np.ndarray:
        candidates = candidates_in(cast(Spider, self.game), observations, masks, self.value_net)
        scores = run_layers(self.weights, "", candidates.features)[:, 0]
        return candidates.scatter(scores, self.game)
