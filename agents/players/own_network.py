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
"""Makes a module from two sizes: of an observation and the actions, or of a position and a move."""

_WANTED = (
    "is called as module(observations), and must return a logit for each action, as one tensor"
)
_LOGITS_ALONE = "return the logits alone, since the trainer makes the distribution and has a critic"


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


def new_module(make: MakeNetwork, **sizes: int) -> Any:
    import torch

    wanted = f"network is a class or function of ({', '.join(sizes)})"
    if isinstance(make, torch.nn.Module) or not callable(make):
        raise BadInput(f"{wanted}, not its result")
    name = quoted(name_of_network(make))
    try:
        inspect.signature(make).bind(*sizes.values())
    except TypeError as error:
        raise BadInput(f"{wanted}, which {name} is not: {error}") from None
    with agents_code():
        module = make(*sizes.values())
    if not isinstance(module, torch.nn.Module) or next(module.parameters(), None) is None:
        raise BadInput(
            f"the network {name} must give a torch module with weights, not {quoted(module)}"
        )
    return module


def check_scores(scores: Any, wanted: str, *shapes: tuple[int, ...]) -> Any:
    import torch

    if not torch.is_tensor(scores):
        got = f"a {type(scores).__name__}; {_LOGITS_ALONE}"
    elif scores.shape not in shapes:
        got = str(tuple(scores.shape))
    elif not scores.is_floating_point():
        got = f"{scores.dtype}; {_LOGITS_ALONE}"
    else:
        return scores
    raise BadInput(f"the network {wanted} of shape {shapes[0]}, but gave {got}")


def try_out(module: Any, call: Callable[[], Any], games: Any, wanted: str, is_new: bool) -> None:
    """`call` gives the module's checked scores, and `games` has the game of each."""
    import torch

    module.eval()
    try:
        with torch.no_grad():
            scores = call().flatten().double().numpy()
    except (RuntimeError, TypeError, IndexError) as error:
        raise BadInput(f"the network {wanted}, but raised: {error}") from None
    module.train()
    add_up = np.allclose(np.bincount(games, scores), 1) or np.isclose(scores.sum(), 1)
    # A stored run that took probabilities for logits still plays, and goes on, as it did.
    if is_new and add_up and scores.min() >= 0:
        raise BadInput(f"the network {wanted}, but gave probabilities; {_LOGITS_ALONE}")


def build_network(make: MakeNetwork, game: Game, is_new: bool = False) -> Any:
    """The user's module, checked, in a `Sequential` as our own layers are."""
    import torch

    size, actions = game.layout.size, game.actions
    network = torch.nn.Sequential(new_module(make, observation_size=size, actions=actions))

    def call() -> Any:
        return check_scores(network(torch.zeros(3, size)), _WANTED, (3, actions))

    try_out(network, call, np.arange(3).repeat(actions), _WANTED, is_new)
    return network


class Replica:
    """A copy of a module for play: on the CPU, and without dropout or a batch's statistics."""

    def __init__(self, module: Any, weights: Weights) -> None:
        self._module = copy.deepcopy(module).cpu().eval()
        self._loaded: Weights | None = None
        self.holding(weights)

    def holding(self, weights: Weights) -> Any:
        """The module. Self-play swaps the weights of a past copy."""
        import torch

        if self._loaded is not weights:
            self._module.load_state_dict({k: torch.tensor(each) for k, each in weights.items()})
            self._loaded = weights
        return self._module


class OwnNetworkPolicy(Policy):
    kind = "own"
    build_network = staticmethod(build_network)

    def __init__(self, game: Game, weights: Weights, *arguments: Any, network: Any) -> None:
        super().__init__(game, weights, *arguments)
        self.weights, self._own = weights, Replica(network, weights)  # a buffer need not be floats
        self._agent = NetworkAgent(self._own.holding(self.weights))

    def logits(self, observations: np.ndarray, masks: np.ndarray) -> np.ndarray:
        self._own.holding(self.weights)
        return self._agent.scores(observations, masks)
