"""Ten and a Half's observation."""

import numpy as np

from card_envs.core.game import Observation
from card_envs.core.layout import Layout
from card_envs.jit import inlined

from .rules import LIMIT, VALUES, TenAndHalfState

BUST = LIMIT + 1  # all totals over the limit share this place of the one-hot field
MOST_OF_A_VALUE = np.array([16] + [4] * (VALUES - 1), np.float32)
_SHARE_OF_A_CARD = 1 / MOST_OF_A_VALUE

LAYOUT = Layout()
OWN_TOTAL = LAYOUT.add("own_total", BUST + 1)
OTHER_TOTAL = LAYOUT.add("other_total", BUST + 1)
CARDS_LEFT = LAYOUT.add("cards_left", VALUES)
IS_DEALER = LAYOUT.add("is_dealer")
PLAYER_DONE = LAYOUT.add("player_done")


@inlined
def observe(state: TenAndHalfState, seat: int, out: np.ndarray) -> None:
    for value in range(VALUES):
        out[CARDS_LEFT + value] = np.float32(state.left[value]) * _SHARE_OF_A_CARD[value]
    out[IS_DEALER] = seat
    out[PLAYER_DONE] = state.player_done
    own, other = state.totals[seat], state.totals[1 - seat]
    out[OWN_TOTAL + min(own, BUST)] = out[OTHER_TOTAL + min(other, BUST)] = 1


@inlined
def read_total(observation: np.ndarray, field: int) -> int:
    for total in range(BUST):
        if observation[field + total]:
            return total
    return BUST


OBSERVATION = Observation(LAYOUT, observe)
