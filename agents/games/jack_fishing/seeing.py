"""Reads the cards from an observation."""

import numpy as np

from card_envs.jack_fishing.observation import HAND, ROW, ROW_LENGTH
from card_envs.jack_fishing.rules import LONGEST_ROW, RANKS
from card_envs.jit import compiled


@compiled
def rank_in_hand(observation: np.ndarray, action: int) -> int:
    rank = 0
    while rank < RANKS - 1 and not observation[HAND + action * RANKS + rank]:
        rank += 1
    return rank


@compiled
def place_in_row(observation: np.ndarray, rank: int) -> int:
    """Counted from 0 at the row's start, or -1."""
    to_end = round(observation[ROW + rank] * LONGEST_ROW)
    return round(observation[ROW_LENGTH] * LONGEST_ROW) - to_end if to_end else -1
