"""The native vector env is many single envs."""

import copy
import pickle

import gymnasium
import numpy as np
import pytest
import torch
from gymnasium.vector import AutoresetMode

from card_envs.engine import recycling
from card_envs.engine.loops import TALLIES
from tests.support import IDS, SEATED_IDS, frozen, pick, shuffled_deck

GAMES = 5


def run(env, steps, resets_by_hand=False):
    rng, results = np.random.default_rng(0), [env.reset(seed=11)]
    for step in range(steps):
        masks = results[-1][-1]["action_mask"]
        # Now and then an action that is likely to be illegal.
        actions = [pick(mask, rng) if step % 17 else len(mask) - 1 for mask in masks]
        results.append(env.step(np.array(actions)))
        finished = results[-1][2] | results[-1][3]
        if resets_by_hand and finished.any():
            observations, _ = env.reset(options={"reset_mask": finished})
            masks = np.stack(env.call("action_masks")) if hasattr(env, "call") else None
            masks = env.action_masks() if masks is None else masks
            results.append((observations, {"action_mask": masks}))
    for result in results:
        if "final_info" in result[-1]:
            # The native env keeps the last step's `rewards` here too, beside its reward.
            del result[-1]["rewards"]
    return frozen(results)


def native_and_sync(env_id, mode=AutoresetMode.NEXT_STEP, **options):
    options["max_episode_steps"] = 9
    sync = {"vectorization_mode": "sync", "vector_kwargs": {"autoreset_mode": mode}}
    return (
        gymnasium.make_vec(env_id, GAMES, autoreset_mode=mode, **options),
        gymnasium.make_vec(env_id, GAMES, **sync, **options),
    )


@pytest.mark.parametrize("env_id", IDS)
@pytest.mark.parametrize("mode", list(AutoresetMode))
def test_it_matches_gymnasiums_sync_env(env_id, mode):
    native, sync = native_and_sync(env_id, mode)
    assert native.metadata["autoreset_mode"] is mode
    assert (native.observation_space, native.action_space) == (
        sync.observation_space,
        sync.action_space,
    )
    by_hand = mode is AutoresetMode.DISABLED
    assert run(native, 40, by_hand) == run(sync, 40, by_hand)


@pytest.mark.parametrize("env_id", SEATED_IDS)
@pytest.mark.parametrize("opponent", [None, "random"])
def test_it_matches_in_self_play_and_against_chance(env_id, opponent):
    native, sync = native_and_sync(env_id, opponent=opponent, seat=None, on_illegal="ignore")
    assert run(native, 60) == run(sync, 60)


@pytest.mark.parametrize("env_id", IDS)
def test_threads_do_not_change_the_games(env_id):
    # Many blocks of games, the last one short.
    envs = [gymnasium.make_vec(env_id, 1001, threads=threads) for threads in (1, 3, 16)]
    rng, (info, *_) = np.random.default_rng(0), [env.reset(seed=0)[1] for env in envs]
    for _ in range(30):
        actions = (info["action_mask"] * rng.random(info["action_mask"].shape)).argmax(axis=1)
        first, *others = [env.step(actions) for env in envs]
        np.testing.assert_equal(others, [first, first])
        info = first[-1]
    for env in envs:
        env.close()


@pytest.mark.parametrize("helps", [False, True])
def test_a_helper_thread_and_the_caller_can_each_do_a_whole_step(monkeypatch, helps):
    alone = gymnasium.make_vec("DouDizhu-v0", 100)
    monkeypatch.setattr(
        alone._threads, "run", lambda job, *rest: job(*rest, np.zeros(TALLIES, np.int64), helps)
    )
    sync = gymnasium.make_vec("DouDizhu-v0", 100, vectorization_mode="sync")
    assert run(alone, 3) == run(sync, 3)


@pytest.mark.parametrize("env_id", IDS)
def test_each_game_can_have_its_own_deck(env_id):
    decks = [shuffled_deck(env_id, 0), None, " ".join(shuffled_deck(env_id, 1))]
    observations, _ = gymnasium.make_vec(env_id, 3).reset(seed=0, options={"decks": decks})
    for row, deck in enumerate(decks):
        expected, _ = gymnasium.make(env_id).reset(seed=row, options={"deck": deck})
        assert np.array_equal(observations[row], expected)


def test_copies_play_on_identically():
    env = gymnasium.make_vec("JackFishingChoice-v0", 4, threads=2, opponent="random")
    run(env, 3)
    twins = [copy.deepcopy(env), pickle.loads(pickle.dumps(env)), env]
    steps = [frozen([twin.step([0] * 4) for _ in range(20)]) for twin in twins]
    assert steps[0] == steps[1] == steps[2]


@pytest.mark.parametrize(
    "hold",
    [lambda seen: seen, lambda seen: seen[3:, ::2].T, memoryview, torch.from_numpy],
    ids=["array", "view", "buffer", "tensor"],
)
def test_a_large_batch_reuses_only_memory_that_nobody_holds(hold):
    env = pickle.loads(pickle.dumps(gymnasium.make_vec("TenAndHalf-v0", 10_000)))
    held = hold(env.reset(seed=0)[0])
    expected = np.asarray(held).copy()
    first = env.step(np.ones(10_000, int))[0]
    assert first.nbytes >= recycling.LARGE
    address = first.ctypes.data
    del first
    squatter = np.empty((10_000, 59), np.float32)
    assert [env.step(np.ones(10_000, int))[0].ctypes.data for _ in range(5)] == [address] * 5
    assert squatter.ctypes.data != address
    assert np.array_equal(np.asarray(held), expected)


def test_the_registered_step_limit_truncates_and_keeps_the_mask():
    env = gymnasium.make_vec("SpiderSolitaire-v0", 2, on_illegal="ignore")
    masks = env.reset(seed=0)[1]["action_mask"]
    for step in range(1, 1001):
        _, _, over, cut_off, info = env.step(masks.argmin(axis=1))
        assert not over.any()
        assert cut_off.tolist() == [step == 1000] * 2
    assert np.array_equal(info["action_mask"], masks)


@pytest.mark.parametrize(
    ("actions", "message"),
    [
        ([0, 3], "game 1: action 3 is outside"),
        ([0, 1], "game 1: action 1 is illegal"),
        ([0], "must be 2 integers"),
        ([0.0, 0.0], "must be 2 integers"),
    ],
)
def test_one_bad_action_changes_no_game(actions, message):
    env = gymnasium.make_vec("JackFishing-v0", 2, on_illegal="raise")
    env.reset(seed=0)
    twin = copy.deepcopy(env)
    with pytest.raises(ValueError, match=message):
        env.step(actions)
    assert frozen(env.step([0, 0])) == frozen(twin.step([0, 0]))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"num_envs": 0}, "num_envs must be"),
        ({"num_envs": 10**11}, "GiB of memory"),
        ({"threads": 0}, "threads must be"),
        ({"autoreset_mode": "later"}, "'same_step'"),
        ({"max_episode_steps": 0}, "max_episode_steps must be"),
    ],
)
def test_bad_arguments(arguments, message):
    with pytest.raises(ValueError, match=message):
        gymnasium.make_vec("TenAndHalf-v0", **arguments)


def test_bad_resets():
    env = gymnasium.make_vec("TenAndHalf-v0", 2)
    with pytest.raises(gymnasium.error.ResetNeeded):
        env.step([0, 0])
    with pytest.raises(ValueError, match="each of the 2 games"):
        env.reset(options={"decks": [None]})
    with pytest.raises(ValueError, match="game 1: the deck has 1 cards"):
        env.reset(options={"decks": [None, "AS"]})


@pytest.mark.parametrize(
    "part",
    [lambda all_: all_, list, lambda all_: all_[1], lambda all_: all_[1][2:], None],
    ids=["all", "each", "one", "a slice", "a tensor"],
)
def test_a_last_observation_that_is_kept_never_changes(part):
    part = part or (lambda all_: torch.from_numpy(all_[1]))
    env = gymnasium.make_vec("TenAndHalf-v0", GAMES, autoreset_mode="same_step")
    twin = gymnasium.make_vec("TenAndHalf-v0", GAMES, autoreset_mode="same_step")
    env.reset(seed=0)
    twin.reset(seed=0)
    stand, kept = np.zeros(GAMES, int), []
    truths = [twin.step(stand)[-1]["final_obs"] for _ in range(30)]
    for step, truth in enumerate(truths):
        env = pickle.loads(pickle.dumps(env)) if step == 15 else env
        last = env.step(stand)[-1]["final_obs"]
        assert np.array_equal(np.stack(last), np.stack(truth))
        kept += [(part(last), part(truth))] if step % 7 == 3 else []
    for own, truth in kept:
        assert np.array_equal(np.stack(list(own)), np.stack(list(truth)))
