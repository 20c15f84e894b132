"""How Spider's agents get a table to think about: from the observation alone."""

import numpy as np

from card_envs.game import Game
from card_envs.spider import Spider
from card_envs.spider.observation import read
from card_envs.state import State

from ..agent import Agent

NO_TABLE = "the observation shows no table of Spider Solitaire; pass it as the env gave it"


def table_seen(game: Game, observation: np.ndarray) -> State:
    state = game.blank_state()
    if not read(observation, state):
        raise ValueError(NO_TABLE)
    return state


def check_same_rules(agent: Agent, game: Game) -> None:
    """The observation does not show the options, so an agent goes by those it was made for."""
    Agent.check_fit(agent, game, None)
    assert isinstance(game, Spider)
    for option in ("suits", "build", "deal_on_empty"):
        own, other = getattr(agent.game, option), getattr(game, option)
        if own != other:
            raise ValueError(
                f"this agent was made for {option}={own!r}, not {other!r}; "
                "make it with the id and the env_options of the env that it plays"
            )
