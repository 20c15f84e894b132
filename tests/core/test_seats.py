"""Opponents, self-play and the PettingZoo env, for every game of several seats."""

import copy
import pickle
import warnings
from collections import Counter
from typing import ClassVar

import gymnasium
import numpy as np
import pytest
from pettingzoo.test import api_test, seed_test

import card_agents
import card_envs
from tests.support import SEATED_IDS, first_legal, frozen, pick, play_on, shuffled_deck

every_id = pytest.mark.parametrize("env_id", SEATED_IDS)


class Watcher:
    """Plays its first legal action, and notes how it is called."""

    def __init__(self):
        self.shapes, self.seeds = [], []

    def reset(self, seed=None):
        self.seeds.append(seed)

    def act(self, observation, action_mask):
        self.shapes.append(observation.shape[:-1])
        return first_legal(observation, action_mask)


class Counting:
    """Remembers how many steps it has made in this game."""

    remembers = True
    counts: ClassVar[list[int]] = []

    def reset(self, seed=None):
        self.steps = 0

    def act(self, observation, action_mask):
        assert observation.ndim == 1
        self.steps += 1
        self.counts.append(self.steps)
        return first_legal(observation, action_mask)


@every_id
def test_the_house_agent_plays_as_the_compiled_house_player(env_id):
    agent = card_agents.make(gymnasium.spec(env_id).kwargs["opponent"], env_id)
    envs = gymnasium.make(env_id, seat=None), gymnasium.make(env_id, seat=None, opponent=agent)
    assert frozen(envs[0].reset(seed=0)) == frozen(envs[1].reset(seed=0))
    assert play_on(envs[0], 300) == play_on(envs[1], 300)


@every_id
def test_a_vector_env_calls_an_opponent_on_batches(env_id):
    watcher, rng = Watcher(), np.random.default_rng(0)
    vector = gymnasium.make_vec(env_id, 8, opponent=watcher)
    single = gymnasium.make_vec(env_id, 8, vectorization_mode="sync", opponent=first_legal)
    result = vector.reset(seed=0)
    assert frozen(result) == frozen(single.reset(seed=0))
    for _ in range(30):
        actions = np.array([pick(mask, rng) for mask in result[-1]["action_mask"]])
        result = vector.step(actions)
        assert frozen(result) == frozen(single.step(actions))
    assert {len(shape) for shape in watcher.shapes} == {1}
    assert max(watcher.shapes) > (1,)


def test_an_opponent_is_reset_with_a_seed_when_the_env_is():
    watcher = Watcher()
    env = gymnasium.make("TenAndHalf-v0", opponent=watcher)
    for seed in (7, None, 7, 8):
        env.reset(seed=seed)
    first, unseeded, again, other = watcher.seeds
    assert unseeded is None
    assert first == again != other
    assert set(watcher.shapes) == {()}


def test_an_opponent_that_remembers_is_copied_for_each_game():
    agent = Counting()
    env = gymnasium.make_vec("JackFishing-v0", 3, opponent=agent, max_episode_steps=2)
    env.reset(seed=0)
    for _ in range(4):
        env.step([0, 0, 0])
    assert agent.counts == [1, 1, 1, 2, 2, 2, 1, 1, 1]
    assert not hasattr(agent, "steps")


@pytest.mark.parametrize("seat", range(3))
def test_a_list_of_opponents_follows_the_order_of_play(seat):
    def bids(points):
        return lambda observation, mask: bid_actions[points]

    table = gymnasium.make("DouDizhu-v0", opponent=None).unwrapped
    table.reset(seed=0)
    bid_actions = [table.actions_for(f"bid {points}")[0] for points in range(4)]
    others = [(seat + 1) % 3, (seat + 2) % 3]
    env = gymnasium.make("DouDizhu-v0", seat=seat, opponent=[bids(each) for each in others])
    env.reset(seed=0)
    assert env.unwrapped.history() == [(each, f"bid {each}") for each in range(seat)]


def test_a_new_opponent_starts_with_the_next_game():
    watcher, env = Watcher(), gymnasium.make("JackFishingChoice-v0")
    env.reset(seed=0)
    env.unwrapped.set_opponent(watcher)
    env.step(0)
    assert watcher.shapes == []
    env.reset()
    env.step(0)
    assert watcher.shapes == [()]


@pytest.mark.parametrize(
    ("opponent", "message"),
    [
        (lambda observation, mask: 2, "opponent's action 2 is illegal"),
        (lambda observation, mask: 9, "actions are 0 to 2"),
        (lambda observation, mask: "play 1", "must return an integer"),
    ],
)
def test_an_opponents_bad_action_raises(opponent, message):
    env = gymnasium.make("JackFishing-v0", opponent=opponent, on_illegal="ignore").unwrapped
    env.reset(seed=0)
    with pytest.raises(ValueError, match=message):
        env.step(0)
    with pytest.raises(gymnasium.error.ResetNeeded):
        env.step(0)


def test_opponents_that_cannot_play():
    top = card_agents.make("top", "JackFishing-v0")
    optimal = card_agents.make("optimal", "TenAndHalf-v0")
    for opponent, message in [
        (top, "made for Jack Fishing, not Ten and a Half"),
        (optimal, "seat 0 alone"),
        (["dealer", "dealer"], "needs 1"),
        (3, "cannot play"),
    ]:
        with pytest.raises(ValueError, match=message):
            gymnasium.make("TenAndHalf-v0", opponent=opponent)


def test_the_random_opponent_is_uniform():
    env = gymnasium.make("JackFishingChoice-v0", seat=1, opponent="random").unwrapped
    moves = Counter(env.reset(seed=seed) and env.history()[0][1] for seed in range(3000))
    assert sorted(moves) == ["play 1", "play 2", "play 3"]
    assert all(abs(count - 1000) < 90 for count in moves.values())


@every_id
def test_self_play_pays_every_seat_and_the_actor(env_id):
    env, rng = gymnasium.make(env_id, opponent=None), np.random.default_rng(1)
    for seed in range(5):
        (_, info), over = env.reset(seed=seed), False
        while not over:
            actor = info["seat"]
            _, reward, over, _, info = env.step(pick(info["action_mask"], rng))
            assert reward == info["rewards"][actor]
            assert over or not info["rewards"].any()
        assert (info["rewards"] > 0).any() == (info["rewards"] < 0).any()


def test_a_step_limit_counts_one_seats_steps_in_self_play():
    single = gymnasium.make("JackFishing-v0", opponent=None, max_episode_steps=4)
    aec = card_envs.make_aec("JackFishing-v0", max_episode_steps=4)
    single.reset(seed=0)
    aec.reset(seed=0)
    for step in range(1, 9):
        aec.step(0)
        assert single.step(0)[3] == aec.last()[3] == (step == 8)
    assert aec.last()[0]["action_mask"].tolist() == [1, 0, 0]
    assert not any(aec.terminations.values())


@every_id
def test_pettingzoos_own_tests_pass(env_id):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        api_test(card_envs.make_aec(env_id), num_cycles=200)
        seed_test(lambda: card_envs.make_aec(env_id), num_cycles=50)
    # PettingZoo says these of every env with its own recommended dict, except those that it lists.
    of_dicts = ("Observation is not a NumPy array", "Observation space for each agent probably")
    assert [each.message for each in caught if not str(each.message).startswith(of_dicts)] == []


@every_id
def test_the_aec_env_plays_the_game_of_self_play(env_id):
    options, rng = {"deck": shuffled_deck(env_id, 2)}, np.random.default_rng(2)
    env, aec = gymnasium.make(env_id, opponent=None), card_envs.make_aec(env_id)
    (observation, info), over = env.reset(options=options), False
    aec.reset(options=options)
    aec = pickle.loads(pickle.dumps(copy.deepcopy(aec)))
    while not over:
        assert aec.agent_selection == f"player_{info['seat']}"
        expected = {"observation": observation, "action_mask": info["action_mask"]}
        assert frozen(aec.last()[0]) == frozen(expected)
        waiting = aec.possible_agents[info["seat"] - 1]
        assert aec.observe(waiting)["action_mask"].all()
        action = pick(info["action_mask"], rng)
        aec.step(action)
        observation, _, over, _, info = env.step(action)
    assert list(aec.rewards.values()) == info["rewards"].tolist()
    assert aec.history() == env.unwrapped.history()


def test_the_aec_env_refuses_what_it_cannot_do():
    with pytest.raises(ValueError, match=r"one seat.*'DouDizhu-v0'"):
        card_envs.make_aec("SpiderSolitaire-v0")
    with pytest.raises(ValueError, match="unknown option 'opponent'"):
        card_envs.make_aec("DouDizhu-v0", opponent="rule")
    with pytest.raises(ValueError, match=r"unknown id 'Poker-v0'.*'TenAndHalf-v0'"):
        card_envs.make_aec("Poker-v0")


def test_the_limit_counts_by_seat_where_rl_zoo_has_replaced_gymnasiums(monkeypatch):
    patched = type("PatchedTimeLimit", (gymnasium.wrappers.TimeLimit,), {})
    monkeypatch.setattr(gymnasium.wrappers, "TimeLimit", patched)
    env = gymnasium.make("JackFishing-v0", opponent=None, max_episode_steps=3)
    env.reset(seed=0)
    assert [env.step(0)[3] for _ in range(6)] == [False] * 5 + [True]
