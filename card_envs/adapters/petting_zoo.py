"""A game of several seats as a PettingZoo AEC env."""

import operator
from collections import Counter
from dataclasses import asdict
from functools import reduce
from typing import Any

import numpy as np
from gymnasium import spaces
from pettingzoo import AECEnv

from card_envs.core.cards import NAMES
from card_envs.core.checks import BadInput, check_known, listed
from card_envs.core.game import Game
from card_envs.core.options import NO_POOL
from card_envs.core.state import State, whole_deck
from card_envs.env import CardEnv
from card_envs.one_game import OneGame
from card_envs.registry import ENTRIES, bare_id, find_unwrapped, setup_for
from card_envs.render.modes import METADATA
from card_envs.wrappers import masked_space


class CardAECEnv(OneGame, AECEnv):
    """Agents `player_0` and up, with observations `{"observation", "action_mask"}`.

    It takes the id's options but `seat` and `opponent`, and also `max_episode_steps`, which counts
    each agent's own steps. The mask of an agent that is not to act is all ones.
    """

    def __init__(self, env_id: str, **options: Any) -> None:
        super().__init__()
        name, entry, game = bare_id(env_id), find_unwrapped(env_id), setup_for(env_id).game
        own = asdict(game)
        game = setup_for(env_id, {key: options[key] for key in own if key in options}).game
        if game.seats == 1:
            ids = [other for other in ENTRIES if setup_for(other).game.seats > 1]
            raise BadInput(f"{name} has one seat; the ids with several are {listed(ids)}")
        known = [*own, "on_illegal", *NO_POOL, "max_episode_steps", "render_mode"]
        check_known("option", options, known)
        step_limit = options.pop("max_episode_steps", entry.step_limit)
        options = entry.options | options | {"opponent": None}
        self._env = CardEnv(entry.game, **options)
        self._env.set_step_limit(step_limit)
        self.metadata = METADATA | {"name": name, "is_parallelizable": False}
        self.render_mode = self._env.render_mode
        self.batch = self._env.batch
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
        self.batch.check_ready()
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
        state = self.batch.state()
        self.agent_selection = self.possible_agents[info["seat"]]
        self.rewards = dict(zip(self.agents, info["rewards"].tolist(), strict=True))
        self.terminations = dict.fromkeys(self.agents, bool(state.over))
        self.truncations = dict.fromkeys(self.agents, self._env.at_step_limit)
        self.infos = {
            agent: {"is_success": won, "illegal_action": agent == actor and info["illegal_action"]}
            for agent, won in zip(self.agents, map(bool, state.won), strict=True)
        }

    def observe(self, agent: str) -> dict[str, np.ndarray]:
        check_known("agent", [agent], self.possible_agents)
        batch = self.batch
        batch.check_ready()
        observations, masks = batch.observe(np.array([0]), [self.possible_agents.index(agent)])
        return {"observation": observations[0], "action_mask": masks[0]}

    def state(self) -> np.ndarray:
        """The whole table, hidden cards too: for a critic in training, never for a policy.

        It is each seat's observation, the seat to act as one-hot, and then the cards that no seat
        sees, each as (4 × rank + suit + 1) / 54, with zeros after the last. A game with higher
        numbers for its cards divides by the highest plus one.
        """
        game, state = self.batch.game, self.batch.state()
        seats = np.arange(game.seats)
        observations, _ = self.batch.observe(np.zeros_like(seats), seats)
        face_down = np.zeros(len(game.cards))
        cards = _seen_by_nobody(game, state)
        face_down[: len(cards)] = np.add(cards, 1) / max(len(NAMES), max(game.cards) + 1)
        return np.concatenate(
            [observations.ravel(), seats == state.seat, face_down], dtype=np.float32
        )

    def render(self) -> Any:
        return self._env.render()

    def close(self) -> None:
        self._env.close()


def _seen_by_nobody(game: Game, state: State) -> list[int]:
    first, *others = (game.hidden_cards(state, seat) for seat in range(game.seats))
    if first is None:
        return whole_deck(state)[state.drawn :]
    left, cards = reduce(operator.and_, (Counter(each or ()) for each in others)), []
    for card in first:
        if left[card]:
            left[card] -= 1
            cards.append(card)
    return cards
