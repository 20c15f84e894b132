"""A policy whose network is a user's torch module. A run folder names its code, and holds none."""

import copy
import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from card_envs.core.checks import BadInput, agents_code, quoted
from card_envs.core.game import Game
from card_envs.seating.models import NetworkAgent

from .policy import Policy, Weights

MakeNetwork = Callable[[int, int], Any]
"""From the size of an observation and the number of actions to a module that scores the actions."""


def name_of_network(network: str | MakeNetwork) -> str:
    """As `FILE.py:NAME`, where that leads to it from any folder. Otherwise only a description."""
    if isinstance(network, str):
        place, _, member = network.rpartition(":")
    else:
        member = getattr(network, "__qualname__", type(network).__name__)
        function = vars(network).get("__init__") if isinstance(network, type) else network
        is_named = inspect.isfunction(function) and "<" not in member
        place = inspect.getfile(function) if function and is_named else ""
    if place.endswith(".py") and Path(place).expanduser().is_file():
        return f"{Path(place).expanduser().resolve()}:{member}"
    return str(network) if isinstance(network, str) else member


def build_network(make: MakeNetwork, game: Game) -> Any:
    """The user's module, checked, in a `Sequential` as our own layers are."""
    import torch

    size, actions, name = game.layout.size, game.actions, quoted(name_of_network(make))
    if isinstance(make, torch.nn.Module) or not callable(make):
        raise BadInput(
            "network is a class or function of (observation_size, actions), not its result"
        )
    with agents_code():
        module = make(size, actions)
    if not isinstance(module, torch.nn.Module) or next(module.parameters(), None) is None:
        raise BadInput(
            f"the network {name} must give a torch module with weights, not {quoted(module)}"
        )
    network = torch.nn.Sequential(module)
    wanted = f"the network {name} must turn observations of shape (3, {size}) into scores of shape"
    try:
        with torch.no_grad():
            scores = network.eval()(torch.zeros(3, size))
    except RuntimeError as error:
        raise BadInput(f"{wanted} (3, {actions}), but raised: {error}") from None
    if not torch.is_tensor(scores) or scores.shape != (3, actions):
        got = tuple(scores.shape) if torch.is_tensor(scores) else type(scores).__name__
        raise BadInput(f"{wanted} (3, {actions}), but gave {got}")
    return network.train()


class OwnNetworkPolicy(Policy):
    kind = "own"

    def __init__(
        self,
        network: Any,
        game: Game,
        weights: Weights,
        seed: int | None = None,
        deterministic: bool = True,
    ) -> None:
        super().__init__(game, weights, seed, deterministic)
        self._module = NetworkAgent(copy.deepcopy(network).cpu().eval())
        self._loaded: Weights | None = None

    def logits(self, observations: np.ndarray, masks: np.ndarray) -> np.ndarray:
        import torch

        if self._loaded is not self.weights:  # self-play swaps the weights of a past copy
            weights = {name: torch.tensor(each) for name, each in self.weights.items()}
            self._module.network.load_state_dict(weights)
            self._loaded = self.weights
        return self._module.scores(observations, masks)
