"""Checks a state that was read from an observation, which is all that Spider's agents are given."""

import numpy as np

from card_envs.jit import compiled
from card_envs.spider.rules import ACTIONS, SpiderState, is_legal

NO_TABLE = (
    "the observation shows no table of Spider Solitaire with a move that the mask has; "
    "pass both as the env gave them"
)


@compiled
def fits_mask(state: SpiderState, mask: np.ndarray) -> bool:
    """Whether the mask allows a legal move, or is all ones, as it is for a finished game."""
    for action in range(ACTIONS):
        if mask[action] and is_legal(state, action):
            return True
    return bool(mask.all())
