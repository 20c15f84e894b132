"""What a learning method must provide. The run's loop does everything else."""

import warnings
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import closing, contextmanager
from itertools import pairwise
from pkgutil import resolve_name
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from card_agents.evaluation.cores import core_count
from card_agents.players.catalog import load_network
from card_agents.players.own_network import OwnNetworkPolicy, build_network
from card_agents.players.policy import Learned, MlpPolicy, Policy, Weights
from card_envs.core.checks import BadInput, notice, quoted
from card_envs.tensors import GpuFailure, gpu_failures

from .methods import methods
from .recipe import Recipe

_SMALL_NETWORK = 50_000  # with fewer weights, threads cost more than they give


class Trainer(ABC):
    """Learns a step at a time. Torch is seeded before it is built.

    `steps` is how far a resumed run had come. A checkpoint holds `network` and `optimizer`, and
    they are restored after the trainer is built.
    """

    network: nn.Module
    optimizer: torch.optim.Optimizer
    prefers_gpu = False
    """Whether its default device is a GPU. Small networks learn faster without one."""

    def __init__(self, recipe: Recipe, steps: int, device: str | None = None) -> None:
        self.recipe, self.is_new = recipe, not steps
        self.game: Any = recipe.game
        self.device = _working_device(device or "cpu")
        self.caveat = ""
        """A line for the user, if not all of the work runs on that device."""
        self.measures: dict[str, float] = {}
        """The last update's losses, `entropy` and `approx_kl`, for the log."""
        self.settings: dict[str, Any] = recipe.settings
        self.env_seed = recipe.env_seed(steps)
        self.rng = np.random.default_rng(self.env_seed)

    @abstractmethod
    def advance(self, progress: float) -> int:
        """Make one update, and return the env steps taken. `progress` runs from 0 to 1."""

    @abstractmethod
    def policy(self) -> Learned:
        """The agent as it is now."""

    def findings(self) -> dict[str, float]:
        """Figures of the method's own, for the final evaluation."""
        return {}

    def close(self) -> None:  # noqa: B027
        """Release threads and envs."""

    def new_actor(self) -> nn.Sequential:
        """From observations to a score for each action: the user's network, or plain layers."""
        if own := self.recipe.network:
            return build_network(load_network(own), self.game, self.is_new)
        return layers(self.game.layout.size, *self.settings["layers"], self.game.actions)

    def policy_of(self, actor: nn.Sequential) -> Policy:
        """For the layers that `new_actor` gave."""
        if self.recipe.network:
            return OwnNetworkPolicy(self.game, weights_of(actor), network=actor)
        return MlpPolicy(self.game, weights_of(actor))

    def set_learning_rate(self, rate: float) -> None:
        for group in self.optimizer.param_groups:
            group["lr"] = rate


def start_trainer(recipe: Recipe, steps: int, device: str | None) -> Trainer:
    """It sets torch's threads. A GPU that fails is an error only if `device` asked for it."""
    torch.set_num_threads(1)  # so that the first weights do not depend on the cores
    torch.manual_seed(recipe.env_seed(steps))
    build, failure = resolve_name(methods(recipe.game)[recipe.algo].trainer), None
    if device is None and build.prefers_gpu and torch.cuda.is_available():
        failure = _failure_on_gpu(build, recipe, steps)
        device = "cpu" if failure else "cuda"
    with gpu_memory_errors():
        trainer: Trainer = build(recipe, steps, device)
    if caveat := f"training on the CPU, since {failure}" if failure else trainer.caveat:
        notice(caveat)
    if sum(each.numel() for each in trainer.network.parameters()) > _SMALL_NETWORK:
        torch.set_num_threads(core_count())
    return trainer


def _failure_on_gpu(build: type[Trainer], recipe: Recipe, steps: int) -> str | None:
    """Make one update with a throwaway trainer, and return why it failed if it did."""
    try:
        with (
            torch.random.fork_rng(devices=[]),
            warnings.catch_warnings(action="ignore"),  # torch warns at length of an old GPU
            gpu_failures("cuda"),
            closing(build(recipe, steps, "cuda")) as trial,
        ):
            trial.advance(0.0)
    except BadInput as error:  # if the recipe is at fault, the CPU raises it again
        return str(error).splitlines()[0]
    return None


@contextmanager
def gpu_memory_errors() -> Iterator[None]:
    try:
        yield
    except torch.OutOfMemoryError as error:
        raise GpuFailure("the GPU ran out of memory; lower the setting envs or n_steps") from error


def _working_device(name: str) -> torch.device:
    try:
        one = torch.ones(1, 1, device=name)
        (one @ one).cpu()
    except Exception as error:  # each backend raises its own kinds
        reason = str(error).partition("\n")[0].partition(". ")[0]
        raise BadInput(f"torch cannot use the device {quoted(name)}: {reason}") from None
    return torch.device(name)


def entropy_and_kl(before: Tensor, after: Tensor) -> dict[str, float]:
    """From action probabilities around an update: the new entropy, and KL(before ‖ after)."""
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
