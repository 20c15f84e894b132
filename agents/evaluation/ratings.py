"""Bradley–Terry ratings on Elo's scale, with intervals from a Bayesian bootstrap over deals."""

import math

import numpy as np

from .results import Figure

_ELO = 400 / math.log(10)
_RESAMPLES = 2000


def rate(agents: int, points: np.ndarray) -> list[Figure]:
    """Ratings on Elo's scale, with a mean of 0, from the points of each pair on each deal.

    Each pair also gets half a deal won and half a deal lost, which keeps a clean sweep finite. The
    intervals come from weighing the deals at random, with one weight for a deal in all pairs.
    """
    pairs, deals = points.shape
    rng, shares = np.random.default_rng(0), [(points.sum(axis=1) + 0.5) / (deals + 1)]
    for _ in range(_RESAMPLES):
        weights, (won, lost) = rng.exponential(size=(deals,)), rng.gamma(0.5, size=(2, pairs))
        shares.append((points @ weights + won) / (weights.sum() + won + lost))
    (best,) = _fit(np.zeros(agents), np.array(shares[:1]))
    lows, highs = np.quantile(_ELO * _fit(best, np.array(shares[1:])), (0.025, 0.975), 0).tolist()
    ends = zip((_ELO * best).tolist(), lows, highs, strict=True)
    return [Figure(mean, (min(low, mean), max(high, mean))) for mean, low, high in ends]


def _fit(start: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """The most likely strengths, as log odds, for each row of shares. By Newton's method."""
    identity, (first, second) = np.eye(len(start)), np.triu_indices(len(start), 1)
    points = shares @ identity[first] + (1 - shares) @ identity[second] + 0.5  # against itself
    strengths = np.tile(start, (len(shares), 1))
    for _ in range(100):
        odds = np.exp(strengths)[..., None]
        expected = odds / (odds + odds.swapaxes(1, 2))
        variances = expected * (1 - expected)
        # Adding a constant holds the mean at 0, which the likelihood leaves open.
        curvature = identity * variances.sum(axis=1, keepdims=True) - variances + 1
        step = np.linalg.solve(curvature, (points - expected.sum(axis=2))[..., None])[..., 0]
        strengths += step / np.maximum(np.abs(step).max(axis=1, keepdims=True), 1)
        if np.abs(step).max() < 1e-9:
            break
    return strengths
