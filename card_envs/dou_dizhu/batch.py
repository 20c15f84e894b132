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
from .actions import (
    ACTIONS,
    FIRST_BID,
    FIRST_KICKER,
    KICKER_COPIES,
    KICKERS,
    MAIN_CARDS,
    MOST_KICKERS,
    NOTHING,
)
from .counts import RANKS, count, one
from .legal import (
    TurnState,
    first_move,
    is_possible,
    kicker_choices,
    kickers_missing,
    next_action,
    next_move,
)
from .observation import HAND, LAYOUT, TO_ACT, read_turn
from .rules import SEATS, is_legal, turn_of

__all__ = ["LONGEST_MOVE", "WholeMoves", "all_hands", "move_history", "play_moves", "whole_moves"]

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
    states = _native(envs, "all_hands").states()
    hands = zeros_beside(states, (envs.num_envs, SEATS, RANKS), np.int8)
    for_rows(_count_hands, len(hands), states, hands)
    return hands


def play_moves(envs: Any, actions: Any) -> tuple[Any, ...]:
    """Play a whole move in each game, given as a row of `WholeMoves.actions`, as one `step`.

    A finished game ignores its row.
    """
    native, count = _native(envs, "play_moves"), envs.num_envs
    states = native.states()
    moves = _integers_beside(states, actions, "actions")
    if moves.shape != (count, LONGEST_MOVE):
        raise BadInput(
            f"actions must be a row of `WholeMoves.actions` for each game, and so have the shape "
            f"({count}, {LONGEST_MOVE}), not {tuple(moves.shape)}"
        )
    ends, begun = zeros_beside(states, (3, count), np.int64), moves * 0 + NOTHING
    for_rows(_split_move, count, states, moves, begun, ends)
    firsts, lasts, is_wrong = ends
    if is_wrong.any():
        game = is_wrong.tolist().index(1)
        raise BadInput(f"game {game}: the actions {moves[game].tolist()} are no whole move there")
    native.begin_moves(firsts, begun)
    return envs.step(lasts)


def move_history(history: Any) -> Any:
    """The whole moves in a history of N actions, as N rows of 15 counts with the latest last.

    A pass has zeros, and so have the unused rows at the start. Bids are left out, and so is a move
    that is half chosen or that began before the history does.
    """
    history = _integers_beside(history, history, "a history")
    if history.ndim not in (2, 3) or history.shape[-1] != 2 or not history.shape[-2]:
        raise BadInput(f"a history has the shape (games ×) N × 2, not {tuple(history.shape)}")
    games = history.reshape(-1, *history.shape[-2:])
    if ((games < NOTHING) | (games >= ACTIONS)).any():
        raise BadInput(f"a history of Dou Dizhu has actions from 0 to {ACTIONS - 1}, or -1")
    moves = zeros_beside(games, (*games.shape[:2], RANKS), np.int8)
    for_rows(_count_history, len(games), games, moves)
    return moves.reshape(*history.shape[:-1], RANKS)


def _native(envs: Any, function: str) -> Any:
    native: Any = getattr(envs, "unwrapped", None)
    batch: Any = getattr(native, "batch", None) if isinstance(native, VectorEnv) else None
    if not isinstance(getattr(batch, "game", None), DouDizhu):
        raise BadInput(
            f"{function} takes a Dou Dizhu env from gymnasium.make_vec, in its default mode"
        )
    return native


def _integers_beside(other: Any, values: Any, name: str) -> Any:
    """An int64 array, or a tensor if `other` is on a device."""
    values = values if is_tensor(values) else np.asarray(values)
    if "int" not in str(values.dtype):
        raise BadInput(f"{name} must be integers, not {values.dtype}")
    if is_tensor(beside := zeros_beside(other, 0, np.int64)):
        return sys.modules["torch"].as_tensor(values, device=beside.device).long().contiguous()
    return contiguous(np.asarray(values), np.int64)


@compiled
def _split_move(game: int, states: Array, moves: Array, begun: Array, ends: Array) -> None:
    """`begun` gets all actions but the last. `ends` gets the first, the last, and 1 for a fault.

    An illegal first action is no fault, but is left for the env to judge.
    """
    state, move = states[game], moves[game]
    if state.over:
        return
    ends[0, game] = ends[1, game] = move[0]
    if not (0 <= move[0] < ACTIONS and is_legal(state, move[0])):
        return
    hand, _, main, kickers = turn_of(state)
    for step, action in enumerate(move):
        if main == NOTHING:
            main = action
        elif not kickers_missing(main, kickers):
            ends[2, game] |= action != NOTHING
        elif FIRST_KICKER <= action < FIRST_BID and count(
            kicker_choices(hand, main, kickers), action - FIRST_KICKER
        ):
            kickers += KICKER_COPIES[main] * one(action - FIRST_KICKER)
            begun[game, step], ends[1, game] = move[step - 1] if step else NOTHING, action
        else:
            ends[2, game] = 1


@compiled
def _count_history(game: int, histories: Array, moves: Array) -> None:
    row, kickers, chosen = moves.shape[1], 0, 0
    for age in range(histories.shape[1]):
        action = histories[game, histories.shape[1] - 1 - age, 1]
        if FIRST_KICKER <= action < FIRST_BID:
            kickers += one(action - FIRST_KICKER) if chosen < MOST_KICKERS else 0
            chosen += 1
        elif 0 <= action < FIRST_KICKER:
            if chosen == KICKERS[action]:
                row, cards = row - 1, MAIN_CARDS[action] + KICKER_COPIES[action] * kickers
                for rank in range(RANKS):
                    moves[game, row, rank] = count(cards, rank)
            kickers = chosen = 0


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
