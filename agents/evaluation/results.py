"""What an evaluation finds, and the statistics behind it."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

_Z = 1.959963984540054  # 95% of a normal distribution lies within this many deviations

Interval = tuple[float, float]


@dataclass(frozen=True)
class Figure:
    mean: float
    interval: Interval | None
    """The 95% interval. One deal gives none, except for a rate."""


@dataclass(frozen=True)
class Exact:
    """From a walk of the whole game tree: probabilities and expectations, with no sampling."""

    expected_reward: float
    wins: float
    draws: float
    losses: float
    optimal_reward: float
    regret: float


@dataclass(frozen=True)
class Evaluation:
    agent: str
    env_id: str
    env_options: dict[str, Any]
    opponent: str | None
    seed: int
    episodes: int
    """The deals. Dou Dizhu plays each from several sides, and so has more `games`."""
    games: int
    wins: int
    draws: int
    losses: int
    unfinished: int
    """Games cut off by the step limit."""
    illegal: int
    """Games in which the agent made an illegal action."""
    mean_reward: float
    mean_reward_interval: Interval | None
    win_rate: float
    """Wins over all games started."""
    win_rate_interval: Interval | None
    figures: dict[str, Figure]
    """The agent's `moves` (its steps) a game, and the game's own figures."""
    exact: Exact | None
    """Given for Ten and a Half, unless a player remembers or hides that it plays by chance."""


def estimate(values: np.ndarray, is_rate: bool = False) -> Figure | None:
    """The mean of a deals × sides array, without its NaNs.

    The games of one deal are not independent, so the error is taken over deals.
    """
    counts = (~np.isnan(values)).sum(axis=1)
    sums = np.nansum(values, axis=1)[counts > 0]
    counts = counts[counts > 0]
    if not (deals := len(counts)):
        return None
    mean = float(sums.sum() / counts.sum())
    variance = float(((sums - mean * counts) ** 2).sum() / counts.sum() ** 2)
    if is_rate:
        return Figure(mean, _wilson(mean, mean * (1 - mean) / variance if variance else deals))
    if deals == 1:
        return Figure(mean, None)
    margin = _Z * math.sqrt(variance * deals / (deals - 1))
    return Figure(mean, (mean - margin, mean + margin))


def _wilson(rate: float, trials: float) -> Interval:
    spread = _Z**2 / trials
    centre = (rate + spread / 2) / (1 + spread)
    margin = math.sqrt(spread * rate * (1 - rate) + spread**2 / 4) / (1 + spread)
    return max(0.0, min(rate, centre - margin)), min(1.0, max(rate, centre + margin))
