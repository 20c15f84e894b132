"""The default opponent, `top`, which always plays the top card."""

import numpy as np

from card_envs.core.game import HousePlayer
from card_envs.jit import compiled, inlined

from .rules import JackFishingState

TOP_CARD = 0


@inlined
def choose(state: JackFishingState) -> int:
    return TOP_CARD


@compiled
def choose_seen(observation: np.ndarray, mask: np.ndarray) -> int:
    return TOP_CARD


HOUSE_PLAYER = HousePlayer("top", choose_seen, choose)
