"""An efficiently updatable network (NNUE; Nasu, 2018) that gives a position's log odds of a win.

The one hidden layer's input, its accumulator, is a sum of one row of weights for each active
feature. A move therefore replaces only two columns' parts of it. Ours has no further hidden layer,
and has output weights for each head and each number of deals left. The weights are quantized to
integers, which add up alike on every processor, so a search repeats exactly.
"""

from typing import Annotated

import numpy as np

from card_agents.players.policy import Weights
from card_envs.core.structs import Array, Struct, struct_type
from card_envs.jit import compiled, inlined, int64
from card_envs.spider.rules import DEALS

from .features import FEATURES, Encoder

GENERAL_UNITS = 32
# The other units each watch one rank: which stairs need a card of it, and where such cards lie.
WATCHED_RANKS, UNITS_PER_RANK = 12, 4
UNITS = GENERAL_UNITS + WATCHED_RANKS * UNITS_PER_RANK
LINEAR_UNITS = 3  # the first holds `heuristic_weights`; the units after these are ReLUs
FLOORS = np.where(np.arange(UNITS) < LINEAR_UNITS, -(2**30), 0).astype(np.int32)

# One output head for each thing that can come next: a card turns, a deal is made, or neither is
# possible any more. The last head is not learned, and gives the heuristic alone.
HEADS, LEARNED_HEADS = 3, 2
TURN_HEAD, DEAL_HEAD, FINISH_HEAD = range(HEADS)

FEATURE_SCALE, OUTPUT_SCALE = 2**12, 2**10
LOGIT = FEATURE_SCALE * OUTPUT_SCALE  # values are fixed-point log odds, in which this is 1


class Net(Struct):
    features: Annotated[Array, np.int32, FEATURES.size, UNITS]
    outputs: Annotated[Array, np.int32, HEADS, DEALS + 1, UNITS]
    biases: Annotated[Array, np.int32, HEADS, DEALS + 1]


def quantized(weights: Weights) -> Net:
    net = np.zeros(1, struct_type(Net))
    for name, scale in (("features", FEATURE_SCALE), ("outputs", OUTPUT_SCALE), ("biases", LOGIT)):
        if weights[name].shape != net[name].shape[1:]:
            raise ValueError(f"its {name} have the shape {weights[name].shape}")
        net[name] = np.rint(weights[name].astype(np.float64) * scale)
    return net[0]


@compiled
def accumulate(encoder: Encoder, features: Array, accumulator: Array) -> None:
    """Sum the rows of the encoder's active features, and empty its list."""
    for unit in range(UNITS):
        accumulator[unit] = 0
    for feature in encoder.active[: encoder.active_count]:
        for unit in range(UNITS):
            accumulator[unit] += features[feature, unit]
    encoder.active_count = 0


@inlined
def forward(
    features: Array,
    outputs: Array,
    accumulator: Array,
    removed: tuple[Array, Array],
    added: tuple[Array, Array],
    active: tuple[int, int, int],
    hidden: Array | None,
) -> int:
    """One head's output, without its bias, after a move has replaced two columns' accumulators.

    `active` are the features of the whole position. `hidden`, if given, receives the activations.
    """
    first, second, third = features[active[0]], features[active[1]], features[active[2]]
    total = np.int32(0)
    for unit in range(UNITS):
        level = accumulator[unit] + first[unit] + second[unit] + third[unit]
        level += added[0][unit] + added[1][unit]
        level -= removed[0][unit] + removed[1][unit]
        activation = max(np.int32(level), FLOORS[unit])
        total = np.int32(total + activation * outputs[unit])
        if hidden is not None:
            hidden[unit] = np.float32(activation) * np.float32(1 / FEATURE_SCALE)
    return int64(total)
