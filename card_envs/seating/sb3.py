"""A Stable-Baselines3 model as an agent. It does not import that library."""

import copy
import inspect
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from gymnasium import spaces

from card_envs.core.checks import Misfit
from card_envs.core.game import Game

from .batching import Batching, rows_of
from .sampling import Sampling

_MASKED_KEYS = {"observation", "action_mask"}


@dataclass(frozen=True)
class Normalization:
    """What a `VecNormalize` does to observations, without its env and without updates."""

    moments: Any
    epsilon: float
    clip: float

    @classmethod
    def of(cls, normalizer: Any) -> "Normalization | None":
        if normalizer is None or not normalizer.norm_obs:
            return None
        methods = normalizer.normalize_obs, normalizer._normalize_obs
        if not all(each.__module__.startswith("stable_baselines3.") for each in methods):
            raise Misfit(
                f"{type(normalizer).__name__} scales observations in its own way; "
                "give a function that scales them and calls the model"
            )
        return cls(normalizer.obs_rms, normalizer.epsilon, normalizer.clip_obs)

    def __call__(self, observation: Any) -> Any:
        if isinstance(self.moments, dict):
            scaled = {k: self._scaled(observation[k], each) for k, each in self.moments.items()}
            return observation | scaled
        return self._scaled(observation, self.moments)

    def _scaled(self, values: np.ndarray, moments: Any) -> np.ndarray:
        scaled = (values - moments.mean) / np.sqrt(moments.var + self.epsilon)
        return scaled.clip(-self.clip, self.clip).astype(np.float32)


class _NotPickled(list[Any]):
    def __reduce__(self) -> tuple[Any, ...]:
        return list, ()


class ModelAgent:
    """A policy at its best action, with its normalization, frame stack and recurrent state.

    It is pickled without the model's env and logger, which may not pickle. `model` has the model's
    attributes, which tell what it was trained on.
    """

    batched = True
    plays_by_chance = False
    deterministic = True
    env_layers: Sequence[Any] = ()
    """Those of the model's `VecEnv` from the outside in, for a check of what they change."""

    def __init__(
        self,
        policy: Any,
        name: str,
        model: Mapping[str, Any],
        normalization: Normalization | None = None,
        frames: int = 1,
        stacks_first: bool = False,
    ) -> None:
        self.policy, self.name, self._last_observation = policy, name, model.get("_last_obs")
        self.normalization, self.frames, self._stacks_first = normalization, frames, stacks_first
        self._batching, self._exploration = Batching(), model.get("exploration_rate", 0)
        self._is_recurrent = hasattr(policy, "lstm_actor")
        self.remembers = self._is_recurrent or frames > 1
        self.takes_masks = "action_masks" in inspect.signature(policy.predict).parameters
        self._space: Any = getattr(policy, "observation_space", None)
        self.adds_mask = isinstance(self._space, spaces.Dict) and set(self._space) == _MASKED_KEYS
        normalized = was_normalized(model)
        self._lacks_scaling = not normalization and bool(normalized)
        had_normalizer = model.get("_last_original_obs") is not None and "buffer_size" not in model
        self._may_lack_scaling = not normalization and normalized is None and had_normalizer
        self._state: Any = None
        self._stack: Any = None

    @classmethod
    def of(cls, model: Any) -> "ModelAgent":
        policy = getattr(model, "policy", model) if _is_sb3s(model) else model
        name = type(model).__name__
        layers = list(_vec_layers_of(model))
        stacks = [each for each in layers if is_sb3s_own(each, "VecFrameStack")]
        scalers = [each for each in layers if is_sb3s_own(each, "VecNormalize") and each.norm_obs]
        if len(stacks) > 1 or len(scalers) > 1:
            raise Misfit(f"{name} has more than one VecFrameStack or VecNormalize")
        normalizer = next(iter(scalers), None) or getattr(model, "_vec_normalize_env", None)
        agent = cls(
            *(policy, name, getattr(model, "__dict__", {}), Normalization.of(normalizer)),
            frames=stacks[0].stacked_obs.n_stack if stacks else 1,
            stacks_first=bool(stacks and scalers)
            and layers.index(scalers[0]) < layers.index(stacks[0]),
        )
        agent.env_layers = _NotPickled(layers)
        return agent

    def __deepcopy__(self, memo: dict[int, Any]) -> "ModelAgent":
        """Copies share the policy. Each step replaces the state and the stack."""
        return copy.copy(self)

    def reset(self, seed: int | None = None) -> None:
        self._state = self._stack = None

    def sampling(self) -> "Sampling | ModelAgent":
        """Another library's `predict` draws for itself."""
        if _is_sb3s(self.policy) and isinstance(self.policy.action_space, spaces.Discrete):
            return Sampling(self)
        twin = copy.copy(self)
        twin.deterministic, twin.plays_by_chance = False, True
        return twin

    def act(self, observation: Any, action_mask: np.ndarray) -> Any:
        return self._predict(observation, action_mask, np.asarray, action_mask.shape[:-1])

    def chances(self, observation: Any, action_mask: np.ndarray) -> np.ndarray:
        """Those of the model's `predict(deterministic=False)`."""

        def of_prediction(best: np.ndarray) -> np.ndarray:
            if hasattr(self.policy, "action_dist"):
                chances = self.policy.action_dist.distribution.probs.cpu().numpy()
                return chances.reshape(*np.shape(best), -1)
            is_best = np.arange(actions := action_mask.shape[-1]) == np.expand_dims(best, -1)
            return is_best * (1 - self._exploration) + self._exploration / actions

        return self._predict(observation, action_mask, of_prediction, action_mask.shape)

    def _predict(
        self, observation: Any, masks: np.ndarray, read: Callable[[Any], Any], shape: Any
    ) -> Any:
        if self._lacks_scaling:
            arrays = observation.values() if isinstance(observation, dict) else [observation]
            if min(map(np.min, arrays)) >= 0:
                raise self._without_scaling()  # its wrapper does not scale them either
        if self.adds_mask and not isinstance(observation, dict):
            observation = {"observation": observation, "action_mask": masks}
        steps = [self.normalization, self._stacked if self.frames > 1 else None]
        for step in filter(None, steps[::-1] if self._stacks_first else steps):
            observation = step(observation)

        def ask(seen: Any, mask: np.ndarray) -> Any:
            extras: dict[str, Any] = {"state": self._state} if self._is_recurrent else {}
            if self.takes_masks:
                extras["action_masks"] = mask.astype(bool)
            answer = self.policy.predict(seen, deterministic=self.deterministic, **extras)
            self._state = answer[1] if self._is_recurrent else None
            return read(answer[0])

        if masks.ndim == 1:
            return ask(observation, masks)
        return self._batching(lambda rows: ask(rows_of(observation, rows), masks[rows]), shape)

    def _stacked(self, observation: Any) -> Any:
        """As `VecFrameStack` does it: the oldest frame first, and zeros before the game's start."""

        def push(stack: Any, frame: Any) -> Any:
            if isinstance(frame, dict):
                return {key: push(stack and stack[key], each) for key, each in frame.items()}
            stack = np.tile(np.zeros_like(frame), self.frames) if stack is None else stack
            return np.concatenate([stack[..., frame.shape[-1] :], frame], axis=-1)

        self._stack = push(self._stack, observation)
        return self._stack

    def check_fit(self, game: Game, seat: int | None) -> None:
        if self._lacks_scaling or self._may_lack_scaling:
            raise self._without_scaling()
        self.check_spaces(game.layout.space(), spaces.Discrete(game.actions), is_wrapped=False)

    def check_spaces(
        self, given: spaces.Space, actions: spaces.Space, is_wrapped: bool = True
    ) -> None:
        """Raise unless the policy takes these observations, and gives these actions."""
        own = self._space
        if self.adds_mask and not isinstance(given, spaces.Dict):
            own = own["observation"]
        if own is not None and shapes_of(own) != shapes_of(given, self.frames):
            raise Misfit(
                f"this model was made for another env: it takes observations of shape "
                f"{shapes_of(own)}, and would get {shapes_of(given, self.frames)}. If it was "
                "trained under a wrapper, give that to evaluate as wrapper=. For a zip that was "
                "trained under VecFrameStack, give the setting frame_stack=N"
            )
        if (own_actions := getattr(self.policy, "action_space", actions)) != actions:
            raise Misfit(
                f"this model was made for another env: it has {own_actions}, not {actions}"
            )
        if isinstance(own, spaces.Box) and isinstance(given, spaces.Box) and own is self._space:
            self._check_bounds(own, given, is_wrapped)

    def _check_bounds(self, own: spaces.Box, given: spaces.Box, is_wrapped: bool) -> None:
        """Wrappers that the user has named may state other bounds than they keep to."""
        last = None if self.normalization else self._last_observation
        low, high = given.low.min(), given.high.max()
        was_outside = last is not None and not low <= np.min(last) <= np.max(last) <= high
        if (own.low.min(), own.high.max()) != (low, high) and (was_outside or not is_wrapped):
            raise Misfit(
                f"{self.name} was made for {own}, and gets {given}; give the wrapper that it was "
                "trained under as wrapper="
            )

    def _without_scaling(self) -> Misfit:
        return Misfit(
            f"{self.name} was trained on normalized observations; keep its vecnormalize.pkl "
            "beside the zip, load it with its VecNormalize as env, or give its wrapper"
        )


def _is_sb3s(model: Any) -> bool:
    return getattr(model.predict, "__module__", "").startswith(("stable_b", "sb3_contrib"))


def _vec_layers_of(model: Any) -> Iterator[Any]:
    """The model's `VecEnv` wrappers from the outside in, and last the `VecEnv` itself."""
    layer = getattr(model, "env", None)
    while is_sb3s_own(layer, "VecEnv"):
        yield layer
        layer = vars(layer).get("venv")


def is_sb3s_own(layer: Any, *kinds: str) -> bool:
    module = sys.modules.get("stable_baselines3.common.vec_env")
    return module is not None and isinstance(layer, tuple(getattr(module, k) for k in kinds))


def shapes_of(space: Any, frames: int = 1) -> Any:
    if isinstance(space, spaces.Dict):
        return {key: shapes_of(each, frames) for key, each in space.items()}
    return (*space.shape[:-1], space.shape[-1] * frames) if space.shape else space.shape


def was_normalized(model: Mapping[str, Any]) -> bool | None:
    """From a model's attributes, whether it learned from scaled observations. None if unclear."""
    last, original = model.get("_last_obs"), model.get("_last_original_obs")
    if last is None:
        return None
    if (verdict := _looks_normalized(model.get("observation_space"), last)) is not None:
        return verdict
    if "buffer_size" in model:  # an off-policy model always keeps an original
        return None
    if original is None:
        return False
    comparable = isinstance(last, np.ndarray) and last.shape == np.shape(original)
    return not np.array_equal(last, original) if comparable else None


def _looks_normalized(space: Any, observation: Any) -> bool | None:
    """Normalizing moves values below a space's lower bound of 0."""
    if isinstance(space, spaces.Dict):
        verdicts = {_looks_normalized(space[key], observation[key]) for key in space}
        return True if True in verdicts else None if None in verdicts else False
    if not isinstance(space, spaces.Box) or space.low.min() < 0:
        return None
    if np.min(observation) < 0:
        return True
    # The very first observation of a single env is scaled to nearly 0 instead.
    return False if np.max(observation) > 0.1 else None
