"""Dou Dizhu's agents. `rule` is the game's house player."""

import numpy as np

from card_envs.dou_dizhu.rules import NOBODY
from card_envs.game import Game

from ..kit import Kit
from .scorer import MoveScorer


def _figures(states: np.recarray, seat: int) -> dict[str, np.ndarray]:
    score, won = states["scores"][:, seat].astype(float), states["won"][:, seat]
    as_landlord = states["landlord"] == seat
    as_peasant = ~as_landlord & (states["landlord"] != NOBODY)
    return {
        "score": score,
        "landlord_win_rate": np.where(as_landlord, won, np.nan),
        "landlord_score": np.where(as_landlord, score, np.nan),
        "peasant_win_rate": np.where(as_peasant, won, np.nan),
        "peasant_score": np.where(as_peasant, score, np.nan),
    }


def _sides(game: Game) -> tuple[tuple[int, ...], ...]:
    return ((0,), (1,), (2,)) if vars(game)["bidding"] else ((0,), (1, 2))


KIT = Kit(
    agents={},
    best=("trained", "rule"),
    policies=(MoveScorer,),
    trainers={"selfplay": f"{__name__}.selfplay:SelfPlay"},
    figures=_figures,
    sides=_sides,
)
