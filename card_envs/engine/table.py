"""The record of one table: a game's state, and all that the engine keeps beside it."""

import numpy as np

from card_envs.core.chance import STREAM
from card_envs.core.state import record_type

# Who plays a seat.
CALLER, RANDOM, HOUSE, AGENT = range(4)

ON_ILLEGAL = ("lose", "ignore", "raise")
LOSE, IGNORE, RAISE = range(3)

DRAWN_SEAT = -1
NO_LIMIT = 2**62

# An entry of the action log is `action * LOG_SEATS + seat`.
LOG_SEATS = 8
MOST_ACTIONS_A_STEP = 128  # the learner's and the opponents' together

# The rows of a batch's flags.
TERMINATED, TRUNCATED, SUCCESS, ILLEGAL = range(4)
FLAGS = 4


def table_type(state: np.dtype, seats: int, actions: int) -> np.dtype:
    fields = [
        ("state", state),
        ("chance", STREAM),  # for the seat and random opponents, so that neither moves the deal
        ("seed", np.uint64),
        ("episode", np.int64),
        ("step_limit", np.int64),
        ("steps", np.int64, (seats,)),
        ("logged", np.int64),
        ("attempt", np.int32),
        ("lineup", np.int32),  # which opponents play this game, and which the next
        ("next_lineup", np.int32),
        ("players", np.uint8, (seats,)),  # by how many seats after the learner they sit
        ("next_players", np.uint8, (seats,)),
        ("seat_option", np.int8),
        ("learner", np.int8),
        ("viewer", np.int8),  # whose observation is due
        ("actor", np.int8),  # whose reward is due
        ("on_illegal", np.uint8),
        ("redeals", np.bool_),
        ("illegal", np.bool_),
        ("fresh", np.bool_),  # dealt since the opponents' agents were last told
        ("unshuffled", np.uint8, state["deck"].shape),
        ("mask", np.int8, (actions if seats > 1 else 1,)),  # room for a random opponent to think
    ]
    return record_type(fields)
