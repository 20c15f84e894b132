"""Whole moves and hidden hands for a batch of games, for learners that score each legal move."""

import sys
from typing import Any, NamedTuple

import numpy as np
from gymnasium.vector import VectorEnv

from card_envs.core.checks import BadInput
from card_envs.core.structs import Array
from card_envs.jit import compiled
from card_envs.jit.arrays import contiguous, count_up, is_tensor, parts_of, starts_of, zeros_beside
from card_envs.jit.rows import for_rows

from . import DouDizhu
from .actions import ACTIONS, FIRST_KICKER, KICKER_COPIES, MAIN_CARDS, MOST_KICKERS, NOTHING
from .counts import RANKS, count, one
from .legal import TurnState, first_move, is_possible, next_action, next_move
from .observation import HAND, LAYOUT, TO_ACT, read_turn
from .rules import SEATS

__all__ = ["LONGEST_MOVE", "WholeMoves", "all_hands", "whole_moves"]

LONGEST_MOVE = 1 + MOST_KICKERS
_INVALID = -1


class WholeMoves(NamedTuple):
    """The legal moves of a batch, end to end: game `i` has rows `starts[i]` to `starts[i + 1]`.

    It holds arrays, or tensors on the device of the observations that it was made of.
    """

    starts: Any
    actions: Any
    """For each move, the actions that play or complete it, padded to six with -1."""
    cards: Any
    """For each move, its 15 counts from the 3 to the big joker."""

    @property
    def counts(self) -> Any:
        """How many moves each game has."""
        return self.starts[1:] - self.starts[:-1]

    @property
    def games(self) -> Any:
        """The game of each move."""
        return parts_of(self.counts, len(self.actions))

    def of(self, games: Any) -> "WholeMoves":
        """The moves of these games alone, given as indices or as a boolean mask."""
        firsts, counts = self.starts[:-1][games], self.counts[games]
        starts = starts_of(counts)
        total = int(starts[-1])
        rows = count_up(starts, total) + (firsts - starts[:-1])[parts_of(counts, total)]
        return WholeMoves(starts, self.actions[rows], self.cards[rows])

    def best(self, scores: Any) -> Any:
        """The row of each game's highest score, or -1 for a game without moves."""
        if is_tensor(self.starts):
            scores = sys.modules["torch"].as_tensor(scores, device=self.starts.device)
        else:
            scores = np.asarray(scores)
        scores = contiguous(scores, np.float64)
        if scores.shape != (len(self.actions),):
            raise BadInput(
                f"scores must be one number for each of the {len(self.actions)} moves, "
                f"not an array of shape {tuple(scores.shape)}"
            )
        if (scores != scores).any():
            raise BadInput("scores must be numbers, and some are NaN")
        best = zeros_beside(scores, len(self.starts) - 1, np.int64)
        for_rows(_find_best, len(best), self.starts, scores, best)
        return best


def whole_moves(observations: Any) -> WholeMoves:
    """The legal whole moves for each observation; in mid-move, those that complete the move.

    A finished game has none, and neither has a seat that is not to act.
    """
    batch = contiguous(observations, np.float32)
    if batch.ndim != 2 or batch.shape[1] != LAYOUT.size:
        raise BadInput(
            f"Dou Dizhu observations have the shape (games, {LAYOUT.size}), "
            f"not {tuple(batch.shape)}"
        )
    counts = zeros_beside(batch, len(batch), np.int64)
    for_rows(_count_moves, len(batch), batch, counts)
    if (counts == _INVALID).any():
        raise BadInput(
            f"observation {counts.tolist().index(_INVALID)} shows no turn of Dou Dizhu; "
            "pass it as the env gave it, neither normalized nor with NaNs"
        )
    starts = starts_of(counts)
    total, kind = int(starts[-1]), np.int64 if is_tensor(batch) else np.int16  # torch's indices
    actions = zeros_beside(batch, (total, LONGEST_MOVE), kind)
    cards = zeros_beside(batch, (total, RANKS), np.int8)
    for_rows(_list_moves, len(batch), batch, starts, actions, cards)
    return WholeMoves(starts, actions, cards)


def all_hands(envs: Any) -> Any:
    """Every hand of a native vector env, as counts by game, seat and rank.

    This shows hidden cards. It is for a critic in training, never for a policy.
    """
    native: Any = getattr(envs, "unwrapped", None)
    batch: Any = getattr(native, "batch", None) if isinstance(native, VectorEnv) else None
    if not isinstance(getattr(batch, "game", None), DouDizhu):
        raise BadInput(
            "all_hands takes a Dou Dizhu env from gymnasium.make_vec, in its default mode"
        )
    states = native.states()
    hands = zeros_beside(states, (native.num_envs, SEATS, RANKS), np.int8)
    for_rows(_count_hands, len(hands), states, hands)
    return hands


@compiled
def _count_hands(game: int, states: Array, hands: Array) -> None:
    for seat in range(SEATS):
        for rank in range(RANKS):
            hands[game, seat, rank] = count(states[game].hands[seat], rank)


@compiled
def _count_moves(game: int, observations: Array, counts: Array) -> None:
    observation, valid = observations[game], True
    for place in range(len(observation)):
        valid &= (observation[place] >= 0) & (observation[place] <= 1)
    for place in range(HAND, HAND + RANKS):
        valid = valid and 4 * observation[place] == int(4 * observation[place])
    if valid and not observation[TO_ACT]:
        return
    if not (valid and observation[TO_ACT] == 1 and is_possible(read_turn(observation))):
        counts[game] = _INVALID
        return
    turn = read_turn(observation)
    opening, kickers = first_move(turn)
    while opening < ACTIONS:
        counts[game] += 1
        opening, kickers = next_move(turn, opening, kickers)


@compiled
def _write_move(
    turn: TurnState, opening: int, kickers: int, actions: np.ndarray, cards: np.ndarray
) -> None:
    for rank in range(RANKS):
        cards[rank] = count(MAIN_CARDS[opening] + kickers, rank)
    for step in range(LONGEST_MOVE):
        if turn.main == opening and turn.kickers == kickers:
            actions[step] = NOTHING
            continue
        actions[step] = next_action(turn, opening, kickers)
        chosen = turn.kickers
        if turn.main != NOTHING:
            chosen += KICKER_COPIES[opening] * one(actions[step] - FIRST_KICKER)
        turn = TurnState(turn.hand, turn.to_beat, opening, chosen)


@compiled
def _list_moves(
    game: int, observations: Array, starts: Array, actions: Array, cards: Array
) -> None:
    if starts[game] == starts[game + 1]:
        return
    turn = read_turn(observations[game])
    opening, kickers = first_move(turn)
    for row in range(starts[game], starts[game + 1]):
        _write_move(turn, opening, kickers, actions[row], cards[row])
        opening, kickers = next_move(turn, opening, kickers)


@compiled
def _find_best(game: int, starts: Array, scores: Array, best: Array) -> None:
    best[game] = -1
    for row in range(starts[game], starts[game + 1]):
        if best[game] < 0 or scores[row] > scores[best[game]]:
            best[game] = row
