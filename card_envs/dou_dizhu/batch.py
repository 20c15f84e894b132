"""Whole moves and hidden hands for a batch of games, for learners that score each legal move."""

from typing import Any, NamedTuple

import numpy as np
from gymnasium.vector import VectorEnv

from card_envs.core.checks import BadInput
from card_envs.jit import allocating, compiled

from . import DouDizhu
from .actions import ACTIONS, FIRST_KICKER, KICKER_COPIES, MAIN_CARDS, MOST_KICKERS, NOTHING
from .counts import BITS, FIELD, RANKS, count, one
from .legal import Turn, first_move, is_possible, next_action, next_move
from .observation import HAND, LAYOUT, TO_ACT, read_turn

__all__ = ["LONGEST_MOVE", "WholeMoves", "all_hands", "whole_moves"]

LONGEST_MOVE = 1 + MOST_KICKERS


class WholeMoves(NamedTuple):
    """The legal moves of a batch, end to end: game `i` has rows `starts[i]` to `starts[i + 1]`."""

    starts: np.ndarray
    actions: np.ndarray
    """For each move, the actions that play or complete it, padded to six with -1."""
    cards: np.ndarray
    """For each move, its 15 counts from the 3 to the big joker."""

    @property
    def counts(self) -> np.ndarray:
        """How many moves each game has."""
        return np.diff(self.starts)

    @property
    def games(self) -> np.ndarray:
        """The game of each move."""
        return np.repeat(np.arange(len(self.starts) - 1), self.counts)

    def of(self, games: np.ndarray) -> "WholeMoves":
        """The moves of these games alone, given as indices or as a boolean mask."""
        firsts, counts = self.starts[:-1][games], self.counts[games]
        starts = np.concatenate(([0], np.cumsum(counts)))
        rows = np.arange(starts[-1]) + np.repeat(firsts - starts[:-1], counts)
        return WholeMoves(starts, self.actions.take(rows, axis=0), self.cards.take(rows, axis=0))

    def best(self, scores: Any) -> np.ndarray:
        """The row of each game's highest score, or -1 for a game without moves."""
        scores = np.asarray(scores, np.float64)
        if scores.shape != (self.starts[-1],):
            raise BadInput(
                f"scores must be one number for each of the {self.starts[-1]} moves, "
                f"not an array of shape {scores.shape}"
            )
        if np.isnan(scores).any():
            raise BadInput("scores must be numbers, and some are NaN")
        return _best_rows(self.starts, scores)


def whole_moves(observations: Any) -> WholeMoves:
    """The legal whole moves for each observation; in mid-move, those that complete the move.

    A finished game has none, and neither has a seat that is not to act.
    """
    batch = np.require(observations, np.float32, ("C", "W"))
    if batch.ndim != 2 or batch.shape[1] != LAYOUT.size:
        raise BadInput(
            f"Dou Dizhu observations have the shape (games, {LAYOUT.size}), not {batch.shape}"
        )
    if (row := _first_unsound(batch)) >= 0:
        raise BadInput(
            f"observation {row} shows no turn of Dou Dizhu; pass it as the env gave it, "
            "neither normalized nor with NaNs"
        )
    return WholeMoves(*_list_moves(batch))


def all_hands(envs: Any) -> np.ndarray:
    """Every hand of a native vector env, as counts by game, seat and rank.

    This shows hidden cards. It is for a critic in training, never for a policy.
    """
    native = getattr(envs, "unwrapped", None)
    batch: Any = getattr(native, "batch", None) if isinstance(native, VectorEnv) else None
    if not isinstance(getattr(batch, "game", None), DouDizhu):
        raise BadInput(
            "all_hands takes a Dou Dizhu env from gymnasium.make_vec, in its default mode"
        )
    hands = batch.states()["hands"]
    return (hands[..., None] >> BITS * np.arange(RANKS) & FIELD).astype(np.int8)


@compiled
def _first_unsound(observations: np.ndarray) -> int:
    for game in range(len(observations)):
        seen, sound = observations[game], True
        for place in range(len(seen)):
            sound &= (seen[place] >= 0) & (seen[place] <= 1)
        for place in range(HAND, HAND + RANKS):
            sound &= 4 * seen[place] == np.floor(4 * seen[place])
        if not sound or (seen[TO_ACT] and not (seen[TO_ACT] == 1 and is_possible(read_turn(seen)))):
            return game
    return -1


@compiled
def _write_move(
    turn: Turn, opening: int, kickers: int, actions: np.ndarray, cards: np.ndarray
) -> None:
    for rank in range(RANKS):
        cards[rank] = count(MAIN_CARDS[opening] + kickers, rank)
    for step in range(LONGEST_MOVE):
        if turn.main == opening and turn.kickers == kickers:
            actions[step] = NOTHING
            continue
        actions[step] = next_action(turn, opening, kickers)
        chosen = (
            0
            if turn.main == NOTHING
            else KICKER_COPIES[opening] * one(actions[step] - FIRST_KICKER)
        )
        turn = Turn(turn.hand, turn.to_beat, opening, turn.kickers + chosen)


@allocating
def _list_moves(observations: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    starts = np.zeros(len(observations) + 1, np.int64)
    found = []
    for game in range(len(observations)):
        turn = read_turn(observations[game])
        if observations[game, TO_ACT]:
            opening, kickers = first_move(turn)
            while opening < ACTIONS:
                found.append((turn, opening, kickers))
                opening, kickers = next_move(turn, opening, kickers)
        starts[game + 1] = len(found)
    actions = np.empty((len(found), LONGEST_MOVE), np.int16)
    cards = np.empty((len(found), RANKS), np.int8)
    for row, (turn, opening, kickers) in enumerate(found):
        _write_move(turn, opening, kickers, actions[row], cards[row])
    return starts, actions, cards


@allocating
def _best_rows(starts: np.ndarray, scores: np.ndarray) -> np.ndarray:
    best = np.full(len(starts) - 1, -1)
    for game in range(len(best)):
        for row in range(starts[game], starts[game + 1]):
            if best[game] < 0 or scores[row] > scores[best[game]]:
                best[game] = row
    return best
