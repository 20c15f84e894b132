"""Dou Dizhu's agents. `rule` is the game's house player."""

from pathlib import Path

import numpy as np

from card_agents.kit.built_in import BuiltInKit, shipped_in
from card_envs.core.game import Game
from card_envs.dou_dizhu import DouDizhu
from card_envs.dou_dizhu.rules import NOBODY

from .controls import DouDizhuControls
from .dialogue import DouDizhuDialogue
from .endgames import SolverAgent, advice_for_two_hands, endgame_at, exact_advice
from .going_out import actions_going_out
from .outsiders import RLCardRule, douzero_in
from .scorer import SHIPPED, Bidder, RawMoveScorer, ScoreBidder, WholeMoveScorer
from .search.agent import QuickSearch, SearchAgent
from .settings import METHODS


def _figures(states: np.recarray, seat: int) -> dict[str, np.ndarray]:
    score, won = states["scores"][:, seat].astype(float), states["won"][:, seat]
    as_landlord = states["landlord"] == seat
    as_peasant = ~as_landlord & (states["landlord"] != NOBODY)
    return {
        "score": score,
        # DouZero's average difference in points: a peasant counts the score of its whole side.
        "adp": np.where(states["bidding"], np.nan, np.where(as_peasant, 2 * score, score)),
        "landlord_win_rate": np.where(as_landlord, won, np.nan),
        "landlord_score": np.where(as_landlord, score, np.nan),
        "peasant_win_rate": np.where(as_peasant, won, np.nan),
        "peasant_score": np.where(as_peasant, score, np.nan),
    }


def _sides(game: Game) -> tuple[tuple[int, ...], ...]:
    return ((0,), (1,), (2,)) if vars(game)["bidding"] else ((0,), (1, 2))


def _usual_trained(game: DouDizhu) -> int:
    for_win, for_score = (2, 3) if game.bidding else (1, 2)
    return for_score if game.reward == "score" else for_win


KIT = BuiltInKit(
    agents={"search": SearchAgent},
    only_when_named=("search",),
    outside_agents={"rlcard": RLCardRule},
    agent_in_folder=douzero_in,
    best=("search",),
    simulations=300,
    endgame_at=endgame_at,
    endgame_agent=SolverAgent,
    exact_advice=exact_advice,
    advice_without_a_table=advice_for_two_hands,
    trained={
        DouDizhu().variant: shipped_in(SHIPPED / "DouDizhu-v0"),
        DouDizhu(bidding=False).variant: shipped_in(SHIPPED / "DouDizhuNoBidding-v0"),
    },
    usual_trained=_usual_trained,
    policies=(WholeMoveScorer, RawMoveScorer, Bidder, ScoreBidder, QuickSearch),
    methods=METHODS,
    figures=_figures,
    sides=_sides,
    # For score, it can pay to hold back and play a bomb first.
    winning_actions=lambda game: actions_going_out if game.reward == "win" else None,
    tuned_settings=Path(__file__).with_name("training.toml"),
    dialogue=DouDizhuDialogue,
    controls=DouDizhuControls,
)
