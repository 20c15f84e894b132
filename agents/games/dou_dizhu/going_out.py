"""Finds the move that empties a hand and so wins at once, which a network can fail to prefer."""

import numpy as np

from card_envs.dou_dizhu.actions import ACTIONS, MAIN_CARDS, NOTHING
from card_envs.dou_dizhu.legal import TurnState, first_move, is_possible, next_action, next_move
from card_envs.dou_dizhu.observation import read_turn
from card_envs.jit import compiled, int64
from card_envs.jit.rows import for_rows


@compiled
def move_going_out(turn: TurnState) -> tuple[int, int]:
    """The opening and kickers of that move. The opening is ACTIONS if there is none."""
    opening, kickers = first_move(turn)
    while opening < ACTIONS and MAIN_CARDS[opening] + kickers != turn.hand:
        opening, kickers = next_move(turn, opening, kickers)
    return opening, kickers


@compiled
def main_part(cards: int) -> int:
    """The main part of the move that these cards make, or NOTHING for a pass."""
    opening, _ = move_going_out(TurnState(cards, int64(NOTHING), int64(NOTHING), 0))
    return opening if opening < ACTIONS else NOTHING


@compiled
def _find_action(row: int, observations: np.ndarray, actions: np.ndarray) -> None:
    turn = read_turn(observations[row])
    if is_possible(turn):
        opening, kickers = move_going_out(turn)
        if opening < ACTIONS:
            actions[row] = next_action(turn, opening, kickers)


def actions_going_out(observations: np.ndarray) -> np.ndarray:
    actions = np.full(len(observations), NOTHING, np.int64)
    for_rows(_find_action, len(actions), observations, actions)
    return actions
