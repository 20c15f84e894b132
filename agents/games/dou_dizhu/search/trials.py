"""Tries moves against the same guesses, in rounds after which only the promising ones go on."""

import zlib

import numpy as np

from card_agents.games.dou_dizhu.scorer import WholeMoveScorer
from card_agents.players.policy import Weights
from card_envs.core.state import take_states

from .guessing import Guesser
from .history import weigh
from .playing_on import make_moves, play_on
from .solving import new_memory, solve

_OPENING, _ENDGAME = 42, 18  # cards in all hands; with more, guesses are too rough to gain by
_SOLVED_SHARE = 0.2  # real players do not see each other's hands, so played games count for more
_MOST_RIVALS, _MOST_IN_ENDGAME = 5, 12
_LEAST_ODDS = -16  # in logs, of a rival to the network's own choice
# What each guess stands for in `nodes`: of a first glance, of all dealt, and of those played out.
_GLANCE, _DEALT, _PLAYED = 400, 4, 90
_SLACK = 1e-9  # for rounding
_LEAST_WEIGHT = 0.01  # of a guess that is played out, to the heaviest
# A rival must win more than the network's choice: by a share, for each unit of log odds, and games.
_MARGIN, _TRUST, _SPARE_GAMES = 0.005, 0.001, 0.5


class Trials:
    def __init__(
        self,
        guesser: Guesser,
        history: list[int],
        player: WholeMoveScorer,
        beliefs: Weights,
        nodes: int,
    ) -> None:
        self.guesser, self.history, self.nodes = guesser, history, nodes
        self.player, self.beliefs = player, beliefs
        # Unlike `default_rng`, it is the same in every NumPy.
        self.rng = np.random.RandomState(zlib.crc32(guesser.observation.tobytes()))

    def best(self, actions: np.ndarray, odds: np.ndarray) -> int:
        """A row of `actions`, which are in the order of their log `odds` to the first."""
        is_endgame = self.guesser.cards_left <= _ENDGAME
        if is_endgame:
            rows = np.arange(min(len(odds), _MOST_IN_ENDGAME))
        else:
            rows = np.flatnonzero(odds[:_MOST_RIVALS] > _LEAST_ODDS)
        if len(rows) == 1 or self.guesser.cards_left > _OPENING:
            return 0
        if not is_endgame:
            glanced_at, _ = self.guesser.deal(1 + self.nodes // _GLANCE, self.rng, self.beliefs)
            if (won := self._wins(glanced_at, actions[rows]))[0].all() or not won.any():
                return 0
        deals, weights, roughness = self._guesses()
        wins = np.zeros(len(odds))
        for part in np.array_split(np.arange(len(deals)), [1 + len(deals) // 3]):
            if len(part) and len(rows) > 1:
                won = self._wins(take_states(deals, part), actions[rows], is_endgame)
                wins[rows] += won @ weights[part]
                rows = rows[wins[rows] >= wins[0] - _SLACK]
        leads = wins - wins[0] - _SPARE_GAMES * roughness - _MARGIN + _TRUST * odds
        leads[0] = 0
        return int(rows[leads[rows].argmax()])

    def chance(self, actions: np.ndarray) -> float:
        """Of a win after one move, in other guesses than those that it was chosen by."""
        self.rng = np.random.RandomState(self.rng.randint(2**31))
        count = 1 + self.nodes // self.guesser.cards_left
        deals, times = self.guesser.deal(count, self.rng, self.beliefs)
        return float(self._wins(deals, actions[None])[0] @ times / count)

    def _guesses(self) -> tuple[np.ndarray, np.ndarray, float]:
        """With weights that add up to one, heaviest first, and the share of a typical draw."""
        deals, times = self.guesser.deal(1 + self.nodes // _DEALT, self.rng, self.beliefs)
        mixed, most = self.rng.permutation(len(deals)), 1 + self.nodes // _PLAYED
        deals, times = take_states(deals, mixed), times[mixed]
        rows, weights = weigh(deals, times, self.history, self.player, most)
        kept = np.flatnonzero(weights[:most] >= _LEAST_WEIGHT * weights[0])
        weights = weights[kept] / weights[kept].sum()
        return take_states(deals, rows[kept]), weights, weights @ (weights / times[rows[kept]])

    def _wins(self, deals: np.ndarray, actions: np.ndarray, solves: bool = False) -> np.ndarray:
        """For each move and deal."""
        games = take_states(deals, np.tile(np.arange(len(deals)), len(actions)))
        make_moves(games, np.arange(len(games)), actions.repeat(len(deals), axis=0))
        seat, solved_share = deals["seat"][0], _SOLVED_SHARE * solves
        landlord_wins = np.zeros(len(games), bool)
        if solves:
            solve(games, new_memory(), landlord_wins)
        won = solved_share * (landlord_wins == (games["landlord"] == seat))
        play_on(games, self.player)
        won += (1 - solved_share) * games["won"][:, seat]
        return won.reshape(len(actions), -1)
