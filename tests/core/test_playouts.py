import random

import gymnasium
import numpy as np
import pytest
from scipy import stats

from tests.support import IDS, JACK, frozen, pick, play_on


def in_mid_game(env_id, steps, **options):
    env = gymnasium.make(env_id, **options)
    env.reset(seed=4)
    play_on(env, steps)
    return env.unwrapped


@pytest.mark.parametrize("env_id", ["TenAndHalf-v0", "DouDizhuNoBidding-v0"])
def test_playouts_earn_what_random_play_in_resampled_clones_earns(env_id):
    env, rng = in_mid_game(env_id, 0 if "Ten" in env_id else 40, opponent=None), random.Random(0)
    plain = []
    for seed in range(600):
        world, over = env.clone(resample=seed), False
        mask = world.action_masks()
        while not over:
            _, _, over, _, info = world.step(rng.choice(mask.nonzero()[0].tolist()))
            mask = info["action_mask"]
        plain.append(info["rewards"])
    rewards = env.playouts(20_000, seed=0)
    assert rewards.shape == (20_000, len(plain[0])) and rewards.std() > 0.5
    assert set(map(tuple, plain)) <= set(map(tuple, rewards))
    assert stats.ttest_ind(rewards[:, 0], np.array(plain)[:, 0]).pvalue > 0.001


@pytest.mark.parametrize("env_id", IDS)
def test_playouts_follow_the_seed_see_no_hidden_card_and_change_nothing(env_id):
    shaped = {"reward": "shaped"} if "Spider" in env_id else {}
    env = in_mid_game(env_id, 1, max_episode_steps=300, **shaped)
    twin, rewards = env.clone(), env.playouts(60, seed=1)
    np.testing.assert_array_equal(env.playouts(30, seed=1), rewards[:30])
    world = env.clone(resample=5)
    world.set_step_limit(300)
    np.testing.assert_array_equal(world.playouts(60, seed=1), rewards)
    assert (env.playouts(60, seed=2) != rewards).any()
    assert play_on(env, 5) == play_on(twin, 5)


def test_the_house_player_can_play_them():
    env = gymnasium.make("TenAndHalf-v0", opponent=None).unwrapped
    env.reset(seed=0)
    means = [env.playouts(5000, seed=0, player=each).mean(axis=0) for each in ("random", "dealer")]
    assert abs(means[0][0] - means[1][0]) > 0.1


def test_they_stop_at_the_step_limit_and_a_finished_game_earns_nothing():
    assert not in_mid_game(JACK, 0, max_episode_steps=2).playouts(50, seed=0).any()
    env, rng = in_mid_game("TenAndHalf-v0", 0), np.random.default_rng(0)
    while not env.step(pick(env.action_masks(), rng))[2]:
        pass
    assert frozen(env.playouts(2, seed=0)) == [[0, 0], [0, 0]]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [({"n": -1}, "n must"), ({"seed": 0.5}, "seed must"), ({"player": "nobody"}, "'random'")],
)
def test_wrong_arguments_are_named(arguments, message):
    with pytest.raises(ValueError, match=message):
        in_mid_game(JACK, 0).playouts(**{"n": 1, "seed": 0} | arguments)


def test_a_clones_playouts_have_no_step_limit():
    limited, free = (gymnasium.make("DouDizhu-v0", max_episode_steps=n).unwrapped for n in (2, -1))
    limited.reset(seed=0), free.reset(seed=0)
    assert not limited.playouts(20, seed=0).any()
    np.testing.assert_array_equal(limited.clone().playouts(20, seed=0), free.playouts(20, seed=0))
