"""A game of several seats as a PettingZoo AEC env."""

from typing import Any

import numpy as np
from gymnasium import spaces
from pettingzoo import AECEnv

from card_envs.core.cards import NAMES
from card_envs.core.checks import BadInput, check_known, listed
from card_envs.engine.one_game import OneGame
from card_envs.env import CardEnv
from card_envs.registry import ENTRIES, bare_id
from card_envs.render.modes import METADATA
from card_envs.vector import read_step_limit
from card_envs.wrappers import masked_space

_SEATING = ("seat", "opponent")


class CardAECEnv(OneGame, AECEnv):
    """Agents `player_0` and up, with observations `{"observation", "action_mask"}`.

    It takes the id's options but `seat` and `opponent`, and also `max_episode_steps`, which counts
    each agent's own steps. The mask of an agent that is not to act is all ones.
    """

    def __init__(self, env_id: str, **options: Any) -> None:
        super().__init__()
        name = bare_id(env_id)
        entry = ENTRIES[name]
        if "opponent" not in entry.options:
            ids = [other for other in ENTRIES if "opponent" in ENTRIES[other].options]
            raise BadInput(f"{name} has one seat; the ids with several are {listed(ids)}")
        own = [option for option in entry.options if option not in _SEATING]
        check_known("option", options, [*own, "on_illegal", "max_episode_steps", "render_mode"])
        self._step_limit = read_step_limit(options.pop("max_episode_steps", entry.step_limit))
        self._env = CardEnv(entry.game, **(entry.options | options | {"opponent": None}))
        self.metadata = METADATA | {"name": name, "is_parallelizable": False}
        self.render_mode = self._env.render_mode
        self._tables = self._env._tables
        game = self._tables.game
        state_size = game.seats * (game.layout.size + 1) + len(game.cards)
        self.state_space = spaces.Box(0.0, 1.0, (state_size,), np.float32)
        self.possible_agents = [f"player_{seat}" for seat in range(game.seats)]
        self.action_spaces: dict[str, spaces.Space] = {
            each: spaces.Discrete(game.actions) for each in self.possible_agents
        }
        self.observation_spaces = {
            agent: masked_space(game.layout.space(), game.actions) for agent in self.possible_agents
        }

    def observation_space(self, agent: str) -> spaces.Space:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> spaces.Space:
        return self.action_spaces[agent]

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> None:
        _, info = self._env.reset(seed=seed, options=options)
        self.agents = list(self.possible_agents)
        self._cumulative_rewards = dict.fromkeys(self.agents, 0.0)
        self._take_in(info, None)

    def step(self, action: Any) -> None:
        self._tables.check_ready()
        actor = self.agent_selection
        if not self.agents:
            raise BadInput("every agent has left the game; call reset()")
        if self.terminations[actor] or self.truncations[actor]:
            self._was_dead_step(action)
            return
        info = self._env.step(action)[-1]
        self._cumulative_rewards[actor] = 0.0
        self._take_in(info, actor)
        self._accumulate_rewards()

    def _take_in(self, info: dict[str, Any], actor: str | None) -> None:
        tables, seat = self._tables, info["seat"]
        state, steps = tables.state(), int(tables.records["steps"][0, seat])
        truncated = self._step_limit is not None and steps >= self._step_limit
        self.agent_selection = self.possible_agents[seat]
        self.rewards = dict(zip(self.agents, info["rewards"].tolist(), strict=True))
        self.terminations = dict.fromkeys(self.agents, bool(state.over))
        self.truncations = dict.fromkeys(self.agents, truncated)
        self.infos = {
            agent: {"is_success": won, "illegal_action": agent == actor and info["illegal_action"]}
            for agent, won in zip(self.agents, map(bool, state.won), strict=True)
        }

    def observe(self, agent: str) -> dict[str, np.ndarray]:
        check_known("agent", [agent], self.possible_agents)
        tables = self._tables
        tables.check_ready()
        seen, masks = tables.show(np.array([0]), [self.possible_agents.index(agent)])
        return {"observation": seen[0], "action_mask": masks[0]}

    def state(self) -> np.ndarray:
        """The whole table, hidden cards too: for a critic in training, never for a policy.

        It is each seat's observation, the seat to act as one-hot, and then the cards that no seat
        sees, each as (4 × rank + suit + 1) / 54, with zeros after the last.
        """
        game, state = self._tables.game, self._tables.state()
        seats = np.arange(game.seats)
        seen, _ = self._tables.show(np.zeros_like(seats), seats)
        face_down = np.zeros(len(game.cards))
        cards = game.face_down_cards(state)
        face_down[: len(cards)] = np.add(cards, 1) / len(NAMES)
        return np.concatenate([seen.ravel(), seats == state.seat, face_down], dtype=np.float32)

    def render(self) -> Any:
        return self._env.render()

    def close(self) -> None:
        self._env.close()
