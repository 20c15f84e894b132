"""The learned agent: one network for all seats, which scores each legal whole move."""

import numpy as np

from card_agents.players.policy import Policy, run_layers
from card_envs.dou_dizhu.batch import whole_moves

from .features import describe

_NO_MOVE = -1e30  # finite, so that a finished game still has a best action


class WholeMoveScorer(Policy):
    """An action is as good as its best move, or when drawing, as likely as all of its moves."""

    kind = "move_scorer"

    def logits(self, observations: np.ndarray, masks: np.ndarray) -> np.ndarray:
        logits = np.full(masks.shape, _NO_MOVE, np.float32)
        moves = whole_moves(observations)
        allowed = masks[moves.games, moves.actions[:, 0]] != 0
        self.check_found(np.bincount(moves.games[allowed], minlength=len(masks)) > 0, masks)
        games = np.flatnonzero((moves.counts > 0) & (np.count_nonzero(masks, axis=1) > 1))
        moves = moves.of(games)
        scores = self._score(*describe(observations[games], moves))
        combine = np.maximum if self.deterministic else np.logaddexp
        combine.at(logits, (games[moves.games], moves.actions[:, 0]), scores)
        return logits

    def _score(self, positions: np.ndarray, moves: np.ndarray, games: np.ndarray) -> np.ndarray:
        hidden = moves @ self.weights["move.weight"].T
        hidden += run_layers(self.weights, "position.", positions)[games]
        return run_layers(self.weights, "head.", np.maximum(hidden, 0, out=hidden))[:, 0]
