"""Monte Carlo rollout search (Tesauro and Galperin, 1996), over weighted determinizations.

The policy's best moves are the candidates, and all are rolled out in the same determinizations.
As in successive halving, weak candidates drop out early, but we drop just those that trail the
policy's own move. That move stands unless another beats it by a margin.

The opponents may not play as the policy does. So the weights are an even mixture of two beliefs:
one infers from all the others' moves, and the other from the partner's alone.

Only the endgame adds perfect-information Monte Carlo (Ginsberg, 2001), which solves each
determinization with all hands open. Real players see only their own hands, so that result gets
only a fifth of the weight, and the rollout gets the rest.

A game's value is 1 for a win and 0 for a loss. For score, its distance from a half doubles each
time that the stake does.
"""

import zlib

import numpy as np

from card_agents.games.dou_dizhu.scorer import WholeMoveScorer
from card_agents.kit.advice import beside_own_move
from card_agents.players.policy import Weights
from card_envs.core.state import take_states
from card_envs.dou_dizhu import DouDizhu

from .determinization import Determinizer
from .inference import importance_weights
from .rollouts import make_moves, roll_out
from .solvers import new_transposition_table, solve

# These constants are heuristic, and no script fits them.
# The cards left in all hands at which the search and the endgame begin. Earlier in a game,
# determinizations are too inaccurate to help.
_SEARCH_FROM, _ENDGAME_FROM = 42, 18
_SOLVER_WEIGHT = 0.2  # the exact result's share of an endgame's value; the rollout has the rest
_CANDIDATES, _ENDGAME_CANDIDATES = 5, 12
_LEAST_LOG_RATIO = -16  # before the endgame, moves that the policy rates lower are no candidates
# The setting `nodes`, divided by each of these, is the number of determinizations that are used to
# screen for a game already decided, that are sampled and weighted, and that each belief
# has rolled out.
_SCREEN_COST, _SAMPLE_COST, _ROLLOUT_COST = 400, 4, 90
_LEAST_WEIGHT = 0.01  # relative to the heaviest; a lighter determinization is not rolled out
# To replace the policy's move, a candidate's value must be higher by the sum of these three.
_MARGIN = 0.03
_PRIOR_MARGIN = 0.01  # for each unit by which its log probability is lower
_NOISE_MARGIN = 0.5  # divided by the effective sample size
_ROUNDING = 1e-9


class MonteCarloSearch:
    def __init__(
        self,
        game: DouDizhu,
        determinizer: Determinizer,
        history: list[int],
        policy: WholeMoveScorer,
        beliefs: Weights,
        nodes: int,
    ) -> None:
        self.determinizer, self.history, self.nodes = determinizer, history, nodes
        self.game, self.policy, self.beliefs = game, policy, beliefs
        # Unlike `default_rng`, it gives the same numbers in every version of NumPy.
        self.rng = np.random.RandomState(zlib.crc32(determinizer.observation.tobytes()))

    def best(self, actions: np.ndarray, log_ratios: np.ndarray) -> int:
        """The row of the move to play. `log_ratios` are log π(move) / π(first move), descending."""
        is_endgame = self.determinizer.cards_left <= _ENDGAME_FROM
        if is_endgame:
            rows = np.arange(min(len(actions), _ENDGAME_CANDIDATES))
        else:
            rows = np.flatnonzero(log_ratios[:_CANDIDATES] > _LEAST_LOG_RATIO)
        if len(rows) == 1 or self.determinizer.cards_left > _SEARCH_FROM:
            return 0
        if not is_endgame:  # a small sample screens out positions that are clearly won or lost
            wins, values = self._play_out(self._sample(_SCREEN_COST)[0], actions[rows])
            if (wins[0].all() or not wins.any()) and (values[0] >= values).all():
                return 0
        samples, weights, inverse_ess = self._weighted_sample()
        totals = np.zeros(len(actions))
        for part in np.array_split(np.arange(len(samples)), [1 + len(samples) // 3]):
            if len(part) and len(rows) > 1:
                _, values = self._play_out(take_states(samples, part), actions[rows], is_endgame)
                totals[rows] += values @ weights[part]
                rows = rows[totals[rows] >= totals[0] - _ROUNDING]
        margins = _NOISE_MARGIN * inverse_ess + _MARGIN - _PRIOR_MARGIN * log_ratios
        gains = totals - totals[0] - margins
        gains[0] = 0
        return int(rows[gains[rows].argmax()])

    def win_probability(self, actions: np.ndarray) -> float:
        """For one move, from a new sample: the sample that chose the move would be biased."""
        self.rng = np.random.RandomState(self.rng.randint(2**31))
        samples, counts = self._sample(self.determinizer.cards_left)
        return float(self._play_out(samples, actions[None])[0][0] @ counts / counts.sum())

    def expected_rewards(self, actions: np.ndarray, own: int, bid: int) -> np.ndarray:
        """For each move, if the policy plays on in all seats.

        `own` is the row of the search's move, and `bid` is the highest so far.
        """
        samples, weights, inverse_ess = self._weighted_sample()
        samples["bid"], samples["pays_score"] = bid, self.game.reward == "score"
        roll_out(games := self._after(samples, actions), self.policy)
        rewards = games["rewards"][:, samples["seat"][0]].reshape(len(actions), -1)
        return beside_own_move(rewards, own, weights, inverse_ess)

    def _sample(self, cost: int) -> tuple[np.ndarray, np.ndarray]:
        return self.determinizer.sample(1 + self.nodes // cost, self.rng, self.beliefs)

    def _weighted_sample(self) -> tuple[np.ndarray, np.ndarray, float]:
        """Determinizations, heaviest first; normalized weights; 1 / the effective sample size."""
        samples, counts = self._sample(_SAMPLE_COST)
        shuffled, most = self.rng.permutation(len(samples)), 1 + self.nodes // _ROLLOUT_COST
        samples, counts = take_states(samples, shuffled), counts[shuffled]
        others, landlord = {1, 2}, int(samples["landlord"][0])
        mixture = np.zeros(len(samples))
        for seats in (others, others - {landlord} if landlord else set()):
            rows, weights = importance_weights(
                samples, counts, self.history, self.policy, most, seats
            )
            kept = np.flatnonzero(weights[:most] >= _LEAST_WEIGHT * weights[0])
            mixture[rows[kept]] += weights[kept] / weights[kept].sum() / 2
        rows = np.argsort(-mixture, kind="stable")[: np.count_nonzero(mixture)]
        weights = mixture[rows]
        return take_states(samples, rows), weights, weights @ (weights / counts[rows])

    def _after(self, samples: np.ndarray, actions: np.ndarray) -> np.ndarray:
        games = take_states(samples, np.tile(np.arange(len(samples)), len(actions)))
        games["bidding"] = self.game.bidding  # only such a game pays for a spring
        make_moves(games, np.arange(len(games)), actions.repeat(len(samples), axis=0))
        return games

    def _play_out(
        self, samples: np.ndarray, actions: np.ndarray, solves: bool = False
    ) -> tuple[np.ndarray, np.ndarray]:
        """By move and determinization: from 0 for a loss to 1 for a win, and the game's value."""
        games = self._after(samples, actions)
        seat, solver_weight = samples["seat"][0], _SOLVER_WEIGHT * solves
        landlord_wins = np.zeros(len(games), bool)
        if solves:
            solve(games, new_transposition_table(), landlord_wins)
        wins = solver_weight * (landlord_wins == (games["landlord"] == seat))
        roll_out(games, self.policy)
        wins += (1 - solver_weight) * games["won"][:, seat]
        doublings = (games["doublings"] - samples["doublings"][0]) * (self.game.reward == "score")
        values = wins + (wins - 0.5) * (2.0**doublings - 1)
        return wins.reshape(len(actions), -1), values.reshape(len(actions), -1)
