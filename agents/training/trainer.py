"""What a learning method must provide. The run's loop does everything else."""

from abc import ABC, abstractmethod
from itertools import pairwise
from typing import Any

import torch
from torch import nn

from card_agents.players.policy import Policy, Weights

from .recipe import Recipe


class Trainer(ABC):
    """Learns a step at a time. Torch is seeded before it is built.

    `steps` is how far a resumed run had come. A checkpoint holds `network` and `optimizer`, and
    they are restored after the trainer is built.
    """

    network: nn.Module
    optimizer: torch.optim.Optimizer

    def __init__(self, recipe: Recipe, steps: int) -> None:
        self.recipe = recipe
        self.settings: dict[str, Any] = recipe.settings
        self.env_seed = recipe.env_seed(steps)

    @abstractmethod
    def advance(self, progress: float) -> int:
        """Learn for a moment, and return the steps taken. `progress` runs from 0 to 1."""

    @abstractmethod
    def policy(self) -> Policy:
        """The agent as it is now."""

    def findings(self) -> dict[str, float]:
        """Figures of the method's own, for the final evaluation."""
        return {}

    def close(self) -> None:  # noqa: B027
        """Release threads and envs."""

    def set_learning_rate(self, rate: float) -> None:
        for group in self.optimizer.param_groups:
            group["lr"] = rate


def weights_of(module: nn.Module) -> Weights:
    return {name: value.cpu().numpy().copy() for name, value in module.state_dict().items()}


def layers(*sizes: int) -> nn.Sequential:
    """Linear layers with ReLUs between, as `run_layers` applies them."""
    stack: list[nn.Module] = []
    for inputs, outputs in pairwise(sizes):
        stack += [nn.Linear(inputs, outputs), nn.ReLU()]
    return nn.Sequential(*stack[:-1])
