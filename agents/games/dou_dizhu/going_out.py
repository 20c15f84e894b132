"""The move that empties the hand. A network may rate another higher, since it wins too, mostly."""

import numpy as np

from card_envs.dou_dizhu.actions import ACTIONS, MAIN_CARDS, NOTHING
from card_envs.dou_dizhu.legal import Turn, first_move, is_possible, next_action, next_move
from card_envs.dou_dizhu.observation import read_turn
from card_envs.jit import compiled, int64


@compiled
def move_going_out(turn: Turn) -> tuple[int, int]:
    """An opening of ACTIONS says that there is none."""
    opening, kickers = first_move(turn)
    while opening < ACTIONS and MAIN_CARDS[opening] + kickers != turn.hand:
        opening, kickers = next_move(turn, opening, kickers)
    return opening, kickers


@compiled
def main_part(cards: int) -> int:
    """Of the move that these cards make, or NOTHING for a pass."""
    opening, _ = move_going_out(Turn(cards, int64(NOTHING), int64(NOTHING), 0))
    return opening if opening < ACTIONS else NOTHING


@compiled
def _going_out(observation: np.ndarray) -> int:
    turn = read_turn(observation)
    if is_possible(turn):
        opening, kickers = move_going_out(turn)
        if opening < ACTIONS:
            return next_action(turn, opening, kickers)
    return NOTHING


@compiled
def _fill(observations: np.ndarray, actions: np.ndarray) -> None:
    for row in range(len(actions)):
        actions[row] = _going_out(observations[row])


def actions_going_out(observations: np.ndarray) -> np.ndarray:
    actions = np.empty(len(observations), np.int64)
    _fill(observations, actions)
    return actions
