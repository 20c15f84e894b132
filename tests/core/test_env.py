"""What holds for the single env of every id."""

import copy
import pickle
import random
import warnings
import weakref

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from stable_baselines3.common.env_checker import check_env as sb3_check_env

from card_envs import MaskInObservation
from tests.support import IDS, MASKED_IDS, frozen, pick, play_on, shuffled_deck

every_id = pytest.mark.parametrize("env_id", IDS)


@every_id
def test_both_checkers_pass_without_a_warning(env_id):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        check_env(gymnasium.make(env_id).unwrapped)
        sb3_check_env(gymnasium.make(env_id))
    assert [str(each.message) for each in caught if each.category is UserWarning] == []


@every_id
def test_steps_give_fresh_values_of_the_promised_types(env_id):
    env, rng = gymnasium.make(env_id), np.random.default_rng(0)
    observation, info = env.reset(seed=0)
    for _ in range(150):
        before, kept = (observation, info), frozen((observation, info))
        observation, reward, over, cut_off, info = env.step(pick(info["action_mask"], rng))
        assert frozen(before) == kept
        assert env.observation_space.contains(observation)
        assert type(reward) is float
        assert {type(over), type(cut_off), type(info["is_success"])} == {bool}
        assert info["illegal_action"] is False
        assert info["action_mask"].dtype == np.int8
        assert info["action_mask"].all() if over else info["action_mask"].any()
        assert np.array_equal(env.unwrapped.action_masks(), info["action_mask"])
        if over:
            assert info["is_success"] == (reward > 0) or "Spider" in env_id
            observation, info = env.reset()


@every_id
def test_a_seed_fixes_each_deal_whatever_was_played(env_id):
    def decks(steps, given):
        env, found = gymnasium.make(env_id), []
        env.reset(seed=5, options={"deck": given})
        for _ in range(3):
            for _ in range(steps):
                if env.step(pick(env.unwrapped.action_masks(), np.random.default_rng(steps)))[2]:
                    break
            env.reset()
            found.append(env.unwrapped.deck())
        return found

    assert decks(0, None) == decks(7, None) == decks(3, shuffled_deck(env_id, 0))
    assert len(set(decks(0, None))) == 3


@every_id
def test_global_random_state_is_left_alone(env_id):
    before = frozen((random.getstate(), np.random.get_state()))
    env = gymnasium.make(env_id)
    env.reset()
    play_on(env, 20)
    assert frozen((random.getstate(), np.random.get_state())) == before


@every_id
def test_a_games_deck_given_back_repeats_it(env_id):
    env, again = gymnasium.make(env_id), gymnasium.make(env_id)
    first = env.reset(seed=3)
    assert frozen(again.reset(seed=3, options={"deck": env.unwrapped.deck()})) == frozen(first)
    assert play_on(again, 60) == play_on(env, 60)


@every_id
@pytest.mark.parametrize(
    "duplicate",
    [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env)), lambda env: env.unwrapped.clone()],
    ids=["deepcopy", "pickle", "clone"],
)
def test_a_copy_plays_on_identically_and_apart(env_id, duplicate):
    options = {} if "Spider" in env_id else {"opponent": "random"}
    env = gymnasium.make(env_id, **options)
    env.reset(seed=1)
    play_on(env, 5)
    twin = duplicate(env)
    assert play_on(twin, 40) == play_on(env, 40)
    assert twin.unwrapped.history() == env.unwrapped.history()


@every_id
def test_resampling_keeps_what_is_seen_and_changes_the_rest(env_id):
    env = gymnasium.make(env_id).unwrapped
    env.reset(seed=2)
    play_on(env, 3)
    untouched = env.clone()
    clones = [env.clone(resample=seed) for seed in range(8)]
    for clone in clones:
        assert frozen(tuple(clone.batch.report())) == frozen(tuple(env.batch.report()))
        assert (clone.legal_moves(), clone.history()) == (env.legal_moves(), env.history())
    futures = [str(play_on(clone, 60)) for clone in clones]
    assert len(set(futures)) > 1
    assert str(play_on(env.clone(resample=0), 60)) == futures[0]
    assert play_on(env, 60) == play_on(untouched, 60)


@every_id
def test_text_moves_play_and_come_back_in_the_history(env_id):
    options = {} if "Spider" in env_id else {"opponent": None}
    env, rng = gymnasium.make(env_id, **options).unwrapped, np.random.default_rng(4)
    _, info = env.reset(seed=4)
    played = []
    while len(played) < 400 and (moves := env.legal_moves()):
        first_actions = {env.actions_for(move)[0] for move in moves}
        assert first_actions == set(np.flatnonzero(info["action_mask"]))
        played.append((info["seat"], moves[rng.integers(len(moves))]))
        for action in env.actions_for(played[-1][1]):
            info = env.step(action)[-1]
            assert not info["illegal_action"]
    assert env.history() == played
    for wrong in ("jump", "", 3):
        with pytest.raises(ValueError, match=r"\w"):
            env.actions_for(wrong)


def at_an_illegal_action(env_id, on_illegal):
    env = gymnasium.make(env_id, on_illegal=on_illegal)
    rng, (observation, info) = np.random.default_rng(0), env.reset(seed=0)
    while info["action_mask"].all():
        observation, _, over, cut_off, info = env.step(pick(info["action_mask"], rng))
        if over or cut_off:
            observation, info = env.reset()
    return env, observation, int(info["action_mask"].argmin())


@pytest.mark.parametrize("env_id", MASKED_IDS)
def test_an_illegal_action_loses_is_ignored_or_raises(env_id):
    env, _, action = at_an_illegal_action(env_id, "lose")
    _, reward, over, _, info = env.step(action)
    assert (reward, over, info["illegal_action"], info["is_success"]) == (-1, True, True, False)

    env, before, action = at_an_illegal_action(env_id, "ignore")
    after, reward, over, _, info = env.step(action)
    assert (reward, over, info["illegal_action"]) == (0, False, True)
    assert np.array_equal(before, after)

    env, _, action = at_an_illegal_action(env_id, "raise")
    twin = copy.deepcopy(env)
    with pytest.raises(ValueError, match=f"action {action} is illegal here; the legal actions"):
        env.step(action)
    assert play_on(env, 10) == play_on(twin, 10)


@every_id
def test_an_action_outside_the_space_always_raises(env_id):
    env = gymnasium.make(env_id, on_illegal="ignore").unwrapped
    env.reset(seed=0)
    for action in (-1, env.action_space.n, 2**70, 1.0, "1", None, [0, 1]):
        with pytest.raises(ValueError, match="outside the space"):
            env.step(action)


@every_id
def test_a_step_after_the_end_changes_nothing_and_warns(env_id):
    env = gymnasium.make(env_id).unwrapped
    _, info = env.reset(seed=0)
    over = False
    while not over:
        last, _, over, _, info = env.step(info["action_mask"].argmin())
    with pytest.warns(UserWarning, match="game is over"):
        observation, reward, over, _, _ = env.step(0)
    assert (reward, over, env.legal_moves()) == (0, True, [])
    assert np.array_equal(observation, last)


@every_id
def test_bad_options_name_the_cause_and_the_choices(env_id):
    with pytest.raises(ValueError, match=r"unknown option 'colour'.*'on_illegal'"):
        gymnasium.make(env_id, colour="red")
    for option in gymnasium.spec(env_id).kwargs.keys() - {"game"}:
        with pytest.raises(ValueError, match=f"{option}.*'wrong'.*choices"):
            gymnasium.make(env_id, **{option: "wrong"})
    env = gymnasium.make(env_id)
    with pytest.warns(UserWarning, match="unknown reset option 'dekc'"):
        env.reset(options={"dekc": "AS"})


@every_id
def test_a_bad_deck_or_seed_leaves_the_game_as_it_was(env_id):
    env = gymnasium.make(env_id).unwrapped
    env.reset(seed=0)
    twin = env.clone()
    with pytest.raises(ValueError, match="missing"):
        env.reset(seed=9, options={"deck": shuffled_deck(env_id, 0)[1:]})
    with pytest.raises(ValueError, match="seed"):
        env.reset(seed=-1)
    assert play_on(env, 20) == play_on(twin, 20)


@every_id
def test_nothing_runs_before_the_first_reset(env_id):
    env = gymnasium.make(env_id).unwrapped
    for call in (lambda: env.step(0), env.action_masks, env.legal_moves, lambda: env.clone(1)):
        with pytest.raises(gymnasium.error.ResetNeeded):
            call()


def test_the_mask_can_move_into_the_observation():
    plain = gymnasium.make("DouDizhu-v0")
    env = MaskInObservation(gymnasium.make("DouDizhu-v0"))
    starts = env.reset(seed=0), plain.reset(seed=0)
    action = starts[1][1]["action_mask"].argmax()
    for (seen, *_), (observation, *_, info) in (starts, (env.step(action), plain.step(action))):
        assert env.observation_space.contains(seen)
        assert frozen(seen) == frozen(
            {"observation": observation, "action_mask": info["action_mask"]}
        )


def test_a_steps_arrays_are_the_callers_alone_and_are_freed_with_them():
    env = gymnasium.make("TenAndHalf-v0").unwrapped
    env.reset(seed=0)
    seen, _, _, _, info = env.step(0)
    arrays = [seen, info["action_mask"], info["rewards"]]
    assert all(each.flags.owndata and each.flags.writeable for each in arrays)
    watchers = list(map(weakref.ref, arrays))
    del seen, info, arrays
    assert all(watcher() is None for watcher in watchers)
