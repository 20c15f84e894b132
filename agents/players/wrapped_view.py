"""What an agent's wrappers make of a position that was not reached by play, for an exact walk."""

from collections.abc import Callable
from typing import Any, NoReturn

import gymnasium
import numpy as np
from gymnasium.utils.env_checker import data_equivalence
from gymnasium.wrappers import TimeLimit

from card_envs.core.checks import BadInput
from card_envs.seating.player import Player
from card_envs.wrappers import MaskInObservation, layers_of, only_watches

from .wrapped import Wrapped, WrappedEnv

_CHECKED = 100


class NoFixedPolicy(BadInput):
    """The player's choice is not a known function of the observation."""


class _OnePosition:
    """In place of the env's table. It has an observation and a mask, and refuses to tell more."""

    def __init__(self, game: Any) -> None:
        self.game = game
        self.shown: tuple[np.ndarray, np.ndarray]

    def check_ready(self) -> None:
        pass

    def observe(self, *rows: Any) -> tuple[np.ndarray, np.ndarray]:
        return self.shown[0][None], self.shown[1][None]

    def __getattr__(self, name: str) -> NoReturn:
        raise NoFixedPolicy("a wrapper reads more of the game than the observation")


class WrappedView:
    """Only wrappers that leave `step` and `reset` to Gymnasium's base classes can be asked so."""

    def __init__(self, wrapped: Wrapped, most_steps: int) -> None:
        self._wrapped = own = WrappedEnv(wrapped, Player(wrapped.agent))
        own.core.batch = self._position = _OnePosition(own.core.batch.game)  # type: ignore[assignment]
        layers = list(layers_of(own.env))[::-1]
        self._changes = [change for layer in layers if (change := self._change_of(layer))]
        if any(
            isinstance(each, TimeLimit) and each._max_episode_steps <= most_steps for each in layers
        ):
            raise NoFixedPolicy("a step limit may cut the game short")

    def _change_of(self, layer: Any) -> Callable[[Any], Any] | None:
        def is_like(kind: Any) -> bool:
            return (type(layer).step, type(layer).reset) == (kind.step, kind.reset)

        if is_like(gymnasium.ObservationWrapper):
            return layer.observation
        if is_like(MaskInObservation):
            return lambda observation: layer.with_mask(observation, self._position.shown[1])
        if only_watches(layer) or is_like(gymnasium.Wrapper) or is_like(gymnasium.RewardWrapper):
            return None
        raise NoFixedPolicy(f"the wrapper {type(layer).__name__} may remember, or change actions")

    def of(self, observations: np.ndarray, masks: np.ndarray) -> tuple[list[Any], np.ndarray]:
        """The observations and masks that the agent would be given."""
        views = list(map(self._view, observations, masks))
        again = list(map(self._view, observations[:_CHECKED][::-1], masks[:_CHECKED][::-1]))
        if not data_equivalence(again[::-1], views[:_CHECKED], exact=True):
            raise NoFixedPolicy("a wrapper shows one position in two ways")
        return [view for view, _ in views], np.array([mask for _, mask in views])

    def _view(self, observation: Any, mask: np.ndarray) -> tuple[Any, np.ndarray]:
        self._position.shown, observation = (observation, mask), observation.copy()
        for change in self._changes:
            observation = change(observation)
        return observation, self._wrapped.mask({"action_mask": mask})
