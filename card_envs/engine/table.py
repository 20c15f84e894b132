"""A table: one game's state, and all that the engine keeps beside it."""

from typing import Annotated

import numpy as np

from card_envs.core.chance import Stream
from card_envs.core.state import State
from card_envs.core.structs import Array, Bits, Flag, Int8, Int32, Int64, Struct, UInt8

# Who plays a seat.
CALLER, RANDOM, HOUSE, AGENT = range(4)
# In the order of `ON_ILLEGAL`.
LOSE, IGNORE, RAISE = range(3)
DRAWN_SEAT = -1
NO_MOVE = -1  # an agent's answer that is illegal in any game

MOST_ACTIONS_A_STEP = 128  # the learner's and the opponents' together, as far as a log holds them
MOST_ACTIONS_IN_A_ROW = 100_000  # of the opponents
NEVER_YOUR_TURN = (
    f"the turn did not come to the learner in {MOST_ACTIONS_IN_A_ROW:,} actions of its opponents; "
    "the game's `apply` must set `state.seat` to the next seat to act, or end the game"
)

# The rows of a batch's flags.
TERMINATED, TRUNCATED, SUCCESS, ILLEGAL = range(4)
FLAGS = 4


class Table(Struct):
    state: Annotated[State, "state"]
    chance: Stream  # for the seat and random opponents, so that neither moves the deal
    seed: Bits
    episode: Int64
    num_deals: Bits  # 0 without a pool
    first_deal: Bits
    step_limit: Int64
    steps: Annotated[Array, np.int64, "seats"]
    logged: Int64  # how many actions this game has had
    attempt: Int32  # how often it was dealt again, having ended before the learner's first turn
    lineup: Int32  # which opponents play this game, and which the next
    next_lineup: Int32
    players: Annotated[Array, np.uint8, "seats"]  # by how many seats after the learner they sit
    next_players: Annotated[Array, np.uint8, "seats"]
    seat_option: Int8
    learner: UInt8
    viewer: UInt8  # whose observation is due
    actor: UInt8  # whose reward is due
    offenders: UInt8  # a bit for each seat that has made an illegal action in this game
    on_illegal: UInt8
    redeals: Flag
    deck_is_given: Flag
    learner_holds_side: Flag  # from the next game on, the caller plays the learner's partners too
    plays_past_limit: Flag
    illegal: Flag
    fresh: Flag  # dealt since the opponents' agents were last told
    in_a_kernel: Flag
    unshuffled: Annotated[Array, np.uint8, "cards"]
    earned: Annotated[Array, np.float32, "seats"]  # in the steps before this one
    reward_range: Annotated[Array, np.float32, 2]  # of a seat's total, for the default forfeit
    # Scratch buffers for the compiled opponents.
    mask: Annotated[Array, np.int8, "mask_size"]
    observation: Annotated[Array, np.float32, "observation_size"]
