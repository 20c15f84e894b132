"""Fresh games as bare states, for training that plays them in compiled code."""

import numpy as np

from card_envs.core.chance import branch
from card_envs.core.game import Game


def new_deals(game: Game, seeds: range) -> np.ndarray:
    blank = game.blank_state()
    states = np.array([blank] * len(seeds), blank.dtype)
    for state, seed in zip(states, seeds, strict=True):
        state["deck"], state["shuffler"]["position"] = game.cards, branch(seed, 0)
        game.rules.start(state)
    return states
