"""An agent as a function from observations to the probabilities of its actions."""

from collections.abc import Callable
from typing import Any

import numpy as np

from card_envs.seating.player import Player, stacked

from .wrapped import Wrapped, without_wrappers
from .wrapped_view import NoFixedPolicy, WrappedView

FixedPolicy = Callable[[np.ndarray, np.ndarray], np.ndarray]

_ASKED_AT_ONCE, _ASKED_TWICE = 20_000, 2000


def fixed_policy(
    agent: Any, most_steps: int, count: Callable[[int], None] = lambda asked: None
) -> FixedPolicy:
    """For a game in which a seat takes at most `most_steps`. `count` is told of the progress."""
    view = WrappedView(agent, most_steps) if isinstance(agent, Wrapped) else None
    player = Player(without_wrappers(agent))
    if player.remembers or player.reads_table or player.history:
        raise NoFixedPolicy("an agent that remembers or reads the history has no fixed policy")
    ask = _stated if hasattr(player.agent, "action_probabilities") else _shown

    def probabilities(observations: np.ndarray, masks: np.ndarray) -> np.ndarray:
        answers = []
        for first in range(0, len(masks), _ASKED_AT_ONCE):
            part = (each[first : first + _ASKED_AT_ONCE].copy() for each in (observations, masks))
            answers.append(ask(player, *(view.of(*part) if view else part)))
            count(len(answers[-1]))
        return np.concatenate(answers)

    return probabilities


def _as_taken(player: Player, observations: Any) -> Any:
    """Wrappers give a list of observations."""
    if player.gets_batches and type(observations) is list:
        return stacked(observations)
    return observations


def _stated(player: Player, observations: Any, masks: np.ndarray) -> np.ndarray:
    ask, observations = player.agent.action_probabilities, _as_taken(player, observations)
    answer = ask(observations, masks) if player.gets_batches else [*map(ask, observations, masks)]
    chances = np.asarray(answer, np.float64)
    is_shaped = chances.shape == masks.shape and (chances >= 0).all()
    if not (is_shaped and np.allclose(chances.sum(axis=1), 1, atol=1e-4)):
        raise ValueError(
            f"action_probabilities must give {masks.shape[1]} chances that add up to 1"
        )
    return chances / chances.sum(axis=1, keepdims=True)


def _shown(player: Player, observations: Any, masks: np.ndarray) -> np.ndarray:
    def ask(part: slice) -> np.ndarray:
        own_masks = masks[part].copy()
        given = _as_taken(player, observations[part].copy())
        return player.ask(given, own_masks, np.arange(len(own_masks)))

    # A batch is asked again whole, since a network's rounding depends on the batch's size.
    stride = 1 if player.gets_batches else -1 - len(masks) // _ASKED_TWICE
    again = slice(None, None, stride)
    player.reset({0: 0})  # an agent that counts its turns then gives itself away
    first, actions = ask(again), ask(slice(None))
    if (first != actions[again]).any():
        raise NoFixedPolicy("an agent that plays by chance must offer action_probabilities")
    return (actions[:, None] == np.arange(masks.shape[1])).astype(np.float64)
