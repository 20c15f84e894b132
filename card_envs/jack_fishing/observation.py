"""Jack Fishing's observation, and how agents read it back. Suits never matter, so it has none."""

import numpy as np

from card_envs.core.cards import rank_of
from card_envs.core.game import Observation
from card_envs.core.layout import Layout
from card_envs.jit import compiled, inlined, int64

from .rules import ACTIONS, CARDS, LONGEST_ROW, RANKS, JackFishingState, pile_card, visible_cards

LAYOUT = Layout()
HAND = LAYOUT.add("hand", ACTIONS * RANKS)
# For each rank in the row, the cards from it to the row's end: a match takes those, and itself.
ROW = LAYOUT.add("row", RANKS)
# The same for the rank of each card in the hand, which spares a network the look-up.
HAND_IN_ROW = LAYOUT.add("hand_in_row", ACTIONS)
ROW_LENGTH = LAYOUT.add("row_length")
OWN_PILE = LAYOUT.add("own_pile")
OTHER_PILE = LAYOUT.add("other_pile")


@inlined
def observe(state: JackFishingState, seat: int, out: np.ndarray) -> None:
    length = int64(state.row_length)
    for place in range(length):
        out[ROW + rank_of(state.row[place])] = (length - place) / LONGEST_ROW
    for depth in range(visible_cards(state, seat)):
        rank = rank_of(pile_card(state, seat, depth))
        out[HAND + depth * RANKS + rank] = 1
        out[HAND_IN_ROW + depth] = out[ROW + rank]
    out[ROW_LENGTH] = length / LONGEST_ROW
    out[OWN_PILE] = state.pile_sizes[seat] / CARDS
    out[OTHER_PILE] = state.pile_sizes[1 - seat] / CARDS


@compiled
def rank_in_hand(observation: np.ndarray, action: int) -> int:
    rank = 0
    while rank < RANKS - 1 and not observation[HAND + action * RANKS + rank]:
        rank += 1
    return rank


@compiled
def place_in_row(observation: np.ndarray, rank: int) -> int:
    """Counted from 0 at the row's start, or -1 if the rank is not in the row."""
    to_end = round(observation[ROW + rank] * LONGEST_ROW)
    return round(observation[ROW_LENGTH] * LONGEST_ROW) - to_end if to_end else -1


OBSERVATION = Observation(LAYOUT, observe)
