"""Rebuilds a state from an observation, which is all that Spider's agents are given."""

import numpy as np

from card_agents.players.agent import Agent
from card_envs.core.checks import Misfit
from card_envs.core.game import Game
from card_envs.jit import compiled
from card_envs.spider import Spider
from card_envs.spider.observation import read
from card_envs.spider.rules import ACTIONS, SpiderState, is_legal

NO_TABLE = (
    "the observation shows no table of Spider Solitaire with a move that the mask has; "
    "pass both as the env gave them"
)


@compiled
def fits_mask(state: SpiderState, mask: np.ndarray) -> bool:
    """Whether the mask allows a legal move, or is all ones, as it is for a finished game."""
    for action in range(ACTIONS):
        if mask[action] and is_legal(state, action):
            return True
    return bool(mask.all())


def observed_state(game: Game, observation: np.ndarray, mask: np.ndarray) -> SpiderState:
    state = game.blank_state()
    if not (read(observation, state) and fits_mask(state, mask)):
        raise ValueError(NO_TABLE)
    return state


def check_same_rules(agent: Agent, game: Game) -> None:
    """The observation does not show the options, so an agent goes by those it was made for."""
    Agent.check_fit(agent, game, None)
    assert isinstance(game, Spider)
    for option in ("suits", "build", "deal_on_empty"):
        own, other = getattr(agent.game, option), getattr(game, option)
        if own != other:
            raise Misfit(
                f"this agent was made for {option}={own!r}, not {other!r}; "
                "make it with the id and the env_options of the env that it plays"
            )
