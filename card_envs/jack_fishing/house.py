"""The documented player, `top`, who always plays the top card."""

import numpy as np

from ..jit import compiled, inlined
from ..state import State

TOP_CARD = 0


@inlined
def choose(state: State) -> int:
    return TOP_CARD


@compiled
def choose_seen(observation: np.ndarray, mask: np.ndarray) -> int:
    return TOP_CARD
