"""A Deep Sets network (Zaheer et al., 2017), whose output is added to the value network's.

It has three sets: the columns, the ranks and the suits. One layer embeds each element of a set,
given the context, and the sums of the embeddings go through two more layers. Every sum has a fixed
order, so each processor gives the same floats.
"""

from typing import Annotated

import numpy as np

from card_agents.games.spider.value_net.features import RANKS
from card_agents.games.spider.value_net.network import LOGIT
from card_agents.players.policy import Weights
from card_envs.core.structs import Array, Flag, Int32, Struct, struct_type
from card_envs.jit import compiled, inlined, int64
from card_envs.jit.layer import layer
from card_envs.spider.rules import COLUMNS

from . import features
from .counts import SUITS, Goal
from .features import COLUMN_FEATURES, CONTEXT_FEATURES, RANK_FEATURES, SUIT_FEATURES

POOL_SCALE = 0.35
_MOST_CORRECTION = 20.0  # in log odds


class Layers(Struct):
    """Matrices have a row for each input. `setting` maps the context to most layers' biases."""

    setting: Annotated[Array, np.float32, CONTEXT_FEATURES, "biases"]
    column: Annotated[Array, np.float32, COLUMN_FEATURES, "column"]
    rank: Annotated[Array, np.float32, RANK_FEATURES, "rank"]
    suit: Annotated[Array, np.float32, SUIT_FEATURES, "suit"]
    wide: Annotated[Array, np.float32, "pooled", "wide"]
    narrow: Annotated[Array, np.float32, "wide", "narrow"]
    narrow_bias: Annotated[Array, np.float32, "narrow"]
    last: Annotated[Array, np.float32, "narrow"]


_UNITS = {"column": 64, "rank": 32, "suit": 16, "wide": 64, "narrow": 32}
_UNITS["pooled"] = _UNITS["column"] + _UNITS["rank"] + _UNITS["suit"]
_UNITS["biases"] = _UNITS["pooled"] + _UNITS["wide"]
_MOST_UNITS = {name: 2 * units for name, units in _UNITS.items()}
SMALL, LARGE = struct_type(Layers, **_UNITS), struct_type(Layers, **_MOST_UNITS)


class Judge(Struct):
    """It has room for both sizes, so that the search is compiled only once."""

    small: Annotated[Layers, SMALL]
    large: Annotated[Layers, LARGE]
    is_large: Int32  # NumPy does not see the alignment of the fields above, and this gives it
    is_present: Flag


class JudgeScratch(Struct):
    goal: Goal
    encoding: features.Encoding
    biases: Annotated[Array, np.float32, _MOST_UNITS["biases"]]
    units: Annotated[Array, np.float32, _MOST_UNITS["column"]]
    pooled: Annotated[Array, np.float32, _MOST_UNITS["pooled"]]
    wide: Annotated[Array, np.float32, _MOST_UNITS["wide"]]


def shapes_of(size: np.dtype) -> dict[str, tuple[int, ...]]:
    return {name: size[name].shape for name in size.names or ()}


def is_large(weights: Weights) -> bool:
    return weights["last"].shape == LARGE["last"].shape


def judge_of(weights: Weights | None) -> Judge:
    """Without weights, the judge leaves every value as it is."""
    judge = np.zeros(1, struct_type(Judge))
    if weights is not None:
        judge["is_present"], judge["is_large"] = True, is_large(weights)
        layers = judge["large" if is_large(weights) else "small"]
        for name, shape in shapes_of(layers.dtype).items():
            if weights[name].shape != shape:
                raise ValueError(f"its {name} weights have the shape {weights[name].shape}")
            layers[name] = weights[name]
    return judge[0]


@inlined
def _pool(scratch: JudgeScratch, first: int, count: int, weights: Array, at: int) -> None:
    """Embed the element with `count` features from `first` on, and add it to its set's sum."""
    inputs = scratch.encoding.features[first : first + count]
    layer(scratch.units, scratch.biases[at:], inputs, weights)
    for unit in range(weights.shape[1]):
        activation = max(scratch.units[unit], np.float32(0))
        scratch.pooled[at + unit] += activation * np.float32(POOL_SCALE)


@compiled
def _correction(layers: Layers, scratch: JudgeScratch) -> float:
    encoding, (pooled, wide) = scratch.encoding, layers.wide.shape
    for unit in range(pooled + wide):
        scratch.biases[unit] = 0
    layer(scratch.biases, scratch.biases, encoding.features[:CONTEXT_FEATURES], layers.setting)
    for unit in range(pooled):
        scratch.pooled[unit] = 0
    for column in range(COLUMNS):
        stairs = min(encoding.table.counts.stairs[column], features.DETAILED_STAIRS)
        used = features.SUMMARY_FEATURES + features.STAIR_FEATURES * stairs  # the rest are zeros
        _pool(scratch, features.FIRST_COLUMN + column * COLUMN_FEATURES, used, layers.column, 0)
    for rank in range(RANKS):
        first = features.FIRST_RANK + rank * RANK_FEATURES
        _pool(scratch, first, RANK_FEATURES, layers.rank, layers.column.shape[1])
    for suit in range(SUITS):
        first = features.FIRST_SUIT + suit * SUIT_FEATURES
        _pool(scratch, first, SUIT_FEATURES, layers.suit, pooled - layers.suit.shape[1])
    layer(scratch.wide, scratch.biases[pooled:], scratch.pooled[:pooled], layers.wide)
    for unit in range(wide):
        scratch.wide[unit] = max(scratch.wide[unit], np.float32(0))
    layer(scratch.units, layers.narrow_bias, scratch.wide[:wide], layers.narrow)
    correction = 0.0
    for unit in range(len(layers.last)):
        correction += max(scratch.units[unit], np.float32(0)) * layers.last[unit]
    return min(max(correction, -_MOST_CORRECTION), _MOST_CORRECTION)


@compiled
def judged_value(judge: Judge, scratch: JudgeScratch) -> int:
    """The corrected value of `scratch.goal`."""
    features.encode(scratch.encoding, scratch.goal)
    if judge.is_large:
        return scratch.goal.value + int64(_correction(judge.large, scratch) * LOGIT)
    return scratch.goal.value + int64(_correction(judge.small, scratch) * LOGIT)
