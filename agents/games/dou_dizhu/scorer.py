"""The trained policies, in NumPy: one network for all seats scores each legal whole move.

As in DouZero (Zha and others, 2021), the move is an input of the network and not one of its
outputs. Unlike there, the scores are a policy's logits rather than action values, the inputs are
engineered features, and the position is encoded once for all of its moves.
"""

from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from card_agents.players.candidate_scorer import CandidateScorer
from card_agents.players.policy import run_layers
from card_agents.storage.run_files import read_tensors
from card_agents.storage.run_folder import WEIGHTS
from card_envs.dou_dizhu import DouDizhu
from card_envs.dou_dizhu.actions import FIRST_BID, FIRST_KICKER
from card_envs.dou_dizhu.batch import LONGEST_MOVE, WholeMoves, move_history, whole_moves
from card_envs.dou_dizhu.observation import BID, BIDS, CHOSEN_CARDS, KICKERS_MISSING, LANDLORD
from card_envs.dou_dizhu.rules import HIGHEST_BID, SEATS
from card_envs.jit.arrays import contiguous

from .features import policy_features

SHIPPED = Path(__file__).with_name("weights")
_NO_MOVE = -1e30  # finite, so that a finished game still has a best action


class WholeMoveScorer(CandidateScorer):
    """An action's logit is the max over the moves that it leads to, or log-sum-exp if sampling."""

    kind = "move_scorer"
    longest_move = LONGEST_MOVE
    features = staticmethod(policy_features)
    history_features = staticmethod(move_history)

    @staticmethod
    def legal_moves(observations: Any, masks: Any) -> WholeMoves:
        return whole_moves(observations)

    def actions_begun(self, observations: np.ndarray, histories: np.ndarray) -> np.ndarray:
        latest = histories[:, ::-1, 1]
        kickers = ((latest >= FIRST_KICKER) & (latest < FIRST_BID)).argmin(axis=1)
        return np.where(observations[:, KICKERS_MISSING], 1 + kickers, 0)

    def logits(self, observations: np.ndarray, masks: np.ndarray) -> np.ndarray:
        logits = np.full(masks.shape, _NO_MOVE, np.float32)
        moves = whole_moves(observations)
        allowed = masks[moves.games, moves.actions[:, 0]] != 0
        self.check_found(np.bincount(moves.games[allowed], minlength=len(masks)) > 0, masks)
        games = np.flatnonzero((moves.counts > 0) & (np.count_nonzero(masks, axis=1) > 1))
        moves = moves.of(games)
        if self.own:
            scores = self.own_scores(games, observations, moves)
        else:
            scores = self.score(observations[games], moves)
        combine = np.maximum if self.deterministic else np.logaddexp
        combine.at(logits, (games[moves.games], moves.actions[:, 0]), scores)
        return logits

    def score(self, observations: np.ndarray, moves: WholeMoves) -> np.ndarray:
        """Our actor's logit for each move. Every game must have a move."""
        positions, move_features, games = self.features(observations, moves)
        hidden = move_features @ self.weights["move.weight"].T
        hidden += run_layers(self.weights, "position.", positions)[games]
        return run_layers(self.weights, "head.", np.maximum(hidden, 0, out=hidden))[:, 0]


class RawMoveScorer(WholeMoveScorer):
    kind = "raw_move_scorer"

    @staticmethod
    def features(observations: Any, moves: WholeMoves) -> tuple[Any, ...]:
        """A half-chosen move is left out. A bid has no cards, and so has its value in each rank."""
        positions, bids = observations * 1, (moves.actions[:, :1] - FIRST_BID).clip(0)
        positions[:, CHOSEN_CARDS:] = 0
        return positions, contiguous(moves.cards + bids, np.float32), moves.games


@cache
def card_player(name: str) -> WholeMoveScorer:
    """A network that ships for the game without bidding."""
    weights = read_tensors(SHIPPED / "DouDizhuNoBidding-v0" / name / WEIGHTS)[0]
    return WholeMoveScorer(DouDizhu(bidding=False), weights)


def in_bidding(observations: Any) -> Any:
    return observations[:, LANDLORD : LANDLORD + SEATS].sum(1) == 0


class Bidder(WholeMoveScorer):
    """Its own weights only bid. A shipped network plays the cards, and is not told the bids."""

    kind = "bidder"
    player = "trained-v1"  # stored runs learned their bids for this card player, so it is fixed

    def score(self, observations: np.ndarray, moves: WholeMoves) -> np.ndarray:
        bids = in_bidding(observations)
        playing = observations[~bids]
        playing[:, BIDS:BID], playing[:, BID] = 0, 1 / HIGHEST_BID
        if not bids.any():
            return card_player(self.player).score(playing, moves)
        scores, is_bid = np.empty(len(moves.actions)), bids[moves.games]
        scores[is_bid] = super().score(observations[bids], moves.of(bids))
        scores[~is_bid] = card_player(self.player).score(playing, moves.of(~bids))
        return scores


class ScoreBidder(Bidder):
    kind = "score_bidder"
    player = "trained-v2"
