"""The documented player, `top`, who always plays the top card."""

import numpy as np

from card_envs.core.state import State
from card_envs.jit import compiled, inlined

TOP_CARD = 0


@inlined
def choose(state: State) -> int:
    return TOP_CARD


@compiled
def choose_seen(observation: np.ndarray, mask: np.ndarray) -> int:
    return TOP_CARD
