"""Agents for Spider Solitaire."""

import numpy as np

from ..kit import Kit
from .greedy import GreedyAgent
from .scorer import MoveScorer
from .search import SearchAgent


def _figures(states: np.recarray, seat: int) -> dict[str, np.ndarray]:
    return {"runs": states.runs.astype(np.float64)}


KIT = Kit(
    agents={"greedy": GreedyAgent, "search": SearchAgent},
    best=("search",),
    policies=(MoveScorer,),
    trainers={"moves": "card_agents.spider.reinforce:MoveScorerTrainer"},
    figures=_figures,
    episodes=200,
)
