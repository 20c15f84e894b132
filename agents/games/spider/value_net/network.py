"""The network that values a position for the search, in log odds of a win.

Its one hidden layer is a sum over features, so a move changes only two columns' part of it. It
runs on integers, which add up alike on every processor: a search repeats exactly.
"""

import os
from pathlib import Path
from typing import Annotated, Any

import numpy as np

from card_agents.players.policy import Weights
from card_agents.runs.folder import weights_in
from card_agents.runs.storage import read_tensors
from card_envs.core.records import Array, Record, record_type
from card_envs.jit import compiled
from card_envs.spider import Spider
from card_envs.spider.rules import DEALS

from .features import FEATURES, Census

GENERAL_UNITS = 32
# The other units each watch one rank: who needs a card of it, and where such cards lie.
WATCHED_RANKS, UNITS_A_RANK = 12, 4
UNITS = GENERAL_UNITS + WATCHED_RANKS * UNITS_A_RANK
LINEAR_UNITS = 3  # the first is the features' `tidiness`; the units after these are rectified
FLOORS = np.where(np.arange(UNITS) < LINEAR_UNITS, -(2**30), 0).astype(np.int32)

# A position has a value for each way to go on from it.
TURN, DEAL, FINISH = range(3)
HEADS = 3

FEATURE_SCALE, OUTPUT_SCALE = 2**12, 2**10
ONE = FEATURE_SCALE * OUTPUT_SCALE


class Net(Record):
    features: Annotated[Array, np.int32, FEATURES.size, UNITS]
    outputs: Annotated[Array, np.int32, HEADS, DEALS + 1, UNITS]
    biases: Annotated[Array, np.int32, HEADS, DEALS + 1]


KIND = "spider_value"
FOLDER = Path(__file__).with_name("weights")


@compiled
def sum_listed(census: Census, features: Array, units: Array) -> None:
    """The listed features' part of the hidden layer. It empties the list."""
    for unit in range(UNITS):
        units[unit] = 0
    for feature in census.list[: census.listed]:
        for unit in range(UNITS):
            units[unit] += features[feature, unit]
    census.listed = 0


def net_of(weights: Weights) -> Net:
    net = np.zeros(1, record_type(Net))
    for name, scale in (("features", FEATURE_SCALE), ("outputs", OUTPUT_SCALE), ("biases", ONE)):
        if weights[name].shape != net[name].shape[1:]:
            raise ValueError(f"its {name} have the shape {weights[name].shape}")
        net[name] = np.rint(weights[name].astype(np.float64) * scale)
    return net[0]


class SharedNet:
    """A network that an agent's copies, one for each game, do not copy."""

    def __init__(self, weights: Weights) -> None:
        self.weights, self.net = weights, net_of(weights)

    def __deepcopy__(self, memo: dict[int, Any]) -> "SharedNet":
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        return SharedNet, (self.weights,)


def file_for(game: Spider) -> Path:
    return FOLDER / ("one_suit.safetensors" if game.suits == 1 else "more_suits.safetensors")


def value_weights(game: Spider, run: str | os.PathLike[str] | None = None) -> Weights:
    """Those in the folder of a `value` run, by default the ones that ship for this game."""
    if run is None:
        return read_tensors(file_for(game))[0]
    return weights_in(run, KIND, "value")
