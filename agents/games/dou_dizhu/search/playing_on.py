"""Lets a network play many games to their ends, straight on their states."""

from collections.abc import Iterator

import numpy as np

from card_agents.games.dou_dizhu.going_out import move_going_out
from card_agents.games.dou_dizhu.scorer import WholeMoveScorer
from card_envs.core.records import Array
from card_envs.dou_dizhu import rules
from card_envs.dou_dizhu.actions import ACTIONS, NOTHING
from card_envs.dou_dizhu.batch import whole_moves
from card_envs.dou_dizhu.legal import first_move, next_action, next_move
from card_envs.dou_dizhu.observation import LAYOUT, observe
from card_envs.dou_dizhu.rules import DouDizhuState, turn_of
from card_envs.jit import compiled
from card_envs.jit.rows import for_rows

_IN_SIGHT = ("seat", "to_beat", "bottom", "bids", "played", "latest")
# They hash that and the hand, so that the games in which a seat sees the same share one answer.
_MIXERS = np.random.RandomState(0).randint(2**62, size=16, dtype=np.int64) | 1


@compiled
def _obvious_action(state: DouDizhuState) -> int:
    """Toward the only move, or the one that goes out. Otherwise NOTHING."""
    turn = turn_of(state)
    opening, kickers = move_going_out(turn)
    if opening == ACTIONS:
        opening, kickers = first_move(turn)
        if next_move(turn, opening, kickers)[0] < ACTIONS:
            return NOTHING
    return next_action(turn, opening, kickers)


@compiled
def _play_row(place: int, states: Array, rows: Array, moves: Array) -> None:
    state, played = states[rows[place]], 0
    while not state.over:
        action = moves[place, played] if played < moves.shape[1] else NOTHING
        played += 1
        if action == NOTHING:
            action = _obvious_action(state)
        if action == NOTHING:
            return
        rules.apply(state, action)


@compiled
def _observe_row(place: int, states: Array, rows: Array, seen: Array) -> None:
    state = states[rows[place]]
    observe(state, state.seat, seen[place])


def observations_of(states: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Those of the seats to act."""
    seen = np.zeros((len(rows), LAYOUT.size), np.float32)
    for_rows(_observe_row, len(rows), states, rows, seen)
    return seen


def make_moves(states: np.ndarray, rows: np.ndarray, actions: np.ndarray) -> None:
    """A whole move in each of these games, and then all that leave no choice."""
    for_rows(_play_row, len(rows), states, rows, actions)


def decisions(
    states: np.ndarray, player: WholeMoveScorer
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Before each round of moves, the rows whose observations differ, and those observations."""
    while len(rows := np.flatnonzero(~states["over"])):
        views = states["hands"][rows, states["seat"][rows]] * _MIXERS[0]
        views += np.column_stack([states[name][rows] for name in _IN_SIGHT]) @ _MIXERS[1:]
        _, firsts, alike = np.unique(views, return_index=True, return_inverse=True)
        seen = observations_of(states, rows[firsts])
        yield rows[firsts], seen
        moves = whole_moves(seen)
        make_moves(states, rows, moves.actions[moves.best(player.score(seen, moves))[alike]])


def play_on(states: np.ndarray, player: WholeMoveScorer) -> None:
    """Each seat goes by its own observation."""
    for _ in decisions(states, player):
        pass
