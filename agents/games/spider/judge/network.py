"""The judge corrects the value network's log odds. It is worth its time for a few goals only.

One layer reads each column, one each rank and one each suit, all knowing the setting. Their sums
go through two more. Every sum has a fixed order, so each processor gives the same floats.
"""

import os
from pathlib import Path
from typing import Annotated

import numpy as np

from card_agents.games.spider.value_net.features import RANKS
from card_agents.games.spider.value_net.network import ONE
from card_agents.players.policy import Weights
from card_agents.runs.folder import weights_in
from card_agents.runs.storage import read_tensors
from card_envs.core.records import Array, Flag, Record, record_type
from card_envs.jit import compiled, inlined, int64
from card_envs.jit.layer import layer
from card_envs.spider import Spider
from card_envs.spider.rules import COLUMNS

from .facts import (
    COLUMN_FACTS,
    FIRST_COLUMN,
    FIRST_RANK,
    FIRST_SUIT,
    OWN_FACTS,
    RANK_FACTS,
    SETTING_FACTS,
    STAIR_FACTS,
    STAIRS_TOLD,
    SUIT_FACTS,
    Sheet,
    write_facts,
)
from .survey import SUITS, Sight

COLUMN_UNITS, RANK_UNITS, SUIT_UNITS, WIDE, NARROW = 64, 32, 16, 64, 32
SUMS = COLUMN_UNITS + RANK_UNITS + SUIT_UNITS
SUM_SCALE = 0.35
_MOST_CORRECTION = 20.0

KIND = "spider_judge"
FOLDER = Path(__file__).with_name("weights")


class Judge(Record):
    """Matrices have a row for each input. The setting stands in for most biases."""

    setting: Annotated[Array, np.float32, SETTING_FACTS, SUMS + WIDE]
    column: Annotated[Array, np.float32, COLUMN_FACTS, COLUMN_UNITS]
    rank: Annotated[Array, np.float32, RANK_FACTS, RANK_UNITS]
    suit: Annotated[Array, np.float32, SUIT_FACTS, SUIT_UNITS]
    wide: Annotated[Array, np.float32, SUMS, WIDE]
    narrow: Annotated[Array, np.float32, WIDE, NARROW]
    narrow_bias: Annotated[Array, np.float32, NARROW]
    last: Annotated[Array, np.float32, NARROW]
    is_present: Flag


_JUDGE = record_type(Judge)
SHAPES = {name: _JUDGE[name].shape for name in _JUDGE.names or () if _JUDGE[name].shape}


class Bench(Record):
    """Room to work in."""

    sight: Sight
    sheet: Sheet
    setting: Annotated[Array, np.float32, SUMS + WIDE]
    units: Annotated[Array, np.float32, WIDE]
    sums: Annotated[Array, np.float32, SUMS]
    wide: Annotated[Array, np.float32, WIDE]


def judge_of(weights: Weights | None) -> Judge:
    """Without weights, one who leaves every value as it is."""
    judge = np.zeros(1, _JUDGE)
    if weights is not None:
        judge["is_present"] = True
        for name, shape in SHAPES.items():
            if weights[name].shape != shape:
                raise ValueError(f"its {name} weights have the shape {weights[name].shape}")
            judge[name] = weights[name]
    return judge[0]


def judge_weights(game: Spider, run: str | os.PathLike[str] | None = None) -> Weights:
    """Those in the folder of a `judge` run, by default the ones that ship for this game."""
    if run is None:
        return read_tensors(FOLDER / f"suits_{game.suits}.safetensors")[0]
    return weights_in(run, KIND, "judge")


@inlined
def _read_part(
    bench: Bench, first: int, count: int, weights: Array, place: int, width: int
) -> None:
    facts = bench.sheet.facts[first : first + count]
    layer(bench.units, bench.setting[place:], facts, weights)
    for unit in range(width):
        bench.sums[place + unit] += max(bench.units[unit], np.float32(0)) * np.float32(SUM_SCALE)


@compiled
def judged_value(judge: Judge, bench: Bench) -> int:
    """Of `bench.sight`."""
    write_facts(bench.sheet, bench.sight)
    for unit in range(SUMS + WIDE):
        bench.setting[unit] = 0
    facts = bench.sheet.facts
    layer(bench.setting, bench.setting, facts[:SETTING_FACTS], judge.setting)
    for unit in range(SUMS):
        bench.sums[unit] = 0
    for column in range(COLUMNS):
        told = OWN_FACTS + STAIR_FACTS * min(bench.sheet.survey.counts.stairs[column], STAIRS_TOLD)
        _read_part(bench, FIRST_COLUMN + column * COLUMN_FACTS, told, judge.column, 0, COLUMN_UNITS)
    for rank in range(RANKS):
        first = FIRST_RANK + rank * RANK_FACTS
        _read_part(bench, first, RANK_FACTS, judge.rank, COLUMN_UNITS, RANK_UNITS)
    for suit in range(SUITS):
        first = FIRST_SUIT + suit * SUIT_FACTS
        _read_part(bench, first, SUIT_FACTS, judge.suit, SUMS - SUIT_UNITS, SUIT_UNITS)
    layer(bench.wide, bench.setting[SUMS:], bench.sums, judge.wide)
    for unit in range(WIDE):
        bench.wide[unit] = max(bench.wide[unit], np.float32(0))
    layer(bench.units, judge.narrow_bias, bench.wide, judge.narrow)
    correction = 0.0
    for unit in range(NARROW):
        correction += max(bench.units[unit], np.float32(0)) * judge.last[unit]
    correction = min(max(correction, -_MOST_CORRECTION), _MOST_CORRECTION)
    return bench.sight.value + int64(correction * ONE)
