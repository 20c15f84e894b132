"""Agents for Spider Solitaire."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from card_agents.kit.built_in import BuiltInKit, shipped_in
from card_envs.spider import Spider
from card_envs.spider.columns import SpiderColumns
from card_envs.spider.rules import FIRST_FACE_DOWN, RUNS_TO_WIN

from .controls import SpiderControls
from .dialogue import SpiderDialogue
from .methods import METHODS
from .move_policy.greedy import GreedyAgent
from .move_policy.scorer import MoveScorer
from .run_folders import SHIPPED
from .search.agent import JudgedSearch, QuickSearch, SearchAgent


def _figures(states: np.recarray, seat: int) -> dict[str, np.ndarray]:
    turned = FIRST_FACE_DOWN - states.face_down.sum(axis=1, dtype=np.float64)
    return {"runs": states.runs.astype(np.float64), "cards_turned": turned}


KIT = BuiltInKit(
    agents={"greedy": GreedyAgent, "search": SearchAgent},
    best=("search", "greedy"),
    simulations=300,
    trained={
        Spider(suits=1).variant: shipped_in(SHIPPED / "SpiderSolitaire1Suit-v0"),
        Spider(suits=2).variant: shipped_in(SHIPPED / "SpiderSolitaire2Suit-v0"),
        Spider(suits=4).variant: shipped_in(SHIPPED / "SpiderSolitaire-v0"),
    },
    policies=(MoveScorer, QuickSearch, JudgedSearch),
    methods=METHODS,
    figures=_figures,
    figure_bounds={"runs": (0, RUNS_TO_WIN), "cards_turned": (0, FIRST_FACE_DOWN)},
    curve_figures=("cards_turned",),
    episodes=200,
    tuned_settings=Path(__file__).with_name("training.toml"),
    dialogue=SpiderDialogue,
    controls=SpiderControls,
)

COLUMNS_KIT = replace(
    KIT,
    agents={"greedy": GreedyAgent},
    best=("trained", "greedy"),
    trained={
        SpiderColumns(suits=n).variant: KIT.trained[Spider(suits=n).variant] for n in (1, 2, 4)
    },
    methods={},
    episodes=1000,
    tuned_settings=Path(__file__).with_name("columns_training.toml"),
)
