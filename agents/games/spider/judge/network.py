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
from card_envs.core.structs import Array, Flag, Struct, struct_type
from card_envs.jit import compiled, inlined, int64
from card_envs.jit.layer import layer
from card_envs.spider.rules import COLUMNS

from . import features
from .counts import SUITS, Goal
from .features import COLUMN_FEATURES, CONTEXT_FEATURES, RANK_FEATURES, SUIT_FEATURES

COLUMN_UNITS, RANK_UNITS, SUIT_UNITS, WIDE, NARROW = 64, 32, 16, 64, 32
POOLED = COLUMN_UNITS + RANK_UNITS + SUIT_UNITS
POOL_SCALE = 0.35
_MOST_CORRECTION = 20.0  # in log odds


class Judge(Struct):
    """Matrices have a row for each input. `setting` maps the context to most layers' biases."""

    setting: Annotated[Array, np.float32, CONTEXT_FEATURES, POOLED + WIDE]
    column: Annotated[Array, np.float32, COLUMN_FEATURES, COLUMN_UNITS]
    rank: Annotated[Array, np.float32, RANK_FEATURES, RANK_UNITS]
    suit: Annotated[Array, np.float32, SUIT_FEATURES, SUIT_UNITS]
    wide: Annotated[Array, np.float32, POOLED, WIDE]
    narrow: Annotated[Array, np.float32, WIDE, NARROW]
    narrow_bias: Annotated[Array, np.float32, NARROW]
    last: Annotated[Array, np.float32, NARROW]
    is_present: Flag


_JUDGE = struct_type(Judge)
SHAPES = {name: _JUDGE[name].shape for name in _JUDGE.names or () if _JUDGE[name].shape}


class JudgeScratch(Struct):
    goal: Goal
    encoding: features.Encoding
    biases: Annotated[Array, np.float32, POOLED + WIDE]
    units: Annotated[Array, np.float32, WIDE]
    pooled: Annotated[Array, np.float32, POOLED]
    wide: Annotated[Array, np.float32, WIDE]


def judge_of(weights: Weights | None) -> Judge:
    """Without weights, the judge leaves every value as it is."""
    judge = np.zeros(1, _JUDGE)
    if weights is not None:
        judge["is_present"] = True
        for name, shape in SHAPES.items():
            if weights[name].shape != shape:
                raise ValueError(f"its {name} weights have the shape {weights[name].shape}")
            judge[name] = weights[name]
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
def judged_value(judge: Judge, scratch: JudgeScratch) -> int:
    """The corrected value of `scratch.goal`."""
    encoding = scratch.encoding
    features.encode(encoding, scratch.goal)
    for unit in range(POOLED + WIDE):
        scratch.biases[unit] = 0
    layer(scratch.biases, scratch.biases, encoding.features[:CONTEXT_FEATURES], judge.setting)
    for unit in range(POOLED):
        scratch.pooled[unit] = 0
    for column in range(COLUMNS):
        stairs = min(encoding.table.counts.stairs[column], features.DETAILED_STAIRS)
        used = features.SUMMARY_FEATURES + features.STAIR_FEATURES * stairs  # the rest are zeros
        _pool(scratch, features.FIRST_COLUMN + column * COLUMN_FEATURES, used, judge.column, 0)
    for rank in range(RANKS):
        first = features.FIRST_RANK + rank * RANK_FEATURES
        _pool(scratch, first, RANK_FEATURES, judge.rank, COLUMN_UNITS)
    for suit in range(SUITS):
        first = features.FIRST_SUIT + suit * SUIT_FEATURES
        _pool(scratch, first, SUIT_FEATURES, judge.suit, POOLED - SUIT_UNITS)
    layer(scratch.wide, scratch.biases[POOLED:], scratch.pooled, judge.wide)
    for unit in range(WIDE):
        scratch.wide[unit] = max(scratch.wide[unit], np.float32(0))
    layer(scratch.units, judge.narrow_bias, scratch.wide, judge.narrow)
    correction = 0.0
    for unit in range(NARROW):
        correction += max(scratch.units[unit], np.float32(0)) * judge.last[unit]
    correction = min(max(correction, -_MOST_CORRECTION), _MOST_CORRECTION)
    return scratch.goal.value + int64(correction * LOGIT)
