"""Means with 95% intervals. A deal is one trial, since its games are not independent."""

import math
from collections.abc import Sequence

import numpy as np

from .results import Figure, Interval

UNBOUNDED = (-math.inf, math.inf)

_TAIL = 0.025
_Z = 1.959963984540054  # a normal distribution has such a tail beyond this many deviations


def estimate(values: np.ndarray, bounds: Interval = UNBOUNDED) -> Figure | None:
    """The mean of a deals × sides array, without its NaNs. No value can lie outside `bounds`."""
    counts = (~np.isnan(values)).sum(axis=1)
    if not counts.any():
        return None
    sums, counts = np.nansum(values, axis=1)[counts > 0], counts[counts > 0]
    mean, means = float(sums.sum() / counts.sum()), sums / counts
    low, high = _within_reach(values, bounds)
    interval = -_upper_end(-means, counts, -low), _upper_end(means, counts, high)
    return Figure(mean, (min(interval[0], mean), max(interval[1], mean)))


def estimate_rate(values: np.ndarray) -> Figure | None:
    """For zeros and ones. With one game a deal, the interval is Wilson's."""
    counts = (~np.isnan(values)).sum(axis=1)
    if counts.max() != 1:
        return estimate(values, (0, 1))
    rate, spread = float(np.nanmean(values)), _Z**2 / int(counts.sum())
    centre = (rate + spread / 2) / (1 + spread)
    margin = math.sqrt(spread * rate * (1 - rate) + spread**2 / 4) / (1 + spread)
    low, high = min(rate, centre - margin), max(rate, centre + margin)
    return Figure(rate, (max(low, 0.0), min(high, 1.0)))


def estimate_over_runs(values: Sequence[float], bounds: Interval = UNBOUNDED) -> Figure:
    """Student's interval, for a few runs that differ in their seeds alone."""
    from scipy.special import stdtrit

    mean, count = float(np.mean(values)), len(values)
    if count == 1:
        return Figure(mean, None)
    margin = float(stdtrit(count - 1, 1 - _TAIL) * np.std(values, ddof=1)) / math.sqrt(count)
    return Figure(mean, (max(mean - margin, bounds[0]), min(mean + margin, bounds[1])))


def _within_reach(values: np.ndarray, bounds: Interval) -> Interval:
    """In place of an open bound, as far again beyond the values as they spread or lie from 0."""
    least, most = float(np.nanmin(values)), float(np.nanmax(values))
    reach = max(most - least, abs(least), abs(most), 1)
    low = min(bounds[0], least) if math.isfinite(bounds[0]) else least - reach
    return low, max(bounds[1], most) if math.isfinite(bounds[1]) else most + reach


def _upper_end(means: np.ndarray, counts: np.ndarray, high: float) -> float:
    """Gaffke's bound: add one deal at `high`, weigh all at random, and take the mean's upper tail.

    A beta distribution of the same range, mean and variance stands for that of the weighted mean.
    For two values this is exact, and the bound is Clopper and Pearson's.
    """
    from scipy.special import betaincinv

    low = float(means.min())
    if low >= high:
        return high
    shares = np.append((means - low) / (high - low), 1)
    weights = np.append(counts, counts.mean()) / (counts.sum() + counts.mean())
    mean = weights @ shares
    variance = np.square(weights * (shares - mean)).sum() * len(shares) / (len(shares) + 1)
    size = mean * (1 - mean) / variance - 1
    return low + (high - low) * float(betaincinv(mean * size, (1 - mean) * size, 1 - _TAIL))
