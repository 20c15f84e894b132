"""The network of `trained`: it scores each move by its facts, and searches nothing."""

from functools import cached_property
from typing import cast

import numpy as np

from card_agents.games.spider.value_net.network import SharedNet
from card_agents.players.policy import Policy, run_layers
from card_envs.spider import Spider

from .choices import choices_in
from .outlook import NetArrays

VALUE_NET = "value_"
"""What the names of the value network's weights begin with, in a policy that has one."""


class MoveScorer(Policy):
    kind = "spider_moves"

    @cached_property
    def _value_net(self) -> SharedNet | None:
        names = [name for name in self.weights if name.startswith(VALUE_NET)]
        own = {name.removeprefix(VALUE_NET): self.weights[name] for name in names}
        return SharedNet(own) if own else None

    @property
    def value_net(self) -> NetArrays | None:
        if self._value_net is None:
            return None
        net = self._value_net.net
        return net.features, net.outputs, net.biases

    def logits(self, observations: np.ndarray, masks: np.ndarray) -> np.ndarray:
        choices = choices_in(cast(Spider, self.game), observations, masks, self.value_net)
        return choices.spread(run_layers(self.weights, "", choices.facts)[:, 0])
