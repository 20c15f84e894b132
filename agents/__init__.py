"""Agents for the games of `card_envs`, and the means to train and evaluate them."""

from typing import TYPE_CHECKING, Any

from card_agents.evaluation import Comparison, Evaluation, compare, evaluate, tournament
from card_agents.evaluation.advice import advise
from card_agents.evaluation.datasets import dataset, grade
from card_agents.evaluation.terms import Terms
from card_agents.players.agent import MoveAgent
from card_agents.players.catalog import make
from card_agents.players.chat import ChatAgent
from card_agents.training.exploitability import exploitability
from card_agents.training.launch import train
from card_envs.seating.turns import Turn

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from card_agents.games.dou_dizhu.douzero_player import DouZeroPlayer
    from card_agents.training.vec_env import CardVecEnv

__all__ = [
    "ChatAgent",
    "Comparison",
    "Evaluation",
    "MoveAgent",
    "Turn",
    "advise",
    "chart",
    "compare",
    "dataset",
    "douzero_player",
    "evaluate",
    "exploitability",
    "grade",
    "make",
    "make_vec_env",
    "plot",
    "tournament",
    "train",
]


def make_vec_env(env_id: str, n_envs: int = 1, **options: Any) -> "CardVecEnv":
    """The native vector env as a Stable-Baselines3 `VecEnv`. It takes `seed` too."""
    from card_agents.training.vec_env import CardVecEnv

    return CardVecEnv(env_id, n_envs, **options)


def plot(runs: Any, *, figure: str = "mean_reward", by: str = "steps") -> "Figure":
    """The learning curves of run folders, folders of them, results of `train`, or CSV files.

    `figure` is a column of the curves, and `by` is "steps" or "time".
    """
    from card_agents.training.chart import plot

    return plot(runs, figure, by)


def chart(agents: Any, env_options: dict[str, Any] | None = None) -> "Figure":
    """Ten and a Half's hit-or-stand charts of an agent, a list or a dict, beside optimal play."""
    return Terms(env_id="TenAndHalf-v0", env_options=env_options).chart(agents)


def douzero_player(agent: Any) -> "DouZeroPlayer":
    """A Dou Dizhu agent, or its name, as a player for the `douzero` package's own engine."""
    from card_agents.games.dou_dizhu.douzero_player import DouZeroPlayer

    return DouZeroPlayer(agent)
