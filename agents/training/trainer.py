"""What a learning method must provide. The run's loop does everything else."""

from abc import ABC, abstractmethod
from itertools import pairwise
from typing import Any

import torch
from torch import Tensor, nn

from card_agents.players.policy import Learned, Weights
from card_envs.core.checks import BadInput, quoted

from .recipe import Recipe


class Trainer(ABC):
    """Learns a step at a time. Torch is seeded before it is built.

    `steps` is how far a resumed run had come. A checkpoint holds `network` and `optimizer`, and
    they are restored after the trainer is built.
    """

    network: nn.Module
    optimizer: torch.optim.Optimizer
    prefers_gpu = False
    """Whether it takes a GPU unasked. Small networks learn faster without one."""

    def __init__(self, recipe: Recipe, steps: int, device: str | None = None) -> None:
        self.recipe = recipe
        usual = "cuda" if self.prefers_gpu and torch.cuda.is_available() else "cpu"
        self.device = _working_device(device or usual)
        self.measures: dict[str, float] = {}
        """The last update's losses, `entropy` and `approx_kl`, for the log."""
        self.settings: dict[str, Any] = recipe.settings
        self.env_seed = recipe.env_seed(steps)

    @abstractmethod
    def advance(self, progress: float) -> int:
        """Learn for a moment, and return the steps taken. `progress` runs from 0 to 1."""

    @abstractmethod
    def policy(self) -> Learned:
        """The agent as it is now."""

    def findings(self) -> dict[str, float]:
        """Figures of the method's own, for the final evaluation."""
        return {}

    def close(self) -> None:  # noqa: B027
        """Release threads and envs."""

    def set_learning_rate(self, rate: float) -> None:
        for group in self.optimizer.param_groups:
            group["lr"] = rate


def _working_device(name: str) -> torch.device:
    try:
        torch.zeros(1, device=name).cpu()
    except (RuntimeError, AssertionError, ImportError) as error:  # as each kind of device has it
        reason = str(error).splitlines()[0].partition(". ")[0]
        raise BadInput(f"torch cannot use the device {quoted(name)}: {reason}") from None
    return torch.device(name)


def movement(before: Tensor, after: Tensor) -> dict[str, float]:
    """From rows of probabilities: their entropy, and how far an update has moved them."""
    old, new = (each.clamp(min=1e-12).log() for each in (before, after))
    return {
        "entropy": -(after * new).sum(dim=1).mean().item(),
        "approx_kl": (before * (old - new)).sum(dim=1).mean().item(),
    }


def weights_of(module: nn.Module) -> Weights:
    return {name: value.cpu().numpy().copy() for name, value in module.state_dict().items()}


def layers(*sizes: int) -> nn.Sequential:
    """Linear layers with ReLUs between, as `run_layers` applies them."""
    stack: list[nn.Module] = []
    for inputs, outputs in pairwise(sizes):
        stack += [nn.Linear(inputs, outputs), nn.ReLU()]
    return nn.Sequential(*stack[:-1])
