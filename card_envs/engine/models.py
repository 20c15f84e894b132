"""Users' functions, torch modules and Stable-Baselines3 models as agents. It imports no library."""

import copy
import inspect
import sys
import warnings
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

import numpy as np
from gymnasium import spaces

from card_envs.core.checks import BadInput, Misfit, quoted

_MASKED_KEYS = {"observation", "action_mask"}


def as_agent(player: Any) -> Any:
    if not isinstance(player, type):
        if hasattr(player, "act") or hasattr(player, "choose_move"):
            return player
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


def needed_arguments(function: Callable[..., Any]) -> int:
    parameters = inspect.signature(function).parameters.values()
    return sum(each.default is each.empty and each.kind != each.VAR_KEYWORD for each in parameters)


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
        self.act = function
        self.name = getattr(function, "__name__", type(function).__name__)


class NetworkAgent:
    """A torch module from observations to a score for each action. It plays its best legal one."""

    batched = True

    def __init__(self, network: Any) -> None:
        self.network, self.name = network, type(network).__name__

    def act(self, observation: Any, action_mask: np.ndarray) -> Any:
        torch, masks = sys.modules["torch"], np.atleast_2d(action_mask)
        inputs = torch.tensor(np.asarray(observation)).reshape(
            len(masks), *np.shape(observation)[np.ndim(action_mask) - 1 :]
        )
        learning = [each for each in self.network.modules() if each.training]
        self.network.eval()
        try:
            with torch.no_grad():
                output = self.network(inputs.to(next(self.network.parameters(), torch.zeros(0))))
        finally:
            for each in learning:
                each.training = True
        if not torch.is_tensor(output) or output.shape != masks.shape or output.isnan().any():
            got = tuple(output.shape) if torch.is_tensor(output) else type(output).__name__
            raise Misfit(f"{self.name} must give scores of shape {masks.shape}, no NaN; not {got}")
        scores = np.nan_to_num(output.cpu().double().numpy())
        return np.where(masks, scores, -np.inf).argmax(axis=1).reshape(np.shape(action_mask)[:-1])


class ModelAgent:
    """A Stable-Baselines3 policy at its best action, with its normalization and recurrent state.

    It holds neither the model's env nor its logger, which may not pickle.
    """

    batched = True

    def __init__(
        self, policy: Any, name: str, normalizer: Any = None, last_seen: Any = None
    ) -> None:
        self.policy, self.name = policy, name
        self.remembers = hasattr(policy, "lstm_actor")
        self._takes_masks = "action_masks" in inspect.signature(policy.predict).parameters
        self._space: Any = getattr(policy, "observation_space", None)
        self._state: Any = None
        self._scaling: Any = None
        self._adds_mask = isinstance(self._space, spaces.Dict) and set(self._space) == _MASKED_KEYS
        if normalizer is not None and normalizer.norm_obs:
            kept = ("obs_rms", "epsilon", "clip_obs")
            self._scaling = SimpleNamespace(**{key: getattr(normalizer, key) for key in kept})
        self._lacks_scaling = not self._scaling and _lies_outside(last_seen, self._space)

    @classmethod
    def of(cls, model: Any) -> "ModelAgent":
        is_sb3s = getattr(model.predict, "__module__", "").startswith(("stable_b", "sb3_contrib"))
        normalizer = getattr(model, "get_vec_normalize_env", lambda: None)()
        policy = getattr(model, "policy", model) if is_sb3s else model
        return cls(policy, type(model).__name__, normalizer, getattr(model, "_last_obs", None))

    def __deepcopy__(self, memo: dict[int, Any]) -> "ModelAgent":
        """Copies share the policy. The state is replaced at each step, never changed."""
        return copy.copy(self)

    def reset(self, seed: int | None = None) -> None:
        self._state = None

    def act(self, observation: Any, action_mask: np.ndarray) -> Any:
        if self._adds_mask and not isinstance(observation, dict):
            observation = {"observation": observation, "action_mask": action_mask}
        extras: dict[str, Any] = {"state": self._state} if self.remembers else {}
        if self._takes_masks:
            extras["action_masks"] = action_mask.astype(bool)
        if self._scaling:
            observation = self._normalized(observation, self._scaling.obs_rms)
        answer = self.policy.predict(observation, deterministic=True, **extras)
        self._state = answer[1] if self.remembers else None
        return answer[0]

    def _normalized(self, values: Any, moments: Any) -> Any:
        if isinstance(moments, dict):
            return values | {key: self._normalized(values[key], moments[key]) for key in moments}
        scaled = (values - moments.mean) / np.sqrt(moments.var + self._scaling.epsilon)
        return scaled.clip(-self._scaling.clip_obs, self._scaling.clip_obs).astype(np.float32)

    def check_space(self, given: spaces.Space, wrapped: bool) -> None:
        """Raise unless the policy takes the observations that it will be given."""
        if self._lacks_scaling and not wrapped:
            raise Misfit(
                f"{self.name} was trained on normalized observations; keep its vecnormalize.pkl "
                "beside the zip, load it with its VecNormalize as env, or give its wrapper"
            )
        own = self._space
        if self._adds_mask and not isinstance(given, spaces.Dict):
            own = own["observation"]
        if own is not None and _shapes(own) != _shapes(given):
            raise Misfit(
                f"this model was made for another env: it takes observations of shape "
                f"{_shapes(own)}, and would get {_shapes(given)}. If it was trained under a "
                "wrapper, give that to evaluate as wrapper="
            )
        if isinstance(own, spaces.Box) and own != given:
            warnings.warn(f"{self.name} was made for {own}, and gets {given}", stacklevel=2)


def _shapes(space: spaces.Space) -> Any:
    if isinstance(space, spaces.Dict):
        return {key: _shapes(each) for key, each in space.items()}
    return space.shape


def _lies_outside(seen: Any, space: Any) -> bool:
    if seen is None:
        return False
    if isinstance(space, spaces.Dict):
        return any(_lies_outside(seen[key], space[key]) for key in space)
    is_ours = isinstance(space, spaces.Box) and (space.low == 0).all() and (space.high == 1).all()
    return bool(is_ours and np.min(seen) < 0)
