"""Supermoves, as in FreeCell: a stair of several runs moves by way of the empty columns.

The cheapest way is found by a recursion like that of the tower of Hanoi. Park some runs in a spare
column, move the others, and put the parked ones back on top. A way numbers its own places: the
source, the target, and then the spare columns.
"""

from functools import cache

import numpy as np

from card_envs.spider.rules import COLUMNS, FULL_RUN

IMPOSSIBLE = 1000
SOURCE, TARGET, FIRST_SPARE = range(3)
_MOST_STEPS = 3**4  # four spares move any stair, and each at most triples the steps


@cache
def _way(runs: int, spares: int, source: int, target: int) -> list[tuple[int, int]]:
    """The fewest steps of one run each. There is a way for at most 2 ** `spares` runs."""
    if runs == 1:
        return [(source, target)]
    left, spare = spares - 1, FIRST_SPARE + spares - 1
    steps = {n: len(_way(n, left, SOURCE, TARGET)) for n in range(1, runs) if n <= 2**left}
    totals = {n: 2 * steps[n] + steps[runs - n] for n in steps if runs - n in steps}
    parked = min(totals, key=totals.__getitem__)
    others = _way(runs - parked, left, source, target)
    return _way(parked, left, source, spare) + others + _way(parked, left, spare, target)


def _tables() -> tuple[np.ndarray, np.ndarray]:
    """By runs and spare columns: the number of steps, and the two places of each."""
    steps = np.full((FULL_RUN + 1, COLUMNS), IMPOSSIBLE)
    ways = np.zeros((*steps.shape, _MOST_STEPS, 2), np.int8)
    for runs, spares in np.ndindex(steps.shape):
        if 0 < runs <= 2**spares:
            way = _way(runs, spares, SOURCE, TARGET)
            steps[runs, spares], ways[runs, spares, : len(way)] = len(way), way
    return steps, ways


STEPS, WAYS = _tables()
