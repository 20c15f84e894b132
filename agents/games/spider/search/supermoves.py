"""Supermoves, as in FreeCell: a stair of several runs moves by way of the empty columns.

The cheapest way is found by a recursion like that of the tower of Hanoi. Park some runs in a spare
column, move the others, and put the parked ones back on top.
"""

import numpy as np

from card_envs.jit import compiled, inlined
from card_envs.spider.rules import COLUMNS, FULL_RUN

IMPOSSIBLE = 1000


def _cheapest_ways() -> tuple[np.ndarray, np.ndarray]:
    """By runs and spare columns: the fewest steps that it takes, and the runs to park first."""
    steps = np.full((FULL_RUN + 1, COLUMNS), IMPOSSIBLE)
    parked = np.zeros_like(steps)
    steps[1] = 1
    for spares in range(1, COLUMNS):
        fewer = steps[:, spares - 1]
        for runs in range(2, FULL_RUN + 1):
            ways = [(2 * fewer[part] + fewer[runs - part], part) for part in range(1, runs)]
            steps[runs, spares], parked[runs, spares] = min([*ways, (IMPOSSIBLE, 0)])
    return steps, parked


STEPS, _PARKED = _cheapest_ways()
MOST_STEPS = int(STEPS[STEPS < IMPOSSIBLE].max())
SOURCE, TARGET, RUNS, SPARES = range(4)


@inlined
def _put(row: np.ndarray, source: int, target: int, runs: int, spares: int) -> None:
    row[SOURCE], row[TARGET], row[RUNS], row[SPARES] = source, target, runs, spares


@compiled
def unfold(source: int, target: int, runs: int, spares: np.ndarray, moves: np.ndarray) -> int:
    """Fill the rows of `moves` with moves of one run each, and count them."""
    steps = STEPS[runs, len(spares)]
    _put(moves[0], source, target, runs, len(spares))
    for step in range(steps):
        while moves[step, RUNS] > 1:
            source, target, runs, left = moves[step]
            part, spare = _PARKED[runs, left], spares[left - 1]
            second = step + STEPS[part, left - 1]
            third = second + STEPS[runs - part, left - 1]
            _put(moves[step], source, spare, part, left - 1)
            _put(moves[second], source, target, runs - part, left - 1)
            _put(moves[third], spare, target, part, left - 1)
    return steps
