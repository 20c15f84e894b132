"""Agents for the games of `card_envs`, and the means to train and evaluate them."""

from typing import TYPE_CHECKING, Any

from card_agents.evaluation import Comparison, Evaluation, compare, evaluate, tournament
from card_agents.evaluation.advice import advise
from card_agents.players.agent import MoveAgent
from card_agents.players.catalog import make
from card_agents.players.chat import ChatAgent
from card_agents.training.exploitability import exploitability
from card_agents.training.launch import train
from card_envs.seating.turns import Turn

if TYPE_CHECKING:
    from card_agents.games.dou_dizhu.douzero_player import DouZeroPlayer
    from card_agents.training.vec_env import CardVecEnv

__all__ = [
    "ChatAgent",
    "Comparison",
    "Evaluation",
    "MoveAgent",
    "Turn",
    "advise",
    "compare",
    "douzero_player",
    "evaluate",
    "exploitability",
    "make",
    "make_vec_env",
    "tournament",
    "train",
]


def make_vec_env(env_id: str, n_envs: int = 1, **options: Any) -> "CardVecEnv":
    """The native vector env as a Stable-Baselines3 `VecEnv`. It takes `seed` too."""
    from card_agents.training.vec_env import CardVecEnv

    return CardVecEnv(env_id, n_envs, **options)


def douzero_player(agent: Any) -> "DouZeroPlayer":
    """A Dou Dizhu agent, or its name, as a player for the `douzero` package's own engine."""
    from card_agents.games.dou_dizhu.douzero_player import DouZeroPlayer

    return DouZeroPlayer(agent)
