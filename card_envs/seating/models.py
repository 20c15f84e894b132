"""Users' functions, torch modules and models as agents. It does not import torch."""

import contextlib
import inspect
import sys
from collections.abc import Callable
from pkgutil import resolve_name
from typing import Any

import numpy as np

from card_envs.core.checks import BadInput, Misfit, quoted

from .batching import Batching
from .sampling import Sampling
from .sb3 import ModelAgent

_OPEN_SPIELS = {("pyspiel", "Bot"), ("pyspiel", "Policy"), ("open_spiel.python.policy", "Policy")}


def as_agent(player: Any) -> Any:
    if not isinstance(player, type):
        if hasattr(player, "act") or hasattr(player, "choose_move"):
            return player
        if _is_open_spiels(player):  # whose games are built on players, and cannot be imported here
            return resolve_name("card_envs.adapters.open_spiel.agent:OpenSpielAgent")(player)
        if hasattr(player, "predict"):
            return ModelAgent.of(player)
        if _is_network(player):
            return NetworkAgent(player)
        if callable(player):
            return FunctionAgent(player)
    raise BadInput(
        f"{quoted(player)} cannot play; a player is an object with act(observation, action_mask), "
        "a MoveAgent, a Stable-Baselines3 model, a torch module, or a function of observation "
        "and mask"
    )


def is_a_model(player: Any) -> bool:
    """Whether it can play at its best action, or sample."""
    with contextlib.suppress(BadInput):
        return isinstance(as_agent(player), ModelAgent | NetworkAgent)
    return False


def needed_arguments(function: Callable[..., Any]) -> int:
    parameters = inspect.signature(function).parameters.values()
    return sum(each.default is each.empty and each.kind != each.VAR_KEYWORD for each in parameters)


def _is_open_spiels(player: Any) -> bool:
    kinds = {(each.__module__, each.__name__) for each in type(player).__mro__}
    return bool(kinds & _OPEN_SPIELS)


def _is_network(player: Any) -> bool:
    """A module that takes the mask too is called as a function."""
    torch = sys.modules.get("torch")
    if torch is None or not isinstance(player, torch.nn.Module):
        return False
    return isinstance(player, torch.jit.ScriptModule) or needed_arguments(player.forward) < 2


class FunctionAgent:
    """A plain function of observation and mask, called for one game at a time."""

    batched = False

    def __init__(self, function: Callable[[np.ndarray, np.ndarray], Any]) -> None:
        self.act, self.history = function, getattr(function, "history", None)
        self.name = getattr(function, "__name__", type(function).__name__)
        self.repeats = getattr(function, "repeats", True)


class NetworkAgent:
    """A torch module from observations to a score for each action. It plays its best legal one."""

    batched = True

    def __init__(self, network: Any) -> None:
        self.network, self.name, self._batching = network, type(network).__name__, Batching()

    def act(self, observation: Any, action_mask: np.ndarray) -> Any:
        scores = self.scores(observation, action_mask)
        return np.where(action_mask, scores, -np.inf).argmax(axis=-1)

    def sampling(self) -> Sampling:
        return Sampling(self)

    def chances(self, observation: Any, action_mask: np.ndarray) -> np.ndarray:
        """Scores are logits, unless they are probabilities already."""
        scores = self.scores(observation, action_mask)
        if (scores >= 0).all() and np.allclose(scores.sum(axis=-1), 1):
            return action_mask * np.maximum(scores, np.finfo(np.float32).tiny)
        scores = np.where(action_mask, scores, -np.inf)
        return np.exp(scores - scores.max(axis=-1, keepdims=True))

    def scores(self, observation: Any, action_mask: np.ndarray) -> np.ndarray:
        torch, shape = sys.modules["torch"], np.atleast_2d(action_mask).shape
        inputs = torch.tensor(np.asarray(observation))
        inputs = inputs.reshape(shape[0], *inputs.shape[np.ndim(action_mask) - 1 :])
        inputs = inputs.to(next(self.network.parameters(), torch.zeros(0)))
        wanted = f"{self.name} must give scores of shape {shape}, no NaN; not"

        def ask(rows: int | slice) -> np.ndarray:
            if not torch.is_tensor(output := self.network(inputs[rows].clone())):
                raise Misfit(f"{wanted} {type(output).__name__}")
            return output.cpu().double().numpy()

        learning = [each for each in self.network.modules() if each.training]
        self.network.eval()
        try:
            with torch.no_grad():
                scores = self._batching(ask, shape)
        finally:
            for each in learning:
                each.training = True
        if scores.shape != shape or np.isnan(scores).any():
            raise Misfit(f"{wanted} {scores.shape}")
        return np.nan_to_num(scores).reshape(np.shape(action_mask))
