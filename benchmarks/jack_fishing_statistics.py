"""Plays documented games of Jack Fishing, and compares them with the known statistics.

    python benchmarks/jack_fishing_statistics.py [GAMES]

The known figures are of 100 million games. The command fails if one of ours lies more than four
standard errors away, beyond their rounding.
"""

import sys
from typing import NamedTuple

import gymnasium
import numpy as np

_ENVS = 1024


class Row(NamedTuple):
    name: str
    known: float
    found: float
    margin: float

    @property
    def agrees(self) -> bool:
        return abs(self.found - self.known) <= self.margin


def play(games: int) -> tuple[np.ndarray, np.ndarray]:
    """Whether seat 0 won, and the turns. Every env plays its whole share, long games too."""
    env = gymnasium.make_vec("card_envs:JackFishing-v0", _ENVS, max_episode_steps=-1)
    env.reset(seed=0)
    share, actions = -(-games // _ENVS), np.zeros(_ENVS, np.int64)
    won, steps = np.zeros((_ENVS, share), bool), np.zeros((_ENVS, share), np.int64)
    finished, began, step = np.zeros(_ENVS, np.int64), np.zeros(_ENVS, np.int64), 0
    while finished.min() < share:
        _, reward, over, _, _ = env.step(actions)
        step += 1
        rows = np.flatnonzero(over & (finished < share))
        won[rows, finished[rows]] = reward[rows] > 0
        steps[rows, finished[rows]] = step - began[rows]
        finished[rows] += 1
        began[rows] = step + 1  # the next step only deals
    # A step is a turn of each seat, but seat 0 loses on its own turn.
    return won.ravel()[:games], (2 * steps - ~won).ravel()[:games]


def compare(games: int) -> list[Row]:
    won, turns = play(games)
    errors = 4 / games**0.5
    low, median, high = np.quantile(turns, [0.5 - errors / 2, 0.5, 0.5 + errors / 2])
    return [
        Row("seat 0 wins, %", 48.84, 100 * won.mean(), 100 * won.std() * errors + 0.005),
        Row("mean turns", 546.9, turns.mean(), turns.std() * errors + 0.05),
        Row("median turns", 430, median, (high - low) / 2 + 0.5),
    ]


if __name__ == "__main__":
    rows = compare(int(sys.argv[1]) if sys.argv[1:] else 1_000_000)
    for row in rows:
        print(f"{row.name:15} {row.found:8.2f} ± {row.margin:.2f}, known to be {row.known}")
    sys.exit(not all(row.agrees for row in rows))
