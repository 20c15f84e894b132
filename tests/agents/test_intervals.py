import numpy as np
import pytest

import card_agents
from card_agents.evaluation.intervals import UNBOUNDED, estimate, estimate_rate

SEVEN_OF_TEN = np.array([[1.0], [0], [0], [1], [1], [1], [0], [1], [1], [1]])

# The chance of each value of a deal, and the values' bounds.
REWARDS = {
    "rule against random": ({1: 0.976, 0: 0.0239, -1: 0.0001}, (-1, 1)),
    "even": ({1: 0.42, 0: 0.27, -1: 0.31}, (-1, 1)),
    "mostly draws": ({1: 0.05, 0: 0.94, -1: 0.01}, (-1, 1)),
    "Spider": ({0: 0.8, 0.125: 0.12, 0.25: 0.04, 1: 0.04}, (-1, 1)),
    "scores": (
        {
            sign * 3 * 2**n: share * 0.7 * 0.3**n
            for n in range(12)
            for sign, share in ((1, 0.9), (-1, 0.1))
        },
        UNBOUNDED,
    ),
}


def test_intervals_match_the_textbook():
    assert estimate_rate(SEVEN_OF_TEN).interval == pytest.approx((0.3968, 0.8922), abs=1e-4)
    assert estimate_rate(np.zeros((10, 1))).interval == pytest.approx((0, 0.2775), abs=1e-4)
    # Clopper and Pearson's.
    assert estimate(SEVEN_OF_TEN, (0, 1)).interval == pytest.approx((0.3475, 0.9333), abs=1e-4)
    assert estimate(np.zeros((10, 1)), (0, 1)).interval == pytest.approx((0, 0.3085), abs=1e-4)
    # The same result twice on a deal tells no more than once.
    assert estimate(np.tile(SEVEN_OF_TEN, 2)) == estimate(SEVEN_OF_TEN)


@pytest.mark.parametrize("name", REWARDS)
@pytest.mark.parametrize("deals", [2, 5, 20, 100, 500])
def test_the_interval_holds_the_truth_95_times_in_100(name, deals):
    odds, bounds = REWARDS[name]
    values, chances = np.array(list(odds), float), np.array(list(odds.values()))
    chances /= chances.sum()
    samples = np.random.default_rng(deals).choice(values, (1000, deals, 1), p=chances)
    lows, highs = np.transpose([estimate(each, bounds).interval for each in samples])
    truth = values @ chances
    assert np.mean((lows <= truth) & (truth <= highs)) >= 0.935  # less two errors of the simulation
    assert (bounds[0] <= lows).all() and (lows < highs).all() and (highs <= bounds[1]).all()


@pytest.mark.parametrize("name", ["rule against random", "even", "Spider"])
def test_at_large_counts_it_is_as_tight_as_the_normal_interval(name):
    odds, bounds = REWARDS[name]
    sample = np.random.default_rng(0).choice(list(odds), (10_000, 1), p=list(odds.values())) * 1.0
    low, high = estimate(sample, bounds).interval
    assert high - low == pytest.approx(2 * 1.96 * sample.std() / 100, rel=0.05)


def test_an_evaluation_without_a_loss_still_has_its_doubt():
    result = card_agents.evaluate("rule", "DouDizhuNoBidding-v0", episodes=5, opponent="random")
    assert result.mean_reward == 1
    assert result.mean_reward_interval == pytest.approx((2 * 0.025**0.2 - 1, 1))
    assert card_agents.evaluate("top", "JackFishing-v0", episodes=1).mean_reward_interval is None
