"""Shows an agent its observations through a user's Gymnasium wrappers.

The games stay in their batch. The wrappers go around a stand-in that repeats what it shows.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import gymnasium
import numpy as np
from gymnasium import spaces

from card_envs.core.checks import BadInput
from card_envs.core.game import Game

from .one_game import OneGame

if TYPE_CHECKING:
    from .batch import Batch

Wrap = Callable[[gymnasium.Env], gymnasium.Env]

_LEAVE_OBSERVATIONS = {
    *("TimeLimit", "SeatTimeLimit", "OrderEnforcing", "PassiveEnvChecker"),
    *("RecordEpisodeStatistics", "Monitor", "ActionMasker"),
}


@dataclass(frozen=True)
class Wrapped:
    """An agent, with the wrapper that it was trained under."""

    agent: Any
    wrapper: Wrap
    game: Game


def layers_of(env: gymnasium.Env) -> Iterator[gymnasium.Wrapper]:
    while isinstance(env, gymnasium.Wrapper):
        yield env
        env = env.env


def is_passive(layer: gymnasium.Wrapper) -> bool:
    return type(layer).__name__ in _LEAVE_OBSERVATIONS


def _has_no_memory(layer: gymnasium.Wrapper) -> bool:
    kinds = (gymnasium.ObservationWrapper, gymnasium.RewardWrapper, gymnasium.Wrapper)
    own = type(layer).step, type(layer).reset
    plain = any(own == (kind.step, kind.reset) for kind in kinds)
    return plain or is_passive(layer) or type(layer).__name__ == "MaskInObservation"


class _StandIn(OneGame, gymnasium.Env):
    def __init__(self, game: Game) -> None:
        self.observation_space, self.action_space = (
            game.layout.space(),
            spaces.Discrete(game.actions),
        )
        self._fields = game.layout.fields

    def show(self, batch: Any, row: int, seen: np.ndarray, mask: np.ndarray) -> None:
        self._row, self._seen, self._mask = row, seen, mask
        if batch is not None:
            self.batch = batch

    @property
    def observation_fields(self) -> dict[str, slice]:
        return dict(self._fields)

    def action_masks(self) -> np.ndarray:
        return self._mask.astype(bool)

    def reset(self, **arguments: Any) -> tuple[np.ndarray, dict[str, Any]]:
        return self._seen, {"action_mask": self._mask}

    def step(self, action: Any) -> tuple[np.ndarray, float, bool, bool, dict[str, Any]]:
        state = self.batch.state(self._row)
        return self._seen, float(state.rewards[state.seat]), False, False, self.reset()[1]


class Views:
    """A stack of wrappers for each table, or one for all if they remember nothing."""

    def __init__(self, wrapped: Wrapped) -> None:
        self._wrapped = wrapped
        _, env = self._shared = self._new_stack()
        self.space, layers = env.observation_space, list(layers_of(env))
        if env.action_space != env.unwrapped.action_space or any(
            isinstance(layer, gymnasium.ActionWrapper) for layer in layers
        ):
            raise BadInput("a wrapper may change observations, but not actions")
        self.remember = not all(map(_has_no_memory, layers))
        self._stacks: dict[int, tuple[_StandIn, gymnasium.Env]] = {}
        self.last_actions: dict[int, int] = {}

    def _new_stack(self) -> tuple[_StandIn, gymnasium.Env]:
        stand_in = _StandIn(self._wrapped.game)
        return stand_in, self._wrapped.wrapper(stand_in)

    def observe(self, batch: "Batch | None", row: int, seen: np.ndarray, mask: np.ndarray) -> Any:
        if self.remember and row not in self._stacks:
            self._stacks[row] = self._new_stack()
        stand_in, env = self._stacks.get(row, self._shared)
        stand_in.show(batch, row, seen, mask)
        goes_on = self.remember and row in self.last_actions
        return (env.step(self.last_actions[row]) if goes_on else env.reset())[0]


def stacked(observations: list[Any]) -> Any:
    if isinstance(observations[0], dict):
        return {key: stacked([each[key] for each in observations]) for key in observations[0]}
    return np.array(observations)
