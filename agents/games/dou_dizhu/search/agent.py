"""The player who tries the network's best moves against guesses of the unseen cards."""

import copy
import zlib
from typing import Any, NamedTuple

import numpy as np

from card_agents.agent import Agent
from card_agents.catalog import agent_named
from card_agents.games.dou_dizhu.scorer import Bidder, card_player, in_bidding
from card_envs.core.checks import Misfit, check_whole
from card_envs.core.game import Game
from card_envs.core.state import take_states
from card_envs.dou_dizhu.actions import NOTHING
from card_envs.dou_dizhu.batch import WholeMoves, whole_moves

from .guessing import ONES, Guesser, likelihoods, thin_out
from .playing_on import make_moves, play_on
from .solving import first_sure_move, new_memory, solve

_MOST_NODES = 10**7
_RIVALS = 4  # the most moves that are tried
_LEAST_ODDS = 0.01  # of a rival, over those of the network's own choice
_TRUST = 0.015  # the chance of a win that a factor of e in those odds is worth
_ENDGAME = 18  # cards in all hands
_SOLVED_SHARE = 0.5  # real players do not see each other's hands, so the played games count too
_DEALT_FOR_EACH = 4  # guesses, for each that is kept
_NODES_TO_WEIGH, _NODES_A_CARD = 2, 0.5  # what a guess costs, and a game played out
_RIVAL_MOVES_IN_A_PROOF = 5000


class Trial(NamedTuple):
    """For each move that was tried, its chance of a win by each of the two ways."""

    played: np.ndarray
    solved: np.ndarray | None

    @property
    def chances(self) -> np.ndarray:
        if self.solved is None:
            return self.played
        return (1 - _SOLVED_SHARE) * self.played + _SOLVED_SHARE * self.solved


class SearchAgent(Agent):
    """It plays for the win. `nodes` is about the most positions that it looks at for a move."""

    slow = True

    def __init__(self, game: Game, seed: int | None = None, nodes: int = 20_000) -> None:
        super().__init__(game, seed)
        self.nodes = check_whole("nodes", nodes, 1, _MOST_NODES)
        self.network = agent_named("trained", game)
        self._quick = card_player("trained-v0")
        if isinstance(self.network, Bidder):
            self._quick = copy.copy(self.network)
            self._quick.player = "trained-v0"

    def check_fit(self, game: Game, seat: int | None) -> None:
        if game.variant != self.game.variant:
            raise Misfit(f"this agent was made for {self.game.variant}, not {game.variant}")

    def choose(self, observations: np.ndarray, masks: np.ndarray) -> np.ndarray:
        actions = self.network.choose(observations, masks)
        open_rows = ~in_bidding(observations) & (np.count_nonzero(masks, axis=1) > 1)
        for row in np.flatnonzero(open_rows & ~masks.all(axis=1)):
            moves, odds = self._by_rank(observations[row], masks[row])
            actions[row] = moves.actions[self._best(observations[row], moves, odds)[0], 0]
        return actions

    def win_chance(self, observation: Any, action_mask: Any) -> float:
        (seen,), (mask,) = self.as_batch(observation, action_mask)
        moves, odds = self._by_rank(seen, mask)
        best, chance = (0, None) if in_bidding(seen[None])[0] else self._best(seen, moves, odds)
        if chance is None:
            chance = self.try_moves(seen, moves.actions[best : best + 1]).played[0]
        return float(chance)

    def _by_rank(self, seen: np.ndarray, mask: np.ndarray) -> tuple[WholeMoves, np.ndarray]:
        """The moves that the mask allows, best first, and their log odds to the best."""
        moves = whole_moves(seen[None])
        scores = self.network.score(seen[None], moves)
        order = np.argsort(-scores, kind="stable")
        order = order[mask[moves.actions[order, 0]] != 0]
        ranked = WholeMoves(np.array([0, len(order)]), moves.actions[order], moves.cards[order])
        return ranked, scores[order] - scores[order[0]]

    def _best(
        self, seen: np.ndarray, moves: WholeMoves, odds: np.ndarray
    ) -> tuple[int, float | None]:
        """A row of `moves`, and its chance of a win if that was worked out."""
        if (sure := sure_move(seen, moves)) != NOTHING:
            return sure, 1.0
        count = int(np.count_nonzero(odds[:_RIVALS] > np.log(_LEAST_ODDS)))
        if Guesser(seen).cards_left <= _ENDGAME:
            count = len(odds)
        if count < 2:
            return 0, None
        trial = self.try_moves(seen, moves.actions[:count])
        best = int(np.argmax(trial.chances + _TRUST * odds[:count]))
        return best, trial.played[best]

    def try_moves(self, seen: np.ndarray, actions: np.ndarray) -> Trial:
        """All are tried against the same guesses."""
        guesser = Guesser(seen)
        each = _DEALT_FOR_EACH * _NODES_TO_WEIGH + _NODES_A_CARD * guesser.cards_left * len(actions)
        count = max(int(self.nodes / each), 1)
        # Unlike `default_rng`, it is the same in every NumPy.
        rng = np.random.RandomState(zlib.crc32(seen.tobytes()))
        deals, times = guesser.deal(_DEALT_FOR_EACH * count, rng)
        kept, shares = thin_out(times * likelihoods(deals, card_player("trained-v0")), count)
        games, seat = take_states(deals, np.tile(kept, len(actions))), deals["seat"][0]
        make_moves(games, np.arange(len(games)), actions.repeat(len(kept), axis=0))
        solved = None
        if guesser.cards_left <= _ENDGAME:
            landlord_wins = np.empty(len(games), bool)
            solve(games, new_memory(), landlord_wins)
            solved = (landlord_wins == (games["landlord"] == seat)).reshape(-1, len(kept)) @ shares
        play_on(games, self._quick)
        return Trial(games["won"][:, seat].reshape(-1, len(kept)) @ shares, solved)


def sure_move(seen: np.ndarray, moves: WholeMoves) -> int:
    """The first row of `moves` that wins however the unseen cards lie, or NOTHING."""
    guesser = Guesser(seen)
    state, cards = guesser.deal(1, np.random.RandomState(0))[0], moves.cards @ ONES
    main = int(state["main"][0])
    openings = moves.actions[:, 0].astype(int) if main == NOTHING else np.full(len(cards), main)
    if len(going_out := np.flatnonzero(cards == state["hands"][0, 0])):
        return int(going_out[0])
    # First the wins in which no rival plays again, which need no limit.
    for budget in (0, _RIVAL_MOVES_IN_A_PROOF):
        arguments = guesser.known, openings, cards, new_memory(), np.array([budget])
        if (sure := first_sure_move(state[0], *arguments)) != NOTHING:
            return sure
    return NOTHING
