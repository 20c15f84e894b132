"""Batched rollouts: the policy plays many states to their ends, without an env around them.

Each seat acts on its own observation alone. The network is evaluated once for each distinct
observation, and not at all for an obvious move.
"""

from collections.abc import Iterator

import numpy as np

from card_agents.games.dou_dizhu.going_out import move_going_out
from card_agents.games.dou_dizhu.scorer import WholeMoveScorer
from card_envs.core.structs import Array
from card_envs.dou_dizhu import rules
from card_envs.dou_dizhu.actions import ACTIONS, NOTHING
from card_envs.dou_dizhu.batch import whole_moves
from card_envs.dou_dizhu.legal import first_move, next_action, next_move
from card_envs.dou_dizhu.observation import LAYOUT, observe
from card_envs.dou_dizhu.rules import DouDizhuState, turn_of
from card_envs.jit import compiled
from card_envs.jit.rows import for_rows

_KEY_FIELDS = ("seat", "to_beat", "bottom", "bids", "played", "latest")
# Random odd factors, which hash those fields and the hand into a key for the observation.
_FACTORS = np.random.RandomState(0).randint(2**62, size=16, dtype=np.int64) | 1


@compiled
def _obvious_action(state: DouDizhuState) -> int:
    """The next action of the only legal move, or of one that empties the hand; else NOTHING."""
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
def _observe_row(place: int, states: Array, rows: Array, observations: Array) -> None:
    state = states[rows[place]]
    observe(state, state.seat, observations[place])


def observations_of(states: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """The observation of the seat to act, in each of these rows."""
    observations = np.zeros((len(rows), LAYOUT.size), np.float32)
    for_rows(_observe_row, len(rows), states, rows, observations)
    return observations


def make_moves(states: np.ndarray, rows: np.ndarray, actions: np.ndarray) -> None:
    """Play a whole move in each of these rows, and then all obvious moves that follow."""
    for_rows(_play_row, len(rows), states, rows, actions)


def decisions(
    states: np.ndarray, policy: WholeMoveScorer
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Roll the states out. Before each move, yield (rows, observations) without duplicates."""
    while len(rows := np.flatnonzero(~states["over"])):
        keys = states["hands"][rows, states["seat"][rows]] * _FACTORS[0]
        keys += np.column_stack([states[name][rows] for name in _KEY_FIELDS]) @ _FACTORS[1:]
        _, firsts, inverse = np.unique(keys, return_index=True, return_inverse=True)
        observations = observations_of(states, rows[firsts])
        yield rows[firsts], observations
        moves = whole_moves(observations)
        best = moves.best(policy.score(observations, moves))
        make_moves(states, rows, moves.actions[best[inverse]])


def roll_out(states: np.ndarray, policy: WholeMoveScorer) -> None:
    for _ in decisions(states, policy):
        pass
