"""What Gymnasium and PettingZoo document, beyond what their checkers test."""

import os
import sys
import warnings
import weakref

import gymnasium
import numpy as np
import pytest
from gymnasium.envs.registration import EnvSpec
from gymnasium.wrappers import TimeLimit

import card_envs
from tests.support import IDS, SEATED_IDS, frozen, pick

JACK = "JackFishing-v0"


def steps_to_truncation(env):
    env.reset(seed=0)
    return next(step for step in range(1, 99) if env.step(0)[3])


def test_a_users_time_limit_counts_every_step_and_the_ids_own_one_seats():
    for limit in (None, -1, 30):
        env = gymnasium.make(JACK, opponent=None, max_episode_steps=limit)
        assert steps_to_truncation(TimeLimit(env, 5)) == 5
    assert steps_to_truncation(TimeLimit(env, 90)) == 60
    assert gymnasium.make(JACK, opponent=None).spec.max_episode_steps == 5000
    for spec in (env.spec, EnvSpec.from_json(env.spec.to_json())):
        assert steps_to_truncation(gymnasium.make(spec)) == 60
    assert gymnasium.make_vec(env.spec, 2).num_envs == 2
    env._max_episode_steps = 3
    assert steps_to_truncation(env) == 6


def test_a_numpy_boolean_is_an_action():
    envs = [gymnasium.make("TenAndHalf-v0") for _ in range(3)]
    actions = (1, np.True_, np.array(True))
    steps = [
        frozen(env.reset(seed=0) and env.step(a)) for env, a in zip(envs, actions, strict=True)
    ]
    assert steps[0] == steps[1] == steps[2]


def test_a_reset_mask_of_numbers_is_not_silently_misread():
    env = gymnasium.make_vec("DouDizhu-v0", 3)
    before, _ = env.reset(seed=0)
    for numbers in ([0, 1, 2], [0, 0, 1], [0.0, 0.0, 1.0]):
        with pytest.raises(ValueError, match="True or False for each game"):
            env.reset(options={"reset_mask": np.array(numbers)})
    after, _ = env.reset(options={"reset_mask": [False, False, True]})
    assert (before != after).any(axis=1).tolist() == [False, False, True]


@pytest.mark.parametrize("env_id", IDS)
@pytest.mark.parametrize("make", [gymnasium.make, lambda env_id: gymnasium.make_vec(env_id, 9)])
def test_np_random_seed_repeats_the_deals_of_an_unseeded_env(env_id, make):
    env, again = make(env_id), make(env_id)
    deals = env.reset(), env.reset()
    assert frozen((again.reset(seed=env.np_random_seed), again.reset())) == frozen(deals)


@pytest.mark.parametrize("env_id", IDS)
def test_a_resampled_clone_does_not_know_the_next_deal(env_id):
    env = gymnasium.make(env_id).unwrapped
    env.reset(seed=0)
    envs = [env.clone(resample=0), env.clone(resample=1), env.clone(resample=0), env]
    decks = [each.reset() and each.deck() for each in envs]
    assert len(set(decks)) == 3 and decks[0] == decks[2]
    env.reset(seed=envs[1].np_random_seed)
    assert env.deck() == decks[1]


@pytest.mark.skipif(sys.platform != "linux", reason="forks")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_process_keeps_no_steps_for_threads_that_it_lacks():
    env = gymnasium.make_vec(JACK, 200, threads=2)
    env.reset(seed=0)
    env.step([0] * 200)
    if (child := os.fork()) == 0:
        try:
            first = weakref.ref(env.step([0] * 200)[0])
            for _ in range(2000):
                env.step([0] * 200)
            env.close()
            env.step([0] * 200)
            os._exit(first() is not None)
        finally:
            os._exit(2)
    assert os.waitpid(child, 0)[1] == 0


def test_a_learner_that_ignores_masks_is_told_once():
    single, batch = gymnasium.make(JACK), gymnasium.make_vec(JACK, 64)
    batch.reset(seed=0)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        for _ in range(250):
            single.reset()
            single.step(2)
            batch.step([2] * 64)
    assert ["all ended on an illegal action" in str(each.message) for each in caught] == [True] * 2


@pytest.mark.filterwarnings("error::UserWarning")
def test_a_learner_that_sometimes_finishes_a_game_is_not_told():
    single, batch = gymnasium.make(JACK), gymnasium.make_vec(JACK, 400, max_episode_steps=3)
    batch.reset(seed=0)
    forfeits = 0
    for episode in range(250):
        single.reset()
        forfeits += single.step(2 if episode % 50 else 0)[-1]["illegal_action"]
        batch.step([2] * 200 + [0] * 200)
    assert forfeits == 245


@pytest.mark.parametrize("env_id", SEATED_IDS)
def test_the_aec_state_is_the_whole_table(env_id):
    env, rng = card_envs.make_aec(env_id), np.random.default_rng(0)
    env.reset(seed=0)
    for _ in env.agent_iter(30):
        state, (seen, _, over, _, _) = env.state(), env.last()
        assert env.state_space.contains(state)
        views = np.concatenate([env.observe(each)["observation"] for each in env.possible_agents])
        assert np.array_equal(state[: len(views)], views)
        env.step(None if over else pick(seen["action_mask"], rng))
    env.reset(seed=0)
    first, deck = env.state(), env.deck().split()
    deck[30], deck[-1] = deck[-1], deck[30]
    env.reset(options={"deck": deck})
    assert not np.array_equal(env.state(), first)


def test_without_open_spiel_the_error_says_how_to_install_it(monkeypatch):
    monkeypatch.setattr(card_envs, "find_spec", lambda name: None)
    with pytest.raises(ImportError, match=r"pip install 'card-envs\[openspiel\]'"):
        card_envs.make_open_spiel("TenAndHalf-v0")
