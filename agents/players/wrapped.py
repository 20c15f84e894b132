"""An agent under the Gymnasium wrappers that it was trained with. They go around a real env."""

from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces
from gymnasium.envs.registration import EnvSpec
from gymnasium.utils.env_checker import data_equivalence

from card_envs.core.checks import agents_code
from card_envs.core.game import Game
from card_envs.env import CardEnv
from card_envs.registry import find, spec_for
from card_envs.seating.opponents import SeatedBatch
from card_envs.seating.player import Player
from card_envs.seating.turns import thinks_in_moves
from card_envs.wrappers import layers_of

from .agent import Agent

Wrap = Callable[[gymnasium.Env], gymnasium.Env]

_TRIAL_GAMES, _TRIAL_STEPS = 4, 50


@dataclass(frozen=True)
class Wrapped:
    agent: Any
    spec: EnvSpec
    """Makes the env with the wrappers of its id."""
    wrapper: Wrap | None

    def make_env(self, table: SeatedBatch | None = None) -> gymnasium.Env:
        """The env with all its wrappers. It plays at `table`, if one is given."""
        with agents_code():
            env = gymnasium.make(self.spec)
            core: Any = env.unwrapped
            if table:
                table.tables["step_limit"] = core.batch.tables["step_limit"]
                core.play_at(table)
            return self.wrapper(env) if self.wrapper else env

    def carries_state(self) -> bool:
        """Whether what the agent observes in a game depends on the games played before it."""
        with closing(self.make_env()) as used, closing(self.make_env()) as fresh:
            games = [[*trial_game(used, seed)] for seed in range(_TRIAL_GAMES)]
            alone = [*trial_game(fresh, _TRIAL_GAMES - 1)]
        return not data_equivalence(games[-1], alone, exact=True)


def under_wrappers(agent: Any, env_id: str, game: Game, wrapper: Wrap | None = None) -> Any:
    """Our own agents take observations as the game gives them, and a `MoveAgent` its turn."""
    has_wrappers = wrapper or find(env_id).wrapped_spec
    if not has_wrappers or isinstance(agent, Agent | str) or thinks_in_moves(agent):
        return agent
    return Wrapped(agent, spec_for(env_id, game), wrapper)


def without_wrappers(entrant: Any) -> Any:
    return entrant.agent if isinstance(entrant, Wrapped) else entrant


def trial_game(env: gymnasium.Env, seed: int) -> Iterator[Any]:
    """The observations at the start of a game of random legal actions."""
    core: Any = env.unwrapped
    (observation, _), done = env.reset(seed=seed), False
    env.action_space.seed(seed)
    for _ in range(_TRIAL_STEPS):
        yield observation
        if done:
            return
        legal = core.action_masks().astype(np.int8)
        masks = [legal] if env.action_space == core.action_space else []
        observation, _, terminated, truncated, _ = env.step(env.action_space.sample(*masks))
        done = terminated or truncated


class WrappedEnv:
    """A wrapped env, and the agent's side of the loop that its owner would write."""

    def __init__(self, wrapped: Wrapped, player: Player, table: SeatedBatch | None = None) -> None:
        self.env, self.player = wrapped.make_env(table), player
        self.core: CardEnv = self.env.unwrapped  # type: ignore[assignment]
        space, agent = self.env.action_space, player.agent
        self._actions = space.n if isinstance(space, spaces.Discrete) and not space.start else None
        has_own_masks = any("action_masks" in dir(layer) for layer in layers_of(self.env))
        self._calls_for_masks = has_own_masks or getattr(agent, "takes_masks", False)
        if hasattr(agent, "check_spaces"):
            agent.check_spaces(self.env.observation_space, space)

    def mask(self, info: dict[str, Any]) -> np.ndarray:
        mask = None if self._calls_for_masks else info.get("action_mask")
        mask = np.array(self.env.get_wrapper_attr("action_masks")() if mask is None else mask)
        # The game's mask says nothing about a wrapper's other actions.
        fits = self._actions in (None, mask.size)
        return mask.astype(np.int8).ravel() if fits else np.ones(self._actions or 0, np.int8)

    def step(self, observation: Any, info: dict[str, Any]) -> tuple[Any, bool, dict[str, Any]]:
        """Ask the agent, and play its answer. In the middle comes whether the episode is done."""
        if self._actions:
            action = self.player.ask_one(observation, self.mask(info), self.core.batch)
        else:
            action = self.player.answer_at(observation, self.mask(info), 0, self.core.batch)
        observation, _, terminated, truncated, info = self.env.step(action)
        return observation, terminated or truncated, info
