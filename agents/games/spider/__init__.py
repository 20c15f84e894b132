"""Agents for Spider Solitaire."""

from pathlib import Path

import numpy as np

from card_agents.kit import Kit
from card_agents.training.settings import Method
from card_envs.spider import Spider
from card_envs.spider.rules import RUNS_TO_WIN

from .controls import SpiderControls
from .dialogue import SpiderDialogue
from .move_policy.greedy import GreedyAgent
from .move_policy.scorer import MoveScorer
from .move_policy.settings import MovesSettings
from .search.agent import SearchAgent

_WEIGHTS = Path(__file__).with_name("weights")


def _figures(states: np.recarray, seat: int) -> dict[str, np.ndarray]:
    return {"runs": states.runs.astype(np.float64)}


KIT = Kit(
    agents={"greedy": GreedyAgent, "search": SearchAgent},
    best=("search",),
    trained={Spider(suits=1).variant: _WEIGHTS / "SpiderSolitaire1Suit-v0"},
    policies=(MoveScorer,),
    methods={"moves": Method(f"{__name__}.move_policy.ppo:MoveScorerTrainer", MovesSettings)},
    figures=_figures,
    figure_bounds={"runs": (0, RUNS_TO_WIN)},
    episodes=200,
    tuned_settings=Path(__file__).with_name("training.toml"),
    dialogue=SpiderDialogue,
    controls=SpiderControls,
)
