"""The state of Spider by column moves: the complete game's, and what is derived from it."""

from typing import Annotated

import numpy as np

from card_envs.core.structs import Array, UInt8, UInt16
from card_envs.spider.rules import COLUMNS, SpiderState

DEAL = COLUMNS * (COLUMNS - 1)  # the actions below it are moves, as `rules.move_action` numbers them
ACTIONS = DEAL + 1
BLOCK_SIZE = 128
WORD_BITS = 32


class ColumnsState(SpiderState):
    suits: UInt8
    locked: UInt16  # a bit for each column that has taken a sideways move since the last gain
    counts: Annotated[Array, np.uint8, ACTIONS]  # the cards that each action moves; 0 if illegal
    blocks: Annotated[Array, np.uint32, COLUMNS, BLOCK_SIZE // WORD_BITS]  # observed, as bits
